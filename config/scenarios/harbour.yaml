# Up a channel and round a bend, past a quay, marks and an anchored ship, among traffic and a shower.
# Three of the five vessels have AIS.
duration_s: 150
sea_state: 2
boat:
  speed_kn: 8
  course_deg: 0
  waypoints: [{east_m: 0, north_m: 350}, {east_m: 250, north_m: 900}]
radar: {kind: scan, first_range_m: 30, cell_m: 5, cells: 500}
pod: {width_px: 1280, height_px: 720, frames_per_s: 5}
land:
  - outline_m: [-900, -2500, -700, -400, -750, 600, -450, 1500, -100, 2800, -3000, 2800, -3000, -2500]
  - outline_m: [1500, -2500, 1150, -700, 1000, 300, 1300, 1300, 1700, 2800, 3000, 2800, 3000, -2500]
  - {outline_m: [-760, 500, -380, 500, -380, 515, -760, 515], echo_db: 30}
rain:
  - {east_m: 250, north_m: -450, radius_m: 220, echo_db: 12, speed_kn: 6, course_deg: 20}
targets:
  - {name: ferry, mmsi: 999000101, kind: vessel, size_m: 120, range_m: 1900, bearing_deg: 20, speed_kn: 14, course_deg: 195}
  - {name: tanker, mmsi: 999000102, kind: vessel, size_m: 180, range_m: 1350, bearing_deg: 192, course_deg: 30}
  - name: rib
    kind: vessel
    size_m: 11
    range_m: 1500
    bearing_deg: 160
    speed_kn: 30
    course_deg: 10
    turn_deg_per_s: 10
    turns: [{at_s: 60, by_deg: -70}, {at_s: 85, by_deg: 70}]
  - {name: launch, kind: vessel, size_m: 12, range_m: 620, bearing_deg: 255, speed_kn: 7, course_deg: 0}
  - {name: astern, mmsi: 999000103, kind: vessel, size_m: 15, range_m: 1050, bearing_deg: 166, speed_kn: 7, course_deg: 0}
  - {name: port mark, size_m: 3.0, range_m: 800, bearing_deg: 350, echo_db: 14}
  - {name: starboard mark, size_m: 3.0, range_m: 620, bearing_deg: 50, echo_db: 14}
