# A Navico HALO through halo_radar, with position and heading from the boat's NMEA.
# The driver publishes each of the radar's two ranges under its label. This takes the first.
launch:
  ros__parameters:
    radar: scan
    remap: ["radar/sector:=/HaloA/data"]

/**:
  ros__parameters:
    # The driver calls its frame radar, and places it nowhere. This mounting stands for it unless TF has it.
    radar_mount: [0.0, 0.0, 3.0, 0.0, 0.0, 0.0]
    # Your antenna's data sheet gives its horizontal beam.
    scan_beam_deg: 4.9
    # Leave this out if the boat's pose comes from ROS.
    nmea_input: udp://127.0.0.1:10110
