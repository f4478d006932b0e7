import json
from contextlib import suppress
from functools import reduce
from operator import xor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from making import rows

from seadet_ros.errors import InputError
from seadet_ros.nmea.bridge import Address
from seadet_ros.nmea.sentences import ArpaTarget, ShipReader, ShipState, read_sentence
from seadet_ros.nmea.ttm import ttm_sentence

SHIP = ShipState(heading_deg=30.0, location_deg=(-60.0, -5.0))


def summed(body):
    return f"${body}*{reduce(xor, body.encode('latin-1')):02X}"


@pytest.mark.parametrize(
    "line",
    [
        summed("RATTM,01,0.60158,90.0,T,5.0,10.0,T,0.1,2.0,N,TGT,T,,101500.25,A") + "\r\n",
        summed("RATTM, 1, 0.60158,  90.0,, 5.0, 10.0,, , ,N,ARPA   1,T, "),
        summed("RATTM,001,1.11412,060.0,R,5.0,10.0,R,,,K,Tjörn,T,,,M"),
        "$IITTM,1,0.69228,-300,R,,,,,,S,,Q,",
        "\\s:radar,c:1700000000*00\\"
        + summed("RATTM,01,0.60158,90.0,T,,,,,,N,,T,").replace("*1F", "*1f"),
        '17,COM3,"' + summed("RATTM,01,0.60158,90.0,T,,,,,,N,,T,") + '<0D><0A>"',
        '17,COM3,"$RATTM,01,0.60158,90.0,T,,,,,,N,,T<0D><0A>"',
        "2026-05-01T10:15:00Z " + summed("RATLL,01,6000.0001,S,00458.802,W,TGT,101500,T,"),
    ],
)
def test_every_dialect_puts_the_target_in_the_same_place(line):
    plot = read_sentence(line).content.plot(SHIP)
    assert plot.position == pytest.approx(1114.12 * np.array([0.5, -(0.75**0.5)]), abs=1)


@pytest.mark.parametrize(
    "line",
    [
        "",
        "!AIVDM,1,1,,A,13u,0*00",
        summed("RATTM,1,1,9,T,,,,,,N,,L,"),
        "$RATTM,1,,,T,,,,,,N,,Q,",
        "$GPRMC,1,V,,,,",
        "$GPRMC,120000,A,0000.000,N,00000.000,E,0,0,010126,,",
        "$GPRMC,120000,A,6000.000,N,00500.000,E,0,0,010126,,,N",
        "$GPGGA,120000,6000.000,N,00500.000,E,6,,,,,,,,",
        "$GPGLL,6000.000,N,00500.000,E,120000,V",
        "$GPVTG,0,T,,M,0,N,0,K,N",
        "$PGRMC,A,,100,,,,,,A,3,1,2,4,30",
        "$HCHDM,,M",
    ],
)
def test_other_sentences_and_lost_targets_say_nothing(line):
    assert read_sentence(line).content is None


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        ("$RATTM,1,1,9,T,,,,,,N,,T,*00", "bad checksum"),
        ("$RATTM,1,1,9", "cut short"),
        ("$RATTM,1,nan,9,T,,,,,,N,,T,", "makes no sense"),
        ("$RATTM,1,1,9,T,,,,,,X,,T,", "makes no sense"),
        ("$RATTM," + "1" * 2000, "over 1000 characters"),
    ],
)
def test_a_bad_sentence_is_refused_with_its_cause(line, complaint):
    with pytest.raises(InputError, match=complaint):
        read_sentence(line)


@pytest.mark.parametrize(("motion", "east_north"), [("10,90,T", (10, 0)), ("10,90,R", (13, 4))])
def test_a_target_carries_its_number_and_its_velocity_over_the_ground(motion, east_north):
    target = read_sentence(f"$RATTM,007,1,9,T,{motion},,,N,,T,").content
    plot = target.plot(ShipState(heading_deg=90, velocity_mps=np.array([3, 4]) * 1852 / 3600))
    assert (plot.identity, plot.velocity_mps * 3600 / 1852) == ("7", pytest.approx(east_north))


@pytest.mark.parametrize(
    ("lines", "true_deg", "magnetic_deg"),
    [
        (["$HCHDG,358,1.5,W,6,E"], 2.5, None),
        (["$HCHDG,100,2,E,,"], None, 102),
        (["$04HDM,100,M"], None, 100),
        (["$HCHDG,90,,,7,W", "$HCHDG,100,,,,"], 93, None),
        (["$GPRMC,120000,A,6000,N,00500,E,0,0,010126,7,W", "$HCHDM,100,M"], 93, None),
        (["$GPRMC,120000,A,6000,N,00500,E,0,0,010126,7,W", "$HCHDG,100,0,E,0,E"], 93, None),
        (["$GPVTG,5,T,350,M,7,N,,K", "$HCHDM,100,M"], 115, None),
        (["$GPVTG,5,T,5,M,7,N,,K", "$HCHDM,100,M"], None, 100),
    ],
)
def test_a_compass_heading_is_true_only_with_a_variation(lines, true_deg, magnetic_deg):
    reader = ShipReader()
    *_, ship = (reader.read(line, 0).content for line in lines)
    assert (ship.heading_deg, ship.magnetic_deg) == (true_deg, magnetic_deg)


@pytest.mark.parametrize("fields", ["90,T,,M,10,N,,K,A", "90,T,,M,,N,18.52,K", "90,85,10,18.5"])
def test_every_form_of_vtg_gives_the_velocity(fields):
    velocity_mps = read_sentence(f"$GPVTG,{fields}").content.velocity_mps
    assert velocity_mps == pytest.approx([5.144, 0], abs=1e-3)


@pytest.mark.parametrize(
    ("better", "lesser"),
    [
        ("$HEHDT,10,T", "$HCHDG,20,,,1,E"),
        ("$GPGLL,6000,N,00500,E,120000,A,A", "$IIGLL,6000.1,N,00500,E"),
    ],
)
def test_a_lesser_source_is_taken_only_while_the_better_is_silent(better, lesser):
    reader = ShipReader()
    heard = [(0, lesser), (1, better), (2, lesser), (5, lesser), (6, better), (7, lesser)]
    assert [now_s for now_s, line in heard if reader.read(line, now_s).content] == [0, 1, 5, 6]


def test_a_true_bearing_is_not_used_without_a_heading():
    with pytest.raises(InputError, match="heading"):
        ArpaTarget("1", True, 100, 10).plot(ShipState())


@given(
    st.sampled_from(["TTM", "TLL", "RMC", "GGA", "GLL", "VTG", "ZDA", "HDT", "HDG", "HDM"]),
    st.lists(st.sampled_from(["", "1", "-1e9", "N", "W", "T", "inf", "*"]), max_size=16),
)
def test_any_fields_are_read_or_refused(kind, fields):
    with suppress(InputError):
        if isinstance(target := read_sentence(f"$RA{kind},{','.join(fields)}").content, ArpaTarget):
            assert np.isfinite(target.plot(SHIP).covariance).all()


@given(st.text(), st.floats(10, 1e5), st.floats(0, 360))
def test_what_is_written_is_one_short_sentence_that_reads_back_whatever_the_name(
    name, range_m, bearing_deg
):
    line = ttm_sentence(999, name, "T", 86_399.5, (range_m, bearing_deg), (40, 359.99), (9e4, -9e4))
    assert (len(line) <= 82, line.count(","), line.count("\n")) == (True, 15, 1)
    time_s, target, *_ = read_sentence(line)
    assert (time_s, target.range_m) == pytest.approx((86_399, range_m), abs=1)
    assert np.cos(np.radians(target.bearing_deg - bearing_deg)) > 0.999999


@pytest.mark.parametrize(
    ("text", "address"),
    [
        ("udp://:10110", ("udp", "127.0.0.1", 10110)),
        ("udp:2000", ("udp", "127.0.0.1", 2000)),
        ("TCP://radar.local:23", ("tcp", "radar.local", 23)),
        ("/dev/ttyUSB0", ("serial", "/dev/ttyUSB0", 4800)),
        (
            "/dev/serial/by-path/pci-0:1.0-port0:38400",
            ("serial", "/dev/serial/by-path/pci-0:1.0-port0", 38400),
        ),
    ],
)
def test_an_address_with_no_host_is_loopback(text, address):
    assert Address.of(text) == address


@pytest.mark.parametrize("timed", [True, False], ids=["under way, over midnight", "targets alone"])
def test_a_log_becomes_a_bag_that_gives_a_track(tmp_path, seadet, timed):
    lines = ["Log started", "$RATTM,2,1,9,T,,,,,,N,,T,*00"]
    for second in range(0, 30, 2):
        clock = f"2359{50 + second}" if second < 10 else f"0000{second - 10:02d}"
        own = [
            summed(f"GPRMC,{clock},A,60{second / 600:07.4f},N,00500.0,E,6,0,010126,,"),
            summed("HEHDT,90.0,T"),
        ]
        miles = 1 - timed * second / 600
        lines += own * timed + [summed(f"RATTM,1,{miles:.4f},{270 * timed},R,,,,,,N,,T,")]
    (tmp_path / "a.log").write_text("\r\n".join(lines))
    assert (
        "Skipped 1 sentences: bad checksum"
        in seadet("convert", tmp_path / "a.log", "-o", tmp_path / "bag")[1]
    )
    assert seadet("replay", tmp_path / "bag", "-o", tmp_path)[0] == 0
    last = rows(tmp_path / "tracks.csv")[-1]
    assert [float(last[key]) for key in ("id", "y_m", "speed_mps")] == pytest.approx(
        [1, 1852, 0], abs=1
    )
    (feature,) = json.loads((tmp_path / "tracks.geojson").read_text())["features"]
    if timed:
        assert feature["geometry"]["coordinates"][-1] == pytest.approx([5, 60 + 1 / 60], abs=1e-4)
    else:
        assert feature["geometry"] is None
