# The WAM-V of the VRX simulator, with its stock sensors: a GPS, an IMU and fixed cameras, but no radar.
# Its frames are named wamv/wamv/..., and its cameras' have x ahead. Both are taken as they come.
launch:
  ros__parameters:
    radar: none
    remap:
      - camera/image_raw:=/wamv/sensors/cameras/front_left_camera_sensor/image_raw
      - camera/camera_info:=/wamv/sensors/cameras/front_left_camera_sensor/camera_info
      - imu:=/wamv/sensors/imu/imu/data
      - gps/fix:=/wamv/sensors/gps/gps/fix
      # With ground_truth_enabled:
      # - odom:=/wamv/sensors/position/ground_truth_odometry

/**:
  ros__parameters:
    use_sim_time: true
    body_frame: true
