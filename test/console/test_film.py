import json
import zlib
from tempfile import TemporaryFile

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from seadet_ros.camera.previews import as_jpeg
from seadet_ros.console.film import Film
from seadet_ros.console.history import Thinned
from seadet_ros.console.scene import CAMERA, SITUATION, Item


def test_a_long_trial_keeps_to_its_size_evenly_and_ends_with_its_last_situation():
    noise = np.random.default_rng(0).integers(0, 255, (48, 64, 3), np.uint8)
    with TemporaryFile() as spool:
        film, jpeg = Film(spool, most_bytes=200_000), as_jpeg(noise, 60)
        for step in range(5 * 3600 + 3):
            film.add(step / 5, Item(SITUATION, "", lambda step=step: step))
            film.add(step / 5, Item(CAMERA, "eye", dict, lambda: jpeg))
        texts, jpegs = film.texts(), list(film.jpegs())
    records = list(map(json.loads, zlib.decompress(texts, -15).splitlines()))
    assert 50_000 < len(texts) + sum(map(len, jpegs)) < 200_000
    assert records[-1] == [3600.4, [SITUATION, "", 18_002]]
    assert [bool(each) for each in jpegs] == [item[0] == CAMERA for _, item in records[:-1]]
    for kind in (SITUATION, CAMERA):
        times_s = [time_s for time_s, item in records[:-1] if item[0] == kind]
        assert (times_s[0], times_s[-1] > 3400, len(times_s) > 30) == (0, True, True)
        assert max(np.diff(times_s)) < 1.5 * np.median(np.diff(times_s))


@given(st.integers(1, 3000))
def test_thinning_keeps_both_ends_evenly_and_no_more_than_asked(count):
    thinned = Thinned(50)
    for number in range(count):
        thinned.add(number)
    items = thinned.items
    assert (items[0], items[-1]) == (0, count - 1)
    assert min(count, 25) <= len(items) <= 51
    assert len(set(np.diff(items[:-1]))) <= 1
