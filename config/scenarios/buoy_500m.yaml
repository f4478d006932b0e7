# A 1.5 m buoy, 500 m off the port bow, passed at 5 knots. Every setting is in docs/reference.md.
duration_s: 30
sea_state: 3
boat:
  speed_kn: 5
  course_deg: 0
radar:
  bearing_deg: 332
  beams: 4
  beam_deg: 5
targets:
  - name: buoy
    kind: buoy
    size_m: 1.5
    range_m: 500
    bearing_deg: 330
    echo_db: 6
