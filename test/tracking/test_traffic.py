"""Radar and AIS together, on a boat at rest."""

import json
from itertools import groupby

import numpy as np
import pytest
from fleet import MMSI, report, static
from making import SECOND, START
from passage import MOUNTS, Log, Passage

from seadet_ros.cueing.situation import Situation
from seadet_ros.errors import InputError
from seadet_ros.navigation.transforms import Pose
from seadet_ros.nmea.ttm import TtmWriter
from seadet_ros.recordings.bags import create_bag
from seadet_ros.tracking.alerts import Alerter, Alerts, AlertSettings
from seadet_ros.tracking.measurements import Coverage, Measurement, Measurements
from seadet_ros.tracking.reports import DistantTracks, TrackReport, Tracks


def ferry(time_s):
    return 1500 + 500j + 6j * time_s


def steps(seconds, echoes, heard, turn_deg=0.0, speed_mps=0.0):
    """Twice a second. Own ship heads east. `echoes` and `heard` take the time, and give places and AIS."""
    passage = Passage("tf fix", 0, speed_mps=speed_mps)
    for step in range(0, 10 * seconds + 1, 5):
        now_ns, time_s = START + step * SECOND // 10, step / 10
        readings = list(passage.readings(step, now_ns).values())
        if step % 25 == 0:
            seen = (np.array(echoes(time_s)) - speed_mps * time_s) * np.exp(
                -1j * np.radians(turn_deg)
            )
            plots = [
                Measurement.polar(np.array([at.real, at.imag]), 8, abs(at) / 100, 5.0)
                for at in seen
            ]
            readings += [
                Measurements(now_ns, "base_link", plots),
                Coverage(now_ns, "base_link", 0, 2 * np.pi, 20, 7000),
            ]
        yield now_ns, readings + (heard(time_s) if step % 50 == 0 else [])


def sail(*arguments, settings=(), **options):
    return Log.of(steps(*arguments, **options), **MOUNTS | dict(settings))


def place(track):
    return complex(*track.position[:2])


@pytest.mark.parametrize("first", ["radar", "ais"])
def test_one_vessel_is_one_track_whichever_sensor_has_it_first(first):
    def heard(time_s):
        identity = static(
            shipname="RED OSPREY", ship_type=60, to_bow=45, to_stern=45, to_port=9, to_starboard=9
        )
        return [identity, report(ferry(time_s), 6j)] * (first == "ais" or time_s >= 25)

    log = sail(
        50, lambda time_s: [ferry(time_s)] * (first == "radar" or time_s >= 15), heard, turn_deg=2.5
    )
    assert (log.ids, log.tracks()[0].sources) == ({1}, first)
    assert (log.last.sources, log.last.name, log.last.length_m) == ("radar+ais", "vessel", 90)
    assert log.last.ais == (MMSI, "RED OSPREY", 60, False)


@pytest.mark.parametrize("fault", ["stops", "leaps"])
def test_when_ais_fails_radar_carries_the_track_on_through_a_turn(fault):
    def turning(time_s):
        return ferry(min(time_s, 45)) + 6 * np.exp(0.8j) * max(time_s - 45, 0)

    def heard(time_s):
        if time_s <= 30:
            return [report(turning(time_s), 6j)]
        return [report(turning(time_s) + 3000, 6j)] * (fault == "leaps")

    log = sail(100, lambda time_s: [turning(time_s)], heard)
    assert (log.ids, log.last.sources, log.last.ais.mmsi) == ({1}, "radar", MMSI)
    assert abs(place(log.last) - turning(100)) < 20


def test_a_vessel_where_radar_plainly_sees_nothing_says_so_but_one_beyond_its_reach_does_not():
    log = sail(60, lambda _: [], lambda s: [report(ferry(s), 6j), report(9000 + 0j, mmsi=MMSI + 1)])
    assert [track.ais.not_on_radar for track in log.all(Tracks)[-1].tracks] == [True, False]


def test_own_ships_reports_are_never_a_target():
    log = sail(6, lambda _: [], lambda _: [report(0j, own=True), report(0j)])
    assert not log.tracks()
    unnamed = sail(30, lambda _: [], lambda time_s: [report(4 * time_s + 0j, 4)], speed_mps=4)
    assert not unnamed.all(Tracks)[-1].tracks


def test_a_ships_side_lobes_and_second_echo_make_no_tracks_but_a_buoy_that_it_passes_does():
    def ship(time_s):
        return 1200 - 6 * time_s + 300j

    def heard(time_s):
        return [static(to_bow=80, to_stern=80), report(ship(time_s), -6 + 0j)]

    log = sail(50, lambda s: [ship(s), ship(s) + 60, ship(s) * 1j, -1150j], heard)
    assert sorted(place(t).real for t in log.all(Tracks)[-1].tracks) == pytest.approx(
        [0, 900], abs=40
    )
    assert len(log.ids) == 2


def crossing(time_s):
    return [ferry(time_s), -2500 + 900j + 5 * time_s, 3000j - 4j * time_s]


def reports_of_crossing(time_s):
    velocities = (6j, 5 + 0j, -4j)
    return [
        report(*each, mmsi=MMSI + n)
        for n, each in enumerate(zip(crossing(time_s), velocities, strict=True))
    ]


@pytest.mark.parametrize("turn_deg", [2.5, -11])
def test_radars_error_of_bearing_is_learnt_and_applied_to_what_has_no_ais(turn_deg):
    log = sail(60, lambda time_s: [*crossing(time_s), -2000j], reports_of_crossing, turn_deg)
    (buoy,) = (track for track in log.all(Tracks)[-1].tracks if not track.ais)
    assert abs(place(buoy) + 2000j) < 10


def test_align_prints_that_error_from_a_bag_with_no_camera(tmp_path, seadet):
    with create_bag(tmp_path / "bag") as bag:
        for now_ns, readings in steps(40, crossing, reports_of_crossing, 2.5):
            for reading in readings:
                bag.write(now_ns, reading)
    status, said = seadet("align", tmp_path / "bag")
    assert (status, float(said.split("radar_offset_deg:")[1].split()[0])) == (
        0,
        pytest.approx(2.5, abs=0.1),
    )


def test_the_pod_looks_at_a_person_in_the_water_and_then_at_what_has_no_ais():
    def heard(time_s):
        return [report(300 + 0j), *[report(-900 + 0j, mmsi=972_000_001)] * (time_s >= 30)]

    log = sail(34, lambda _: [2000j], heard)
    names = {track.id: track.name for track in log.tracks()}
    watched = {
        round((c.joints.stamp_ns - START) / SECOND): names.get(c.track_id) for c in log.commands
    }
    assert [watched[second] for second in (2, 28, 34)] == ["vessel", "unknown", "man_overboard"]


def test_of_a_crowd_the_nearest_are_in_tracks_and_the_rest_take_turns():
    def heard(time_s):
        return [report(500.0 * n + 500j, mmsi=MMSI + n) for n in range(12)] * (time_s == 0)

    log = sail(30, lambda _: [], heard, settings={"nearest_ais_tracks": 5})
    distant = {track.ais.mmsi - MMSI for found in log.all(DistantTracks) for track in found.tracks}
    assert ({track.ais.mmsi - MMSI for track in log.tracks()}, distant) == (
        set(range(5)),
        set(range(5, 12)),
    )


def test_ttm_leaves_out_what_has_ais_and_the_situation_holds_it_all():
    log = sail(
        25, lambda time_s: [ferry(time_s), -2000j], lambda time_s: [report(ferry(time_s), 6j)]
    )
    (sentence,) = TtmWriter(log.pipeline.cueing.own_ship).sentences(log.all(Tracks)[-1])
    buoy_id = log.all(Tracks)[-1].tracks[1].id
    assert sentence.startswith(f"$RATTM,{buoy_id:02},1.080,180.0")
    now = json.loads(json.dumps(log.all(Situation)[-1].document(), allow_nan=False))
    assert (now["version"], now["own_ship"]["heading_deg"], now["health"]["blind"]) == (
        1,
        90,
        False,
    )
    assert [(t["id"], t["sources"], t["ais"] and t["ais"]["mmsi"]) for t in now["tracks"]] == [
        (1, ["radar", "ais"], MMSI),
        (buoy_id, ["radar"], None),
    ]


def changes(log):
    """When the alerts in force changed, and to what."""
    states = [
        (round(s), [(a.key, a.level) for a in v.alerts])
        for s, v in log.outputs
        if type(v) is Alerts
    ]
    return [
        now for before, now in zip([(0, []), *states], states, strict=False) if before[1] != now[1]
    ]


def test_a_collision_alert_begins_once_becomes_an_alarm_and_ends_after_the_pass():
    def rib(time_s):
        return 1040 + 1200j * (time_s / 250 - 1)

    log = sail(275, lambda time_s: [rib(time_s)], lambda _: [], speed_mps=4)
    (began_s, warning), (raised_s, alarm), (ended_s, over) = changes(log)
    assert (warning, alarm, over) == ([("collision/1", 1)], [("collision/1", 2)], [])
    assert (began_s, raised_s, ended_s) == pytest.approx((77, 194, 264), abs=4)
    (alert,) = log.all(Alerts, 100)[0].alerts
    assert "crossing from starboard" in alert.text
    assert "own ship would normally give way" in alert.text


def test_a_ships_length_counts_and_a_small_boat_at_the_same_distance_is_no_danger():
    def heard(time_s):
        size = static(mmsi=MMSI, to_bow=150, to_stern=150, to_port=60, to_starboard=60)
        return [
            size,
            *(
                report(700 - 6 * time_s + side * 140j, -6 + 0j, mmsi=MMSI + n)
                for n, side in enumerate((1, -1))
            ),
        ]

    assert changes(sail(10, lambda _: [], heard))[-1][1] == [("collision/1", 1)]


def test_a_vessel_that_keeps_pace_close_by_gets_a_warning():
    log = sail(25, lambda time_s: [4 * time_s + 45j], lambda _: [], speed_mps=4)
    assert "it keeps pace 45 m off" in log.all(Alerts)[-1].alerts[0].text


def test_a_guard_zone_alerts_while_a_track_is_in_it():
    def heard(time_s):
        return [report(400 + 100j * (time_s / 10 - 3), 10j)]

    log = sail(70, lambda _: [], heard, settings={"guard_zones": (-20, 20, 100, 500)})
    (began_s, alerts), (ended_s, _) = changes(log)
    assert (alerts, began_s, ended_s) == (
        [("zone/1/1", 1)],
        pytest.approx(19, abs=1),
        pytest.approx(55, abs=1.5),
    )


def test_a_dead_radar_is_an_alarm_and_does_not_end_a_collision_alert():
    def spoilt():
        for now_ns, readings in steps(110, lambda time_s: [900 - 5 * time_s + 0j], lambda _: []):
            yield now_ns, readings[: 2 if now_ns > START + 40 * SECOND else None]

    assert changes(Log.of(spoilt(), **MOUNTS))[-1][1] == [
        ("sensor/radar base_link silent", 2),
        ("collision/1", 1),
    ]


def test_a_warning_is_no_alarm_on_a_simulated_clock_that_starts_at_zero():
    alerter = Alerter(AlertSettings(guard_zones=(0, 360, 0, 500)))
    track = TrackReport(7, "buoy", 1, np.array([200.0, 0, 0]), np.zeros(2), np.eye(4), 1)
    for second in range(1, 6):
        raised = alerter.update(Tracks(second * SECOND, "odom", [track], Pose()), [], False)
    assert [(each.key, each.level) for each in raised.alerts] == [("zone/1/7", 1)]


def test_an_acknowledged_warning_needs_acknowledging_again_when_it_becomes_an_alarm():
    alerter, states = Alerter(AlertSettings()), []
    for second in range(1, 120):
        to_go_s = 130.0 - second
        place, velocity_mps = np.array([5 * to_go_s, 0, 0]), np.array([-5.0, 0])
        track = TrackReport(
            7, "vessel", 1, place, velocity_mps, np.diag([9, 9, 0.01, 0.01]), 9, None, 0, to_go_s
        )
        found = Tracks(START + second * SECOND, "odom", [track], Pose(), None, np.zeros(2))
        states += [
            (each.level, each.acknowledged) for each in alerter.update(found, [], False).alerts
        ]
        if second in (20, 100):
            alerter.acknowledge("collision/7")
    assert [state for state, _ in groupby(states)] == [(1, False), (1, True), (2, False), (2, True)]
    with pytest.raises(InputError, match="no alert"):
        alerter.acknowledge("collision/8")
