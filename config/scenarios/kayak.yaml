# A kayak that gives no echo, abeam to starboard. One of two fixed cameras must find it, and cue the pod.
duration_s: 20
sea_state: 2
boat: {speed_kn: 4, course_deg: 0}
radar: {kind: scan, first_range_m: 30, cell_m: 5, cells: 200}
pod: {width_px: 1280, height_px: 720}
cameras:
  - {name: port, bearing_deg: -45, field_deg: 80}
  - {name: starboard, bearing_deg: 45, field_deg: 80}
targets:
  - {name: kayak, kind: vessel, size_m: 4.5, range_m: 160, bearing_deg: 55, speed_kn: 2, course_deg: 340, echo_db: -60}
