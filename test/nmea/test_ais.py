import pytest
from fleet import MMSI, report, sentences
from hypothesis import given
from hypothesis import strategies as st
from making import START, rows, write_log

from seadet_ros.errors import InputError
from seadet_ros.nmea.ais import AisSentences, Assembler, decode
from seadet_ros.nmea.bridge import Address, ArpaBridge, NmeaSettings

SIZE = {"to_bow": 80, "to_stern": 20, "to_port": 5, "to_starboard": 11}
PLACE = {"lat": 50.1, "lon": -4.4}


def test_a_class_a_report_gives_its_place_and_its_velocity_east_and_north():
    found = decode(sentences(type=1, speed=10, course=90, heading=88, **PLACE))
    assert (found.mmsi, found.is_own) == (MMSI, False)
    assert found.position == pytest.approx((50.1, -4.4, 5.144 + 0j, 88), abs=0.001)


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        (
            {"type": 5, "shipname": "RED OSPREY", "ship_type": 60, **SIZE},
            {"name": "RED OSPREY", "ship_type": 60, "extent_m": (80, 20, 5, 11)},
        ),
        ({"type": 24, "partno": 0, "shipname": "TERN"}, {"name": "TERN", "position": None}),
        (
            {"type": 24, "partno": 1, "ship_type": 36, **SIZE},
            {"ship_type": 36, "extent_m": (80, 20, 5, 11)},
        ),
        (
            {"type": 18, "speed": 102.3, "course": 360, "heading": 511, **PLACE},
            {"position": (50.1, -4.4, None, None)},
        ),
        (
            {"type": 21, "name": "PRINCE CONSORT", **PLACE},
            {"name": "PRINCE CONSORT", "kind": "buoy"},
        ),
        ({"type": 21, "virtual_aid": True, **PLACE}, {"kind": "virtual_aid"}),
        ({"type": 1, "lat": 91, "lon": 181}, {"position": None}),
        ({"type": 1, "own": True, **PLACE}, {"is_own": True}),
    ],
    ids=[
        "static",
        "B's name",
        "B's size",
        "no speed",
        "an aid",
        "a virtual aid",
        "no fix",
        "own ship",
    ],
)
def test_each_kind_of_message_gives_what_it_holds(fields, expected):
    assert expected.items() <= decode(sentences(**fields))._asdict().items()


def test_a_base_station_is_passed_over_and_a_bad_checksum_is_named():
    assert decode(sentences(type=4, **PLACE)) is None
    with pytest.raises(InputError, match="bad checksum"):
        decode([sentences(type=1, **PLACE)[0].replace(",A,", ",B,")])


@given(
    st.text("0123456789:;<=>?@ABCDEFGHIJKLMNOPQRSTUVW`abcdefghijklmnopqrstuvw", max_size=60),
    st.integers(0, 5),
)
def test_any_payload_is_decoded_or_refused(payload, fill):
    body, checksum = f"AIVDM,1,1,,A,{payload},{fill}", 0
    for byte in body.encode():
        checksum ^= byte
    try:
        found = decode(Assembler().add(f"!{body}*{checksum:02X}"))
    except InputError as error:
        assert "AIS" in str(error)
    else:
        assert found is None or found.mmsi > 0


def test_parts_with_tag_blocks_are_joined_for_each_link_apart():
    links = [Address.of(f"udp://:{port}") for port in (1, 2)]
    bridge, messages = (
        ArpaBridge(NmeaSettings()),
        [sentences(type=5, shipname=n) for n in ("ONE", "TWO")],
    )
    for part in (0, 1):
        for link, message in zip(links, messages, strict=True):
            assert not list(
                bridge.hear(f"\\g:{part + 1}-2-7,c:1700000000*00\\{message[part]}", link, START)
            )
    assert list(bridge.tick(START)) == [AisSentences((*messages[0], *messages[1]))]


def test_a_part_whose_fellow_is_lost_spoils_no_other_message():
    assembler, (first, second) = Assembler(), sentences(type=5, shipname="ONE")
    assert [assembler.add(line) for line in (second, first, first, second)] == [
        [],
        [],
        [],
        [first, second],
    ]


def test_a_log_of_own_ship_and_ais_alone_gives_a_named_track_whose_name_stays_text(
    tmp_path, seadet
):
    lines = write_log(tmp_path / "a.nmea", 8).read_text().splitlines()
    heard = [
        *sentences(type=5, shipname='=1+1,"X', ship_type=70, **SIZE),
        *report(0j, lat=60.01, lon=5.0).lines,
    ]
    (tmp_path / "b.nmea").write_text("\n".join([*lines[:4], *heard, *lines[4:], *heard]))
    seadet("convert", tmp_path / "b.nmea", "-o", tmp_path / "bag")
    assert seadet("replay", tmp_path / "bag", "-o", tmp_path / "out")[0] == 0
    row = rows(tmp_path / "out/tracks.csv")[-1]
    assert [
        row[key] for key in ("class", "sources", "mmsi", "name", "ship_type", "length_m", "width_m")
    ] == [*("vessel", "ais", str(MMSI), "'=1+1,\"X", "70", "100", "16")]
    assert float(row["latitude"]) == pytest.approx(60.01, abs=1e-5)
