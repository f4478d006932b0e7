import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from making import START, block, echoes, received

from seadet_ros.camera.decoding import decode_picture
from seadet_ros.errors import InputError
from seadet_ros.radar.coherent.encoder import Tiles
from seadet_ros.radar.plots import CellScores
from seadet_ros.ros.messages import images, radar
from seadet_ros.ros.messages.common import point_cloud
from seadet_ros.ros.messages.pairing import Pairing
from seadet_ros.ros.standalone import message_filters

BGR = np.tile(np.array([200, 120, 40], np.uint8), (6, 6, 1))
GREY = np.full((6, 6, 3), 120, np.uint8)
Y, U, V = 107, 175, 88  # BGR's colour, in the studio range of BT.601.


def image(array, encoding, padding=0, big=False):
    array = array.astype(array.dtype.newbyteorder(">" if big else "<"))
    data = np.pad(
        np.ascontiguousarray(array).view(np.uint8).reshape(len(array), -1), ((0, 0), (0, padding))
    )
    fields = {
        "height": len(array),
        "width": array.shape[1],
        "step": data.shape[1],
        "data": data.ravel(),
    }
    return received("sensor_msgs/msg/Image", {**fields, "encoding": encoding, "is_bigendian": big})


def scan(fields):
    return received("sensor_msgs/msg/LaserScan", fields)


def mosaic(pattern):
    return np.tile(np.array([BGR[0, 0, "bgr".index(c)] for c in pattern]).reshape(2, 2), (3, 3))


@pytest.mark.parametrize(("padding", "big"), [(0, False), (5, True)])
@pytest.mark.parametrize(
    ("encoding", "array", "expected"),
    [
        ("bgr8", BGR, BGR),
        ("rgb8", BGR[..., ::-1], BGR),
        ("rgb16", BGR[..., ::-1] * np.uint16(257), BGR),
        ("bgra8", np.dstack([BGR, GREY[..., 0]]), BGR),
        ("rgba8", np.dstack([BGR[..., ::-1], GREY[..., 0]]), BGR),
        ("mono8", GREY[..., 0], GREY),
        ("mono16", np.full((6, 6), 120 * 256 + 9, np.uint16), GREY),
        ("16UC1", np.full((6, 6), 120 * 16, np.uint16), GREY),
        ("mono10", np.full((6, 6), 120 * 4, np.uint16), GREY),
        (
            "bgra16",
            np.dstack([BGR.astype(np.uint16) * 16, np.full((6, 6), 65_535, np.uint16)]),
            BGR,
        ),
        ("bayer_rggb16", mosaic("rggb").astype(np.uint16) * 16, BGR),
        ("yuv422", np.tile(np.uint8([[U, Y], [V, Y]]), (6, 3, 1)), BGR),
        ("yuyv", np.tile(np.uint8([[Y, U], [Y, V]]), (6, 3, 1)), BGR),
        *(
            (f"bayer_{pattern}8", mosaic(pattern), BGR)
            for pattern in ("rggb", "bggr", "gbrg", "grbg")
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_every_encoding_gives_the_same_pixels(encoding, array, expected, padding, big):
    (frame,) = images.read_image(image(array, encoding, padding, big))
    assert frame.pixels.shape == expected.shape
    assert np.abs(frame.pixels.astype(int) - expected).max() <= 3


@pytest.mark.parametrize(
    ("encoding", "chroma", "height", "step"),
    [
        ("nv12", [U, V] * 12, 6, 8),
        ("NV21", [V, U] * 12, 6, 12),
        ("nv12", [U, V] * 12, 9, 8),
        ("nv24", [U, V] * 48, 6, 8),
        ("i420", [U] * 12 + [V] * 12, 6, 8),
        ("yv12", [V] * 12 + [U] * 12, 6, 8),
    ],
    ids=lambda value: "" if isinstance(value, list) else value,
)
def test_planar_yuv_with_padded_rows_is_read_however_its_size_is_stated(
    encoding, chroma, height, step
):
    fields = {"encoding": encoding, "width": 6, "height": height, "step": step}
    message = received("sensor_msgs/msg/Image", {**fields, "data": [Y] * 48 + chroma})
    assert images.read_image(message)[0].pixels == pytest.approx(BGR.astype(int), abs=3)
    message.data = message.data[:-1]
    with pytest.raises(InputError, match="cannot have"):
        images.read_image(message)


def test_thermal_counts_are_stretched_whatever_a_stuck_pixel_says_but_noise_is_not():
    counts = 29_000 + 4 * np.tile(np.arange(256, dtype=np.uint16), (64, 1))
    counts[0, :2] = 0, 65_535
    (frame,) = images.read_image(image(counts, "mono16"))
    assert frame.pixels[9, :, 0] == pytest.approx(np.arange(256), abs=1)
    (blank,) = images.read_image(image(29_000 + counts % 12, "mono16"))
    assert np.ptp(blank.pixels[1:]) <= 8


def test_a_short_or_unknown_image_is_refused():
    short = image(BGR, "bgr8")
    short.data = short.data[:-1]
    with pytest.raises(InputError, match="cannot have 107 bytes"):
        images.read_image(short)
    with pytest.raises(InputError, match="'32FC1' is not one of colour or grey"):
        images.read_image(image(GREY[..., 0].astype("f4"), "32FC1"))


@pytest.mark.parametrize("suffix", [".jpg", ".png"])
def test_a_grey_picture_decodes_to_colour_and_a_cut_one_is_refused(suffix):
    grey = np.random.default_rng(0).integers(0, 255, (64, 64), np.uint8)
    data = cv2.imencode(suffix, grey)[1].tobytes()
    assert decode_picture(data).shape == (64, 64, 3)
    for cut in (b"", data[: len(data) // 2]):
        with pytest.raises(InputError, match="not a whole picture"):
            decode_picture(cut)


@given(st.integers(1, 20), st.integers(1, 9), st.floats(-3, 3), st.sampled_from([800, 1000, 3000]))
def test_pulses_survive_the_trip_through_messages(pulses, cells, bearing_rad, prf_hz):
    sent = block(
        np.arange(pulses * cells).reshape(pulses, cells) * (1 - 2j), 0.25, bearing_rad, prf_hz
    )
    iq = received("sensor_msgs/msg/Image", radar.write_iq(sent)[0])
    (got,) = radar.read_block(iq, scan(radar.write_beam(sent)[0]))
    assert np.array_equal(got.iq, sent.iq)
    assert (got.beam.stamp_ns, got.end_ns) == pytest.approx(
        (sent.beam.stamp_ns, sent.end_ns), abs=10, rel=0
    )
    assert got.beam.bearing_rad == pytest.approx(bearing_rad, abs=1e-6)


def test_sixteen_bit_pulses_are_read_as_i_then_q():
    beam = scan(radar.write_beam(block(np.ones((1, 2))))[0])
    (got,) = radar.read_block(image(np.int16([[[1, -2], [300, 4]]]), "16SC2", 3, big=True), beam)
    assert got.iq.tolist() == [[1 - 2j, 300 + 4j]]


def test_a_beam_across_the_stern_keeps_its_bearing_and_width():
    beam = scan(radar.write_beam(block(np.ones((1, 1))))[0] | {"angle_min": 3.1, "angle_max": -3.1})
    (got,) = radar.read_block(image(np.ones((1, 1, 2), "f4"), "32FC2"), beam)
    assert (got.beam.bearing_rad, got.beam.width_rad) == pytest.approx(
        (np.pi, 2 * np.pi - 6.2), abs=1e-6
    )


def test_many_tiles_are_split_under_4_mb_and_put_together_or_refused():
    sent = Tiles(
        block(echoes(0.01, 1024)).beam,
        1024,
        np.random.default_rng(0).integers(0, 255, (1024, 32, 256), "u1"),
        np.arange(1024.0),
    )
    pictures = [received("sensor_msgs/msg/Image", fields) for fields in radar.write_tiles(sent)]
    parts = list(zip(pictures, map(scan, radar.write_tile_beams(sent)), strict=True))
    assert len({picture.header.stamp.nanosec for picture in pictures}) == len(parts) == 3
    assert max(len(picture.data) for picture in pictures) < 4e6
    reader = radar.TileReader()
    (got,) = [tiles for part in parts for tiles in reader(*part)]
    assert (got.beam.stamp_ns, got.dwell_pulses) == (START, 1024)
    assert np.array_equal(got.images, sent.images)
    assert np.array_equal(got.power_db, sent.power_db)
    reader(*parts[0])
    with pytest.raises(InputError, match="was lost"):
        reader(*parts[2])


def test_points_keep_their_window_score_and_older_ones_have_none():
    peaks = CellScores(START, "radar", 0.0, *np.arange(1.0, 7)[:, None])
    (fields,) = radar.write_points(peaks)
    older = point_cloud(START, "radar", {f["name"]: [1.0] for f in fields["fields"][:-1]})
    clouds = (received("sensor_msgs/msg/PointCloud2", each) for each in (fields, older))
    alone = [radar.read_points(cloud)[0].alone[0] for cloud in clouds]
    assert alone == pytest.approx([6, np.nan], nan_ok=True)


def test_pairing_is_not_deafened_when_time_jumps_back():
    def at(second):
        return scan({"header": {"stamp": {"sec": second}}})

    pairing = Pairing(message_filters)
    for second in range(1000, 2000):
        assert not pairing.add(0, at(second))
    pairing.add(0, at(5))
    assert len(pairing.add(1, at(5))) == 1
