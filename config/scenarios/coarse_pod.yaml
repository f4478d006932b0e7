# As buoy_500m, with a pod that rounds commands to whole degrees and reports its pose once a second.
duration_s: 25
sea_state: 3
boat:
  speed_kn: 5
  course_deg: 0
radar:
  bearing_deg: 332
  beams: 4
pod:
  step_deg: 1
  joints_per_s: 1
targets:
  - name: buoy
    kind: buoy
    size_m: 1.5
    range_m: 500
    bearing_deg: 330
    echo_db: 6
