import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from making import echoes, write_ipix

from seadet_ros.errors import InputError
from seadet_ros.recordings.capture import POLARISATIONS, Capture
from seadet_ros.recordings.iq import read_recording
from seadet_ros.recordings.radar_labels import read_labelled

IQ = np.round(8 * echoes(0.2, 3))
PAIRS = np.stack([IQ.real, IQ.imag], axis=-1)
CHANNELS = {name: echoes(0.2, 14, seed=seed) for seed, name in enumerate(POLARISATIONS)}


@pytest.mark.parametrize(
    "array",
    [
        IQ,
        IQ.astype("c16"),
        np.asfortranarray(IQ),
        IQ[:, 0],
        PAIRS.astype(">i2"),
        np.asfortranarray(PAIRS),
        PAIRS[:, 0],
    ],
)
def test_every_form_of_npy_gives_the_same_pulses(tmp_path, array):
    np.save(tmp_path / "a.npy", array)
    recording = read_recording(tmp_path / "a.npy", Capture())
    assert np.array_equal(
        np.concatenate([each.iq for each in recording.blocks()]), IQ[:, : recording.cells]
    )


@pytest.mark.parametrize(
    ("dtype", "order", "gain", "offset"), [("b", (0, 1, 2, 3), 8, 136), ("h", (3, 2, 1, 0), 500, 0)]
)
@pytest.mark.parametrize("polarisation", POLARISATIONS)
def test_an_ipix_file_gives_each_polarisation_from_either_site(
    tmp_path, polarisation, dtype, order, gain, offset
):
    recording = read_recording(
        write_ipix(tmp_path / "a.cdf", CHANNELS, order, dtype),
        Capture(prf_hz=5, polarisation=polarisation),
    )
    assert np.abs(recording.iq() - offset * (1 + 1j) - gain * CHANNELS[polarisation]).max() < 0.71
    assert recording.location_deg == pytest.approx((44.62, -63.43))
    beam = next(recording.blocks()).beam
    assert (beam.first_range_m, beam.last_range_m, beam.pulse_interval_s) == (2574, 2769, 0.001)
    assert np.degrees(beam.bearing_rad) == pytest.approx(-128.9)
    assert recording.capture.carrier_hz == pytest.approx(9.39e9)


def test_a_file_sent_in_one_polarisation_has_two_and_known_cells(tmp_path):
    path = write_ipix(tmp_path / "19931110_001635_starea.cdf", CHANNELS, sent="V")
    found = list(read_labelled([tmp_path], Capture(), print, all_polarisations=True))
    assert [(each.name, each.polarisation) for each in found] == [("#40", "vh"), ("#40", "vv")]
    assert np.flatnonzero(found[0].target).tolist() == [6]
    assert np.flatnonzero(~found[0].clutter).tolist() == [4, 5, 6, 7]
    with pytest.raises(InputError, match="sent as V only, so has no hh"):
        read_recording(path, Capture())


@pytest.mark.filterwarnings("ignore")
@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=150)
@given(st.sampled_from([".npy", ".cdf"]), st.integers(0, 700), st.integers(0, 255))
def test_a_damaged_header_is_read_or_refused_but_never_crashes(tmp_path, suffix, position, value):
    path = tmp_path / f"a{suffix}"
    np.save(path, IQ) if suffix == ".npy" else write_ipix(path, CHANNELS)
    data = bytearray(path.read_bytes())
    data[position % (128 if suffix == ".npy" else 700)] = value
    path.write_bytes(data)
    try:
        assert read_recording(path, Capture()).iq().ndim == 2
    except InputError as error:
        assert path.name in str(error)
