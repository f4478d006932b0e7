# An ArduPilot boat through stock MAVROS, started in its usual namespace. Add your radar and camera.
# MAVROS gives odometry in the frame map, best effort and with no TF. All of that is taken as it comes.
launch:
  ros__parameters:
    remap:
      - odom:=/mavros/local_position/odom
      - imu:=/mavros/imu/data
      - gps/fix:=/mavros/global_position/global

/**:
  ros__parameters:
    # MAVROS places no sensor. Give yours: x, y and z from base_link in m, then roll, pitch and yaw in degrees.
    radar_mount: [0.0, 0.0, 2.0, 0.0, 0.0, 0.0]
    pod_mount: [0.5, 0.0, 1.5, 0.0, 0.0, 0.0]
