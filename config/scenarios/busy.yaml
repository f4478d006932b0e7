# Ten targets all round a scanning radar. Two pairs cross, and one vessel is on a collision course.
duration_s: 60
sea_state: 3
boat:
  speed_kn: 6
  course_deg: 0
radar:
  kind: scan
  first_range_m: 30
  cell_m: 5
  cells: 400
targets:
  - {name: threat, kind: vessel, size_m: 12, range_m: 1300, bearing_deg: 320, speed_kn: 18, course_deg: 128, echo_db: 22}
  - {name: eastbound, kind: vessel, size_m: 14, range_m: 1200, bearing_deg: 15, speed_kn: 10, course_deg: 90, echo_db: 20}
  - {name: westbound, kind: vessel, size_m: 10, range_m: 1450, bearing_deg: 27, speed_kn: 9, course_deg: 265, echo_db: 20}
  - {name: northbound, kind: vessel, size_m: 9, range_m: 900, bearing_deg: 105, speed_kn: 12, course_deg: 5, echo_db: 20}
  - {name: outbound, kind: vessel, size_m: 11, range_m: 750, bearing_deg: 88, speed_kn: 8, course_deg: 95, echo_db: 20}
  - {name: astern, kind: vessel, size_m: 15, range_m: 1100, bearing_deg: 195, speed_kn: 5, course_deg: 250, echo_db: 20}
  - {name: anchored, kind: vessel, size_m: 20, range_m: 1500, bearing_deg: 255, course_deg: 340, echo_db: 22}
  - {name: port mark, size_m: 2, range_m: 520, bearing_deg: 300, echo_db: 14}
  - {name: starboard mark, size_m: 2, range_m: 600, bearing_deg: 50, echo_db: 14}
  - {name: fairway mark, size_m: 2.5, range_m: 450, bearing_deg: 150, echo_db: 14}
