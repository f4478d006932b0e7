# A run for `seadet align`: past two anchored vessels, with errors planted in the pod.
# Simulate it with `--set dwell_s=2 --set revisit_s=0`, so that the pod slews between them often.
duration_s: 100
sea_state: 2
boat:
  speed_kn: 25
  course_deg: 0
radar:
  bearing_deg: 90
  beams: 4
  beam_deg: 20
  first_range_m: 780
  cell_m: 6
  cells: 90
pod:
  boresight_deg: 0
  boresight_pan_deg: 0.8
  boresight_tilt_deg: -0.4
  camera_delay_s: 0.08
  lag_s: 0.25
targets:
  - {name: near, kind: vessel, size_m: 10, range_m: 1000, bearing_deg: 55, echo_db: 12}
  - {name: far, kind: vessel, size_m: 12, range_m: 1250, bearing_deg: 52, echo_db: 12}
