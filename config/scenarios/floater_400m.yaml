# A 1 m drum, 400 m off the port bow. The pod must zoom on it before it can be named.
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
  - name: drum
    kind: floater
    size_m: 1.0
    range_m: 400
    bearing_deg: 330
    echo_db: 6
