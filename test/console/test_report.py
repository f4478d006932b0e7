import os
import re
import shutil
import subprocess

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from making import SECOND, START, seascape
from seadet_ros.report.history import Thinned

from seadet_ros.camera.boxes import Box, Image
from seadet_ros.navigation.own_ship import OwnShipSettings
from seadet_ros.navigation.transforms import Pose, Transform
from seadet_ros.tracking.reports import TrackBoxes, TrackReport, Tracks
from seadet_ros.trials.results import open_results

NAME = "<b id=theirs>skiff"


@pytest.fixture
def report(tmp_path):
    """One named track, whose picture is pure green."""
    pixels, corners = seascape()
    pixels[:] = (0, 255, 0)
    with open_results(tmp_path, START, OwnShipSettings(), lambda _: None) as results:
        results.add(Transform(0, "odom", "base_link", Pose(), static=True), START)
        for step in range(20):
            now_ns = START + step * SECOND
            track = TrackReport(
                7, NAME, 1, np.array([300.0, 5 * step, 0]), np.zeros(2), np.eye(4), 1
            )
            results.add(Tracks(now_ns, "odom", [track]), now_ns)
        results.add(Image(now_ns, "eye", pixels), now_ns)
        results.add(TrackBoxes(now_ns, "eye", [Box(NAME, 0.9, tuple(corners), 7)]), now_ns)
        results.write_reports(tmp_path)
    return tmp_path / "report.html"


def test_the_page_needs_no_other_file_and_a_class_name_stays_text(report):
    page = report.read_text()
    assert all(source.startswith("data:") for source in re.findall(r'(?:src|href)="([^"]*)', page))
    assert NAME not in page
    assert "&lt;b id=theirs&gt;skiff" in page


@pytest.mark.skipif(not shutil.which("chromium"), reason="Chromium is not installed")
def test_a_browser_shows_the_tracks_picture_and_its_path(report, tmp_path):
    quiet = ("gpu", "quic", "background-networking", "component-update", "sync")
    command = ["chromium", "--headless", "--no-first-run", *(f"--disable-{each}" for each in quiet)]
    command += ["--no-sandbox"] * (os.geteuid() == 0) + [f"--user-data-dir={tmp_path}/profile"]
    command += ["--window-size=1200,1400", f"--screenshot={tmp_path}/page.png", report.as_uri()]
    subprocess.run(command, check=True, capture_output=True, timeout=120)
    shot = cv2.imread(str(tmp_path / "page.png")).astype(int)
    assert (np.abs(shot - (0, 255, 0)).max(axis=2) < 9).sum() > 20_000
    assert (np.abs(shot[200:800, :600] - (0xAB, 0x7F, 0x0B)).max(axis=2) < 9).sum() > 40


@given(st.integers(1, 3000))
def test_thinning_keeps_both_ends_evenly_and_no_more_than_asked(count):
    thinned = Thinned(50)
    for number in range(count):
        thinned.add(number)
    items = thinned.items
    assert (items[0], items[-1]) == (0, count - 1)
    assert min(count, 25) <= len(items) <= 51
    assert len(set(np.diff(items[:-1]))) <= 1
