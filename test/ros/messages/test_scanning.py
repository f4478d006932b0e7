import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from seadet_ros.errors import InputError
from seadet_ros.radar.scanning.sweep import Sector
from seadet_ros.ros.messages.cdr import deserialise, serialise, typestore
from seadet_ros.ros.messages.scanning import read_sector, write_sector

KIND = "marine_sensor_msgs/msg/RadarSector"


def message(frame="radar", spokes=3, cells=9, **changes):
    echoes = np.arange(spokes * cells, dtype=np.float32).reshape(spokes, cells)
    (fields,) = write_sector(Sector(1_700_000_000_000_000_005, frame, 0.5, -0.25, 2, 900, echoes))
    return serialise(KIND, fields | changes), echoes


@given(st.text("aé_", max_size=9), st.integers(1, 5), st.integers(8, 20), st.booleans())
def test_a_sector_is_read_in_either_byte_order(frame, spokes, cells, little_endian):
    data, echoes = message(f"/{frame}", spokes, cells, scan_time={"sec": 2, "nanosec": 7})
    data = typestore().serialize_cdr(deserialise(KIND, data), KIND, little_endian=little_endian)
    (sector,) = read_sector(bytes(data))
    assert list(vars(sector).values())[:6] == [1_700_000_000_000_000_005, frame, 0.5, -0.25, 2, 900]
    assert sector.echoes.tolist() == echoes.tolist()


@pytest.mark.parametrize("lengths", [(), (9, 8), (9, 8, 10)])
def test_a_sector_needs_spokes_of_one_length(lengths):
    data, _ = message(intensities=[{"echoes": np.ones(length)} for length in lengths])
    with pytest.raises(InputError, match="no spokes, or spokes of unequal length"):
        read_sector(data)


def test_a_sector_that_is_cut_anywhere_is_refused():
    data, _ = message()
    for length in range(len(data)):
        with pytest.raises(InputError):
            read_sector(data[:length])
