# The camera paper's run: we make 30 knots, and a stopped vessel lies over 4 km off the bow.
duration_s: 25
sea_state: 3
boat:
  speed_kn: 30
  course_deg: 200
radar:
  bearing_deg: 235
  beams: 4
  first_range_m: 3900
targets:
  - name: vessel
    kind: vessel
    size_m: 12
    range_m: 4600
    bearing_deg: 235
    course_deg: 110
    echo_db: 6
