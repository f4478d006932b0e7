"""Photos of many depths and kinds, and video files that are damaged, turned or joined."""

import av
import cv2
import numpy as np
import pytest
from making import grey_levels, grey_video

from seadet_ros.recordings.pictures import read_photo, read_pictures

RAMP = np.tile(np.arange(256, dtype=np.uint16), (16, 1))


@pytest.mark.parametrize("suffix", [".png", ".tif"])
@pytest.mark.parametrize(("gain", "offset"), [(1, 0), (4, 0), (16, 0), (257, 0), (3, 29_000)])
def test_a_deep_or_thermal_photo_fills_eight_bits(tmp_path, suffix, gain, offset):
    cv2.imwrite(str(tmp_path / f"a{suffix}"), RAMP * np.uint16(gain) + np.uint16(offset))
    assert read_photo(tmp_path / f"a{suffix}")[..., 1] == pytest.approx(RAMP.astype(int), abs=1)


def test_a_folder_gives_its_jfif_photos_and_names_what_it_passes_over(tmp_path):
    for name in ("a.jfif", "b.JPG", "c.heic", ".hidden"):
        (tmp_path / name).write_bytes(cv2.imencode(".jpg", RAMP.astype("u1"))[1].tobytes())
    notes = []
    names = [picture.name for picture in read_pictures(tmp_path, notes.append)[1]]
    assert (names, [note.split(": ")[1] for note in notes]) == (["a.jfif", "b.JPG"], ["c.heic"])


@pytest.mark.skipif(not cv2.haveImageWriter("a.avif"), reason="this OpenCV has no AVIF")
def test_an_avif_photo_is_read(tmp_path):
    cv2.imwrite(str(tmp_path / "a.avif"), RAMP.astype("u1"))
    (picture,) = read_pictures(tmp_path)[1]
    assert picture.pixels[..., 1] == pytest.approx(RAMP.astype(int), abs=5)


def write_video(path, count=20, first=0, rotation_deg=0, **options):
    with av.open(str(path), "w", options=options) as file:
        stream = file.add_stream("libx264", rate=5, width=64, height=48)
        if rotation_deg:
            stream.set_display_rotation(rotation_deg)
        for frame in [*grey_video(count, first), None]:
            file.mux(stream.encode(frame))
    return path


def read_video(path):
    notes = []
    pictures = list(read_pictures(path, notes.append)[1])
    return [each.time_s for each in pictures], grey_levels(pictures), " ".join(notes)


@pytest.mark.parametrize("suffix", [".mp4", ".mkv", ".avi", ".ts", ".h264"])
def test_a_whole_video_comes_in_order_on_time_and_with_no_note(tmp_path, suffix):
    times_s, levels, said = read_video(write_video(tmp_path / f"a{suffix}"))
    assert (times_s, levels, said) == (pytest.approx(np.arange(20) / 5), list(range(20)), "")


def test_a_video_whose_tags_are_not_utf8_is_read(tmp_path):
    path = write_video(tmp_path / "a.mp4")
    assert b"Lavf" in path.read_bytes()
    path.write_bytes(path.read_bytes().replace(b"Lavf", b"L\xe9vf"))
    assert read_video(path)[1] == list(range(20))


@pytest.mark.parametrize("first", [0, 5000])
def test_a_video_whose_stamps_restart_keeps_its_order_and_pace(tmp_path, first):
    halves = write_video(tmp_path / "a.ts", 10, first), write_video(tmp_path / "b.ts", 10)
    (tmp_path / "c.ts").write_bytes(b"".join(half.read_bytes() for half in halves))
    times_s, levels, said = read_video(tmp_path / "c.ts")
    assert (times_s, levels) == (pytest.approx(np.arange(20) / 5), 2 * list(range(10)))
    assert "restarts" in said


@pytest.mark.parametrize("suffix", [".mp4", ".mkv", ".avi"])
def test_a_video_that_is_cut_short_gives_its_start_and_a_note(tmp_path, suffix):
    path = write_video(
        tmp_path / f"a{suffix}", 200, **{"movflags": "faststart"} if suffix == ".mp4" else {}
    )
    path.write_bytes(path.read_bytes()[: round(0.7 * path.stat().st_size)])
    _, levels, said = read_video(path)
    assert levels[:10] == list(range(10))
    assert "cut short" in said


def test_a_video_is_read_on_past_damage(tmp_path):
    path = write_video(tmp_path / "a.mp4", 100)
    with av.open(str(path)) as file:
        start = [packet.pos for packet in file.demux()][30]
    whole = path.read_bytes()
    path.write_bytes(whole[:start] + b"\xff" * 8 + whole[start + 8 :])
    times_s, _, said = read_video(path)
    assert (times_s[-1], "damaged" in said) == (pytest.approx(19.8), True)


@pytest.mark.skipif(not hasattr(av.VideoStream, "set_display_rotation"), reason="an older PyAV")
def test_a_phones_video_is_turned_as_a_player_turns_it(tmp_path):
    picture = next(read_pictures(write_video(tmp_path / "a.mp4", 2, rotation_deg=90))[1])
    assert picture.pixels.shape == (64, 48, 3)
    assert picture.pixels[-4, 4, 0] > 200, "the white corner, turned anticlockwise"
