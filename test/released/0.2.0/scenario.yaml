duration_s: 5
radar: {bearing_deg: 10, first_range_m: 270, cells: 5}
pod: {width_px: 320, height_px: 192, frames_per_s: 2, widest_deg: 20, joints_per_s: 10}
targets:
  - {name: boat, kind: vessel, size_m: 12, range_m: 300, bearing_deg: 10, echo_db: 15}
