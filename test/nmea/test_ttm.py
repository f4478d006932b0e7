from collections import defaultdict

import numpy as np
import pytest
from making import START

from seadet_ros.navigation.own_ship import OwnShip, OwnShipSettings
from seadet_ros.navigation.transforms import Pose, Transform
from seadet_ros.nmea.ttm import TtmQueue, TtmWriter, ttm_sentence
from seadet_ros.tracking.reports import AisIdentity, TrackReport, Tracks


@pytest.fixture
def writer():
    own_ship = OwnShip(OwnShipSettings())
    own_ship.add(Transform(0, "odom", "base_link", Pose(), static=True))
    return TtmWriter(own_ship)


def track(id_, **approach):
    return TrackReport(
        id_, "buoy", 1, np.array([id_, 0, 0.0]), np.zeros(2), np.eye(4), 1, **approach
    )


def sent(writer, *tracks):
    """The number, name and status of each sentence."""
    fields = (line.split(",") for line in writer.sentences(Tracks(START, "odom", list(tracks))))
    return [(int(each[1]), each[11], each[12]) for each in fields]


def test_a_targets_number_is_its_id_and_it_is_reported_lost_once(writer):
    assert sent(writer, track(7), track(201)) == [(7, "buoy", "T"), (201, "buoy", "T")]
    assert sent(writer, track(1201)) == [
        (999, "1201 buoy", "T"),
        (7, "buoy", "L"),
        (201, "buoy", "L"),
    ]
    assert sent(writer, track(1201), track(1202))[1] == (998, "1202 buoy", "T")


def test_the_radars_numbers_are_never_used_not_even_to_say_lost(writer):
    writer.avoid("03")
    assert sent(writer, track(3), track(4)) == [(999, "3 buoy", "T"), (4, "buoy", "T")]
    writer.avoid("4")
    assert sent(writer, track(3), track(4)) == [(999, "3 buoy", "T"), (998, "4 buoy", "T")]


def test_a_far_ship_on_a_collision_course_goes_before_a_hundred_nearer_buoys(writer):
    ship = track(3000, cpa_m=20, tcpa_s=200)
    targets = sent(writer, *map(track, range(300, 420)), ship)
    assert (targets[0][1], len({number for number, *_ in targets})) == ("3000 buoy", 99)


def test_an_ais_vessel_is_sent_only_while_another_sensor_holds_it_in_place_of_ais(writer):
    ways = ("ais", "radar+ais", "", "radar")
    vessels = [track(n, sources=each, ais=AisIdentity(n)) for n, each in enumerate(ways, 1)]
    assert sent(writer, *vessels) == [(4, "buoy", "T")]


def test_an_unknown_bearing_is_an_empty_field():
    line = ttm_sentence(1, "", "T", 0, (1852, np.nan), (0, np.nan), (np.nan, np.nan))
    assert line.startswith("$RATTM,01,1.000,,T,0.0,,T,")


def sentence(number, second, status="T"):
    return ttm_sentence(number, "", status, second, (100 * number, 0), (0, 0), (np.nan, np.nan))


def test_on_a_slow_link_nothing_is_stale_the_nearest_goes_most_often_and_none_is_starved():
    queue, heard_s = TtmQueue(), defaultdict(list)
    for second in range(120):
        for number in range(30, 0, -1):
            queue.put(sentence(number, second), second)
        for now_s in second + np.arange(7) / 7:
            line = queue.get(now_s)
            number = int(line.split(",")[1])
            assert line == sentence(number, second)
            heard_s[number].append(now_s)
    assert list(heard_s)[:3] == [1, 2, 3]
    gaps_s = [np.diff([0, *heard_s[number], 120]).max() for number in range(1, 31)]
    assert gaps_s[0] < 2
    assert max(gaps_s) < 20


def test_an_old_place_is_dropped_but_a_loss_is_still_told_once():
    queue = TtmQueue()
    queue.put(sentence(1, 0), 0)
    queue.put(sentence(2, 0, "L"), 0)
    assert [queue.get(5), queue.get(6)] == [sentence(2, 0, "L"), None]
