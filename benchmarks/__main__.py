"""`make bench`: speed, beside the peers in the same run. Run it on idle cores."""

from benchmarks import camera_speed, radar_speed

radar_speed.main()
camera_speed.main()
