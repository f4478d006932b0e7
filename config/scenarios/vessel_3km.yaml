# A 10 m vessel 3 km off the starboard bow, closing and crossing at 10 knots.
duration_s: 20
sea_state: 3
boat:
  speed_kn: 5
  course_deg: 80
radar:
  bearing_deg: 122
  beams: 4
  first_range_m: 2400
targets:
  - name: vessel
    kind: vessel
    size_m: 10
    range_m: 3000
    bearing_deg: 120
    speed_kn: 10
    course_deg: 350
    echo_db: 6
