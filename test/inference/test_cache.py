import os
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from making import seascape

from seadet_ros.inference import cache, openvino_cpu, runtimes
from seadet_ros.inference.models import Model

pytestmark = pytest.mark.skipif(not runtimes._ON_X86, reason="OpenVINO runs only on x86")

TILES = np.random.default_rng(0).integers(0, 255, (2, 32, 256), np.uint8)


@pytest.fixture(autouse=True)
def entries(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    return lambda: sorted(tmp_path.glob("seadet_ros/compiled/*"))


def scores():
    return Model("doppler", "radar").run(TILES)


def test_a_second_start_compiles_nothing_and_gives_the_same_scores(monkeypatch):
    first = scores()
    monkeypatch.setattr("openvino.Core.compile_model", None)
    assert np.array_equal(scores(), first)


def test_a_damaged_entry_is_made_again(entries):
    first, (entry,) = scores(), entries()
    whole = entry.read_bytes()
    for damaged in (b"", whole[:1000], whole[:100_000] + bytes(5000) + whole[105_000:]):
        entry.write_bytes(damaged)
        assert np.array_equal(scores(), first)
        assert cache.read_entry(entry.name)


def test_a_model_runs_where_no_cache_can_be_written(tmp_path):
    (tmp_path / "seadet_ros").touch()
    assert np.isfinite(scores()).all()


def test_the_entries_that_were_used_longest_ago_make_room(entries, monkeypatch):
    monkeypatch.setattr(cache, "_MOST_BYTES", 250)
    for key in "ab":
        cache.write_entry(key, bytes(100))
    for time_s, entry in enumerate(entries()):
        os.utime(entry, (time_s, time_s))
    assert cache.read_entry("a") == bytes(100)
    cache.write_entry("c", bytes(100))
    assert [entry.name for entry in entries()] == ["a", "c"]


def test_two_callers_get_the_same_output_while_copies_are_compiled(entries, monkeypatch):
    monkeypatch.setattr(openvino_cpu, "_CHANGES_BEFORE_COPY", 2)
    monkeypatch.setattr(openvino_cpu, "_MOST_COPIES", 1)
    model = Model("mobilenet", "camera", 1)
    model.callers, pictures = 2, [seascape(width, 64)[0][None] for width in (64, 96, 128)]
    first, graph = list(map(model.run, pictures)), model.runtime.run.__self__
    with ThreadPoolExecutor(2) as callers:
        outputs = list(callers.map(model.run, 10 * pictures))
    graph._compiler.shutdown()
    assert len(graph._copies) == 1
    for ours, theirs in zip([*outputs, *map(model.run, pictures)], 11 * first, strict=True):
        assert ours == pytest.approx(theirs, abs=1e-3)
