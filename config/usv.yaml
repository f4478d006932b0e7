# The parameters that most boats need to look at, with their defaults. Copy this file, edit it, and
# pass it as params_file:= or --params-file. docs/reference.md lists the rest.
/**:
  ros__parameters:
    fixed_frame: odom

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
    base_frame: base_link
    pod_frame: pod_link
    waterline_m: 0.0
    pan_joint: pan
    tilt_joint: tilt
    pan_min_deg: -180.0
    pan_max_deg: 180.0
    widest_deg: 60.0
    max_zoom: 30.0
    lag_s: 0.15
