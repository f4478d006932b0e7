from seadet_ros.nmea.bridge import ArpaBridge, NmeaSettings


def test_a_list_of_one_empty_address_means_no_input():
    """A ROS parameter file cannot hold an empty list, so people write [""]."""
    settings = NmeaSettings.of(nmea_input=[""])
    assert (settings.nmea_input, ArpaBridge(settings).findings()) == ((), [])
