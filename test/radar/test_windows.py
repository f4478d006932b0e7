from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from making import START, block

from seadet_ros.radar.coherent.windows import Windows


def counting(first, pulses, cells=2):
    """Each sample is its pulse's number."""
    return block(np.repeat(np.arange(first, first + pulses)[:, None], cells, axis=1), first / 1000)


def turned(pulses, bearing_rad):
    return replace(pulses, beam=replace(pulses.beam, bearing_rad=bearing_rad))


@given(
    st.lists(st.integers(1, 60), min_size=1, max_size=20), st.integers(1, 40), st.integers(1, 70)
)
def test_windows_do_not_depend_on_how_the_pulses_come(sizes, length, hop):
    windows, cut = Windows(), []
    for first, size in zip(np.cumsum([0, *sizes]), sizes, strict=False):
        cut += windows.add(counting(int(first), size), 0, length, hop)
    starts = range(0, sum(sizes) - length + 1, hop)
    assert [beam.stamp_ns for beam, _ in cut] == [START + start * 10**6 for start in starts]
    assert [window[1].real.tolist() for _, window in cut] == [
        list(range(s, s + length)) for s in starts
    ]


@pytest.mark.parametrize(
    "second",
    [
        counting(11, 15),
        counting(0, 15),
        counting(10, 15, cells=3),
        turned(counting(10, 15), 0.02),
        block(counting(10, 15).iq, 0.01, prf_hz=2000),
    ],
    ids=["lost pulse", "time goes back", "other cells", "beam moves", "other rate"],
)
def test_no_window_spans_a_break(second):
    windows = Windows()
    assert not list(windows.add(counting(0, 10), 0, 15, 1))
    ((beam, window),) = windows.add(second, 0, 15, 1)
    assert beam == second.beam
    assert np.array_equal(window, second.iq.T)


def test_a_beam_that_cancels_the_boats_yaw_has_not_moved():
    windows = Windows()
    assert not list(windows.add(counting(0, 10), 1.0, 20, 20))
    assert len(list(windows.add(turned(counting(10, 10), -0.3), 1.3, 20, 20))) == 1


def test_stamps_may_jitter_as_far_as_they_are_allowed():
    windows = Windows(jitter_s=0.003)
    assert not list(windows.add(counting(0, 10), 0, 20, 20))
    assert len(list(windows.add(counting(12, 10), 0, 20, 20))) == 1
    assert windows.gaps == 0
