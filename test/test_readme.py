"""The README's headline figures are what a user gets at the default settings."""

import re

import numpy as np
import pytest
from making import rows


def test_the_radars_pd_is_that_of_the_shipped_threshold(request, tmp_path, seadet, data):
    readme = " ".join((request.config.rootpath / "README.md").read_text().split())
    stated = re.search(r"finds it (\d+)% and (\d+)% of the time", readme).groups()
    for percent, number in zip(stated, ("030", "040"), strict=True):
        (target,) = data.glob(f"ipix/ipix{number}_hh_*_target.npy")
        seadet("radar", "detect", target, "-o", tmp_path / "cells.csv")
        pd = np.mean([int(row["detected"]) for row in rows(tmp_path / "cells.csv")])
        assert 100 * pd == pytest.approx(int(percent), abs=1)
