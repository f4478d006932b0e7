bag_player:
  ros__parameters:
    bag: ''
    duration_s: 0.0
    rate: 1.0
    topics: ''
    wait_for: ''
camera_detector:
  ros__parameters:
    camera_device: auto
    camera_int8: true
    camera_model: mobilenet
    camera_threads: 2
    classes: ''
    confidence: 0.0
    cued_confidence: 0.2
    fixed_frame: odom
    views: auto
clutter_encoder:
  ros__parameters:
    carrier_hz: 9390000000.0
    dwell_pulses: 1024
    hop_s: 0.5
    invert_doppler: false
    radar_model: doppler
    stamp_jitter_s: 0.0
cueing:
  ros__parameters:
    acceleration_mps2: 0.3
    base_frame: base_link
    blind_arcs_deg: ''
    boresight_pan_deg: 0.0
    boresight_tilt_deg: 0.0
    camera_delay_s: 0.0
    camera_track_score: 0.55
    camera_tracks: true
    coast_s: 15.0
    command_rate_hz: 20.0
    continuous_pan: false
    dwell_s: 10.0
    early_look: true
    evidence_needed: 12.0
    first_coast_s: 15.0
    fixed_frame: odom
    hold_s: 5.0
    home_pan_deg: 0.0
    home_tilt_deg: 0.0
    info_follows_zoom: true
    lag_s: 0.15
    max_zoom: 30.0
    pan_joint: pan
    pan_max_deg: 180.0
    pan_min_deg: -180.0
    pan_offset_deg: 0.0
    pan_sign: 1
    pod_frame: pod_link
    pod_mount: ''
    pod_output: joint_state
    pointing_error_deg: 0.7
    priority_zones: ''
    radar_frame: radar_link
    radar_mount: ''
    radar_offset_deg: 0.0
    revisit_s: 20.0
    slew_deg_per_s: 60.0
    state_file: ''
    threat_cpa_m: 150.0
    threat_tcpa_s: 300.0
    tilt_joint: tilt
    tilt_max_deg: 45.0
    tilt_min_deg: -45.0
    tilt_offset_deg: 0.0
    tilt_sign: 1
    unknown_speed_mps: 6.0
    waterline_m: 0.0
    widest_deg: 60.0
    zoom_s: 1.4
launch:
  ros__parameters:
    radar: iq
    remap: ''
nmea_bridge:
  ros__parameters:
    base_frame: base_link
    fixed_frame: odom
    nmea_input: udp://127.0.0.1:10110
    nmea_output: ''
    nmea_period_s: 1.0
    pod_frame: pod_link
    pod_mount: ''
    radar_frame: radar_link
    radar_mount: ''
    waterline_m: 0.0
radar_classifier:
  ros__parameters:
    adapt_threshold: true
    bearing_noise_deg: 1.0
    lone_cell_m: 15.0
    pfa: 0.001
    radar_model: doppler
    radar_threads: 2
scan_detector:
  ros__parameters:
    base_frame: base_link
    bearing_noise_deg: 1.0
    blanked_sectors_deg: ''
    fixed_frame: odom
    largest_target_m: 150.0
    min_range_m: 20.0
    pod_frame: pod_link
    pod_mount: ''
    radar_frame: radar_link
    radar_mount: ''
    scan_beam_deg: 5.0
    scan_threshold: 5.0
    stamped_on_arrival: true
    waterline_m: 0.0
simulator:
  ros__parameters:
    duration_s: 0.0
    rate: 1.0
    scenario: buoy_500m
    seed: 0
    wait_for: ''
