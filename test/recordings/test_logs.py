"""NMEA logs as loggers and small boats write them."""

from collections import Counter
from datetime import datetime, timezone

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from making import SECOND, START, write_spokes

import seadet_ros
from seadet_ros.errors import InputError
from seadet_ros.nmea.sentences import ArpaTarget
from seadet_ros.recordings.log_clock import without_wild_times
from seadet_ros.recordings.nmea_log import read_log
from seadet_ros.recordings.spokes import read_spokes

START_S = START // SECOND
TARGET = "$RATTM,1,1,90,T,,,,,,N,,T,"


def at(second):
    return datetime.fromtimestamp(START_S + second, timezone.utc)


def rmc(second, north_m=0.0, knots=0.0):
    place = f"60{north_m / 111_412 * 60:08.5f},N,00500,E"
    return f"$GPRMC,{at(second):%H%M%S},A,{place},{knots},0,{at(second):%d%m%y},,"


@pytest.fixture
def log(tmp_path):
    def log(lines, encoding="ascii"):
        (tmp_path / "a.csv").write_text("\r\n".join(lines), encoding)
        return read_log(tmp_path / "a.csv", Counter())

    return log


def target_times_s(log):
    return [time_s for time_s, each in log.entries if isinstance(each, ArpaTarget)]


@pytest.mark.parametrize(
    ("form", "dated"),
    [
        ("{unix}.000 {line}", True),
        ("{unix}000;N;{line}", True),
        ("\\s:1234567890,c:{unix}*00\\{line}", True),
        ('{unix}000,NMEA0183,COM3,RATTM,"{line}<0D><0A>"', True),
        ('{when:%Y-%m-%dT%H:%M:%S}.000Z,NMEA0183,"{line}"', True),
        ("{when:%Y-%m-%dT09:%M:%S}+01:00 {line}", True),
        ("{when:%Y-%m-%d %H:%M:%S}\t{line}", True),
        ("27+015:{when:%H:%M:%S}.188 {line}", False),
        ("{when:00:%M:%S}.000 COM3 ok {line}<0D><0A>", False),
    ],
)
def test_a_loggers_times_are_read_in_every_form(log, form, dated):
    read = log(form.format(unix=START_S + s, when=at(s), line=TARGET) for s in (0, 1, 2, 9))
    assert target_times_s(read) == pytest.approx([0, 1, 2, 9])
    assert (read.unix_s, read.notes) == (START_S if dated else None, [])


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_log_saved_on_windows_reads_the_same(log, encoding):
    assert target_times_s(log([rmc(0), TARGET, rmc(1), TARGET], encoding)) == [0, 1]


def test_a_logger_on_local_time_leaves_the_start_to_the_receiver(log):
    assert log(f"{at(s + 7200):%Y-%m-%d %H:%M:%S} {rmc(s)}" for s in range(3)).unix_s == START_S


@pytest.mark.parametrize(
    ("seconds", "times_s", "note"),
    [
        ([0, 1, 2, -3600, -3599, -3598], [0, 1, 2, 3, 4, 5], "goes back by 1:00:02"),
        ([0, 1, 602, 603, 4, 5], [0, 1, 2, 3, 4, 5], "far from"),
        ([0, 1, -9000, 3, 4, 5], [0, 1, 2, 3, 4, 5], "far from"),
        ([0, 1, 2, 80_000, 80_001], [0, 1, 2, 80_000, 80_001], ""),
        ([0, 2, 4 - 86_400, 6 - 86_400, 8], [0, 2, 4, 6, 8], ""),
    ],
    ids=["steps back", "leaps and returns", "one wild", "earlier on the next day", "late date"],
)
def test_a_log_whose_clock_misbehaves_keeps_its_pace(log, seconds, times_s, note):
    read = log(line for second in seconds for line in (rmc(second), TARGET))
    assert (target_times_s(read), read.unix_s) == (times_s, START_S)
    assert [note in each for each in read.notes] == [True] * bool(note)


@pytest.mark.parametrize("radar_s", [lambda s: s + 18, lambda s: s - 7200, lambda _: 0])
def test_a_radar_with_a_wrong_or_stopped_clock_is_put_on_the_receivers(log, radar_s):
    read = log(each for s in range(9) for each in (rmc(s), f"{TARGET},{at(radar_s(s)):%H%M%S}"))
    assert (target_times_s(read), read.unix_s) == (list(range(9)), START_S)


@given(st.integers(0, 39), st.floats(2e5, 2e9), st.sampled_from([-1, 1]))
def test_one_wild_time_anywhere_is_mended(index, size_s, sign):
    times_s = 1e9 + np.arange(40.0)
    mended_s, count = without_wild_times(times_s + sign * size_s * (np.arange(40) == index))
    assert (mended_s, count) == (pytest.approx(times_s, abs=1e-3, rel=0), 1)


def test_spokes_whose_clock_goes_back_keep_their_pace(tmp_path):
    columns = dict(np.load(write_spokes(tmp_path / "a.npz", 5, lambda _: [], START_S)))
    columns["time_s"][720:] -= 3600
    np.savez(tmp_path / "a.npz", **columns)
    spokes = read_spokes(tmp_path / "a.npz")
    assert list(spokes.sectors(0))[-1].stamp_ns / SECOND == pytest.approx(5, abs=0.02)
    assert "goes back" in spokes.notes[0]


@pytest.mark.parametrize(
    ("column", "change", "complaint"),
    [
        ("time_s", lambda s: (1e3 * s).astype(int), None),
        ("time_s", lambda s: (1e9 * s).astype("datetime64[ns]"), None),
        ("echo", lambda echo: echo.astype(float), None),
        ("time_s", lambda s: s.astype("f4"), "float32"),
        ("bearing_deg", np.radians, "not radians"),
    ],
)
def test_spokes_in_other_units_read_the_same_or_are_refused(tmp_path, column, change, complaint):
    columns = dict(np.load(write_spokes(tmp_path / "a.npz", 2.5, lambda _: [(0, 99)], START_S)))
    np.savez(tmp_path / "a.npz", **columns | {column: change(columns[column])})
    if complaint:
        with pytest.raises(InputError, match=complaint):
            read_spokes(tmp_path / "a.npz")
        return
    last = list((spokes := read_spokes(tmp_path / "a.npz")).sectors(0))[-1]
    assert (spokes.unix_ns / SECOND - START_S, last.stamp_ns / SECOND, last.echoes.max()) == (
        pytest.approx((0, 2.5, 0.8), abs=0.01)
    )


@pytest.mark.parametrize(
    ("own", "mps", "bearing_deg", "located", "note"),
    [
        (["{rmc}", "$HCHDG,17,1,W,4,E"], 5, 90, True, ""),
        (["$GPGLL,{place},{time},A,A", "$HEHDT,20,T"], 5, 90, True, ""),
        (
            ["$GPZDA,{time},,,,,", "$GPVTG,0,T,,M,9.72,N,,K", "$HEHDT,20,T"],
            5,
            90,
            False,
            "no position",
        ),
        (["{rmc}", "$HCHDM,14,M"], 0, 84, False, "from magnetic north"),
        (["{rmc}"], 0, 70, False, "from the bow"),
    ],
    ids=["HDG", "GLL", "VTG alone", "no variation", "no heading"],
)
def test_a_buoy_is_still_and_has_a_latitude_only_if_the_log_can_tell(
    tmp_path, seadet, own, mps, bearing_deg, located, note
):
    """The boat heads 020 and moves north. The buoy ends 1000 m due east of it."""
    lines = ["$GPRMC,,A,0000,N,00000,E,,,,,", "!AIVDM,1,1,,A,13u,0*00"]
    for second in range(13):
        fix, ahead_m = rmc(second, mps * second, mps * 1.944), mps * (12 - second)
        place = ",".join(fix.split(",")[3:7])
        lines += [each.format(rmc=fix, place=place, time=f"{at(second):%H%M%S}") for each in own]
        miles, true_deg = np.hypot(1000, ahead_m) / 1852, np.degrees(np.arctan2(1000, ahead_m))
        lines += [f"$RATTM,1,{miles},{true_deg - 20},R,0,0,T,,,N,,T,"]
    (tmp_path / "a.nmea").write_text("\n".join(lines))
    said = seadet("convert", tmp_path / "a.nmea", "-o", tmp_path / "bag")[1]
    assert note in said if note else "The log" not in said
    assert "Skipped 1 sentences: bad checksum" in said
    last = seadet_ros.replay(tmp_path / "bag").tracks[-1]
    assert (last["bearing_deg"], last["speed_mps"]) == pytest.approx((bearing_deg, 0), abs=0.5)
    assert np.isfinite(last["latitude"]) == located


def test_under_way_a_compass_with_no_variation_is_fitted_to_the_course(tmp_path, seadet):
    lines = (
        f"{rmc(s, 5 * s, 9.72)}\n$HCHDM,348,M\n$RATTM,1,{1 - 5 * s / 1852},0,R,,,,,,N,,T,"
        for s in range(9)
    )
    (tmp_path / "a.nmea").write_text("\n".join(lines))
    assert "turned by +12.0°" in seadet("convert", tmp_path / "a.nmea", "-o", tmp_path / "bag")[1]
    assert seadet_ros.replay(tmp_path / "bag").tracks[-1]["x_m"] == pytest.approx(0, abs=5)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("2020-03-04T00:29:58.618Z,2,129025,13,255,8,ff,a4,01,51,f2,fb,ff,ff", "NMEA 2000"),
        ("17:33:21.107 R 09F80115 A0 7D E6 18 C0 05 FB D5", "NMEA 2000"),
        ("$PCDIN,01F119,00000000,0F,2AAF00D1067414FF*59", "NMEA 2000"),
        ("!AIVDM,1,1,,A,13u,0*00", "bad checksum"),
        ("$SDDPT,3.6,0", r"not used \(DPT\)"),
        ("$HEHDT,12", "cut short"),
        ("a shopping list", "no NMEA 0183 sentence"),
    ],
)
def test_a_log_with_nothing_to_use_is_refused_with_the_cause(log, line, cause):
    with pytest.raises(InputError, match=cause):
        log([line])


def test_a_real_log_with_three_clocks_and_two_receivers_keeps_the_receivers_time(data):
    read = read_log(data / "nmea/opencpn_Hakefjord.log", Counter())
    assert (read.unix_s, read.entries[-1][0]) == pytest.approx((1_437_384_131, 1123), abs=2, rel=0)
