# The parameters that most boats need to look at, with their defaults. Copy this file, edit it, and
# pass it as params_file:= or --params-file. docs/reference.md lists the rest.
# Examples for particular pods are in config/pods.
launch:
  ros__parameters:
    radar: iq    # or scan, nmea, none
    # remap: ["camera/image_raw:=/pod/image", "gps/fix:=/gnss/fix"]

/**:
  ros__parameters:
    fixed_frame: odom
    base_frame: base_link
    # With no URDF: x, y and z in m, then roll, pitch and yaw in degrees.
    # radar_mount: [0.0, 0.0, 3.5, 0.0, 0.0, 0.0]
    # pod_mount: [1.0, 0.0, 3.0, 0.0, 0.0, 0.0]

scan_detector:
  ros__parameters:
    scan_beam_deg: 5.0
    min_range_m: 20.0
    # blanked_sectors_deg: [170.0, 190.0]

nmea_bridge:
  ros__parameters:
    nmea_input: udp://127.0.0.1:10110
    # nmea_output: udp://192.168.1.20:10111

clutter_encoder:
  ros__parameters:
    carrier_hz: 9.39e+9
    invert_doppler: false

radar_classifier:
  ros__parameters:
    pfa: 0.001
    bearing_noise_deg: 1.0

cueing:
  ros__parameters:
    pod_frame: pod_link
    waterline_m: 0.0
    pod_output: joint_state
    pan_joint: pan
    tilt_joint: tilt
    pan_min_deg: -180.0
    pan_max_deg: 180.0
    slew_deg_per_s: 60.0
    info_follows_zoom: true
    widest_deg: 60.0
    max_zoom: 30.0
    lag_s: 0.15
