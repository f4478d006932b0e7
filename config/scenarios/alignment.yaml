# A run for `seadet align`: past two anchored vessels, with errors planted in the pod.
# Simulate it with `--set dwell_s=2 --set revisit_s=0`, so that the pod slews between them often.
duration_s: 240
sea_state: 2
boat:
  speed_kn: 25
  course_deg: 0
radar:
  kind: scan
  first_range_m: 1750
  cell_m: 6
  cells: 200
pod:
  frames_per_s: 5
  boresight_deg: 0
  boresight_pan_deg: 0.8
  boresight_tilt_deg: -0.4
  camera_delay_s: 0.08
  lag_s: 0.25
targets:
  - {name: near, kind: vessel, size_m: 20, range_m: 2400, bearing_deg: 52, echo_db: 22}
  - {name: far, kind: vessel, size_m: 25, range_m: 2800, bearing_deg: 52, echo_db: 22}
