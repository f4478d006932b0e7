"""`make bench`: speed, beside the peers in the same run, and a few trials. Run it on idle cores."""

from benchmarks import camera_speed, cueing_speed, radar_speed, scan_speed, trials

if __name__ == "__main__":
    radar_speed.main()
    scan_speed.main()
    camera_speed.main()
    cueing_speed.main()
    trials.main("results/trials", 3)
