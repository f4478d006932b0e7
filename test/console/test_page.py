"""The page in a real browser: as a report, against a server, and against the running nodes."""

import json
import re
import shutil
import subprocess
import sys
from contextlib import contextmanager
from importlib.util import find_spec

import cv2
import numpy as np
import pytest
from making import SECOND, START, rows

from seadet_ros.camera.boxes import Box, Boxes, Image, intersections
from seadet_ros.camera.lens import PictureSize
from seadet_ros.camera.previews import Portrait, Preview, as_jpeg
from seadet_ros.cueing.situation import Situation
from seadet_ros.navigation.own_ship import OwnShipSettings
from seadet_ros.recordings.storage import open_storage
from seadet_ros.trials.results import open_results

playwright = pytest.importorskip("playwright.sync_api")
expect = playwright.expect
expect.set_options(timeout=60_000)
pytestmark = pytest.mark.skipif(not shutil.which("chromium"), reason="Chromium is not installed")

MARKUP = "<img src=x id=theirs>"
MAGENTA, WHITE = (255, 0, 255), (255, 255, 255)


@pytest.fixture(scope="module")
def browser():
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(
            executable_path=shutil.which("chromium"), args=["--disable-gpu"]
        )


@pytest.fixture
def page(browser):
    """It may raise no error, fetch nothing but itself, and take no name for markup."""
    page, errors, fetched = browser.new_page(viewport={"width": 1180, "height": 820}), [], set()
    page.on("pageerror", lambda error: errors.append(error))
    page.on("request", lambda request: fetched.add(request.url))
    yield page
    assert page.locator("[id=theirs i]").count() == 0
    page.close()
    assert (errors, len({url for url in fetched if not url.startswith(("blob:", "data:"))})) == (
        [],
        1,
    )


def shot(stamp_ns, corners=(100, 60, 220, 140)):
    """The messages about one magenta image with one box."""
    image = Image(stamp_ns, "eye", np.full((180, 320, 3), MAGENTA, np.uint8))
    boxes = Boxes(stamp_ns, "eye", [Box(MARKUP, 0.9, corners, 1)])
    return PictureSize(stamp_ns, "eye", 320, 180), boxes, Preview.of(image)


def pixels_of(locator, colour):
    """Where a screenshot has this colour, as x and y in shares of its size."""
    pixels = cv2.imdecode(np.frombuffer(locator.screenshot(), np.uint8), cv2.IMREAD_COLOR)
    return (np.argwhere(np.abs(pixels.astype(int) - colour).max(axis=2) < 30) / pixels.shape[:2])[
        :, ::-1
    ]


def open_report(page, folder, timed_values):
    with open_results(folder, START, OwnShipSettings(), lambda _: None) as results:
        for since_ns, value in timed_values:
            results.add(value, START + since_ns)
        results.write_reports(folder)
    page.goto((folder / "report.html").as_uri())
    expect(page.locator("#elapsed")).to_contain_text("/")


def test_a_report_is_scrubbed_stepped_played_and_jumped_through(page, tmp_path, passage):
    portrait = Portrait(START, 1, as_jpeg(np.full((200, 300, 3), MAGENTA, np.uint8), 80))
    open_report(page, tmp_path, [(0, portrait), *passage])
    tracks, alerts, elapsed = (
        page.locator(name) for name in ("#track-list li", "#alerts li", "#elapsed")
    )
    expect(tracks).to_have_count(2)
    expect(tracks.first).to_contain_text(re.compile(r"^1CPA 190 m\d{3}° 0\.4\d NM · 0\.0 kn"))
    expect(tracks.last).to_contain_text("<IMG SRC=X ID=THEIRS")
    expect(page.locator("#heading")).to_have_text("030°")
    assert len(pixels_of(tracks.first, MAGENTA)) > 2000

    page.locator("input[type=range]").fill("0")
    expect(tracks).to_have_count(0)
    page.click("#forward")
    expect(elapsed).to_have_text("0:01 / 0:30")
    page.select_option("#jump", index=1)
    expect(alerts).to_have_text([re.compile("WARNING: track 1 .* guard zone 2")])
    page.click("#back")
    expect(alerts).to_have_count(0)
    page.select_option("#jump", label=page.locator("#jump option", has_text="IMG").inner_text())
    expect(page.locator("#track-list .chosen")).to_contain_text("MMSI 232000001")
    page.select_option("#pace", "100")
    page.click("#play")
    expect(elapsed).to_have_text("0:30 / 0:30")


def test_the_plan_puts_a_track_on_its_bearing_north_up_or_head_up_and_zooms_and_pans(
    page, tmp_path, passage
):
    def buoy():
        """Its bearing on the screen, and its distance from the middle."""
        x, y = page.evaluate(
            """() => { view.draw(); const { x, y } = view.plan.targets.find(({ track }) => track.id === 1);
            return [x - view.plan.size.width / 2, view.plan.size.height / 2 - y]; }"""
        )
        return np.degrees(np.arctan2(x, y)), np.hypot(x, y)

    open_report(page, tmp_path, passage)
    bearing_deg, distance = buoy()
    assert bearing_deg == pytest.approx(np.degrees(np.arctan2(300 - 75, 900 - 130)), abs=1)
    page.click("#orientation")
    page.click("#zoom-in")
    assert buoy() == pytest.approx((bearing_deg - 30, 2 * distance), abs=0.1)
    page.mouse.move(300, 500)
    page.mouse.down()
    page.mouse.move(300, 700)
    page.mouse.up()
    assert abs(buoy()[0]) > 90
    page.click("#centre")
    assert buoy()[1] == pytest.approx(2 * distance)
    page.click("#night")
    assert len(pixels_of(page.locator("#stage"), (0, 0, 0))) > 400_000


def test_a_camera_only_report_shows_each_picture_with_its_box(page, tmp_path):
    shots = [shot(START + n * SECOND, (40 + 100 * n, 100, 100 + 100 * n, 160)) for n in range(2)]
    open_report(page, tmp_path, [(n * SECOND, value) for n in range(2) for value in shots[n]])
    for n in range(2):
        page.locator("input[type=range]").fill(str(n))
        page.wait_for_function(
            f"() => state.cameras.get('eye')?.facts.boxes[0][0] === {40 + 100 * n}"
        )
        page.evaluate("view.draw()")
        canvas = page.locator("#enlarged canvas")
        (_, top), (_, bottom) = np.percentile(pixels_of(canvas, MAGENTA), [0, 100], axis=0)
        white = pixels_of(canvas, WHITE)
        lowest = white[white[:, 1] > top + 0.8 * (bottom - top)]
        lowest = lowest[lowest[:, 1] < bottom]
        assert (lowest[:, 0].min(), lowest[:, 0].max()) == pytest.approx(
            ((40 + 100 * n) / 320, (100 + 100 * n) / 320), abs=0.02
        )


def test_labels_cover_neither_each_other_nor_a_symbol_however_crowded(page, tmp_path):
    open_report(page, tmp_path, [])
    for count, spread_px in ((5, 600), (60, 300), (400, 600)):
        places = np.random.default_rng(count).uniform(0, spread_px, (count, 2)).tolist()
        symbols = [{"left": x - 9, "top": y - 9, "width": 18, "height": 18} for x, y in places]
        wishes = [
            {"id": n, "x": x, "y": y, "texts": [f"{n} a long name", str(n)]}
            for n, (x, y) in enumerate(places)
        ]
        labels = page.evaluate(
            "(given) => placeLabels(...given, { width: 600, height: 600 }, (text) => 7 * text.length)",
            [wishes, symbols],
        )
        boxes = np.array(
            [
                [b["left"], b["top"], b["left"] + b["width"], b["top"] + b["height"]]
                for b in labels + symbols
            ]
        )
        shared = intersections(boxes[: len(labels), None], boxes[None])
        np.fill_diagonal(shared, 0)
        assert (shared.max(), len(labels) >= min(count, 40)) == (0, True)


@contextmanager
def feeding(page, boat, situation):
    """Yields a wait for a condition, during which the page is kept fresh."""

    def until(condition):
        for _ in range(600):
            boat.show(situation, *shot(situation.found.stamp_ns))
            if condition():
                return
            page.wait_for_timeout(100)
        pytest.fail("timed out")

    with boat.running():
        yield until


def test_the_live_page_says_when_it_is_stale_reconnects_and_obeys_no_other_site(
    page, browser, served, passage
):
    def is_stale():
        return "STALE" in page.text_content("#banner")

    boat, situation = served(), [value for _, value in passage if isinstance(value, Situation)][-1]
    with feeding(page, boat, situation) as until:
        page.goto(boat.server.url)
        until(
            lambda: (
                page.locator("#track-list li").count() == 2
                and page.locator("#cameras canvas").count()
            )
        )
        assert len(pixels_of(page.locator("#cameras canvas"), MAGENTA)) > 40_000
        expect(page.locator("#banner")).to_contain_text("STALE: the tracker is silent")
        expect(page.locator("#take")).to_be_disabled()
    expect(page.locator("#banner")).to_contain_text("STALE: the link to the boat is lost")
    with feeding(page, boat, situation) as until:
        until(lambda: not is_stale())
        with served().running() as other_site:
            other = browser.new_page(bypass_csp=True)
            other.goto(other_site.server.url)
            attempt = """async (url) => [
                await fetch(url).then(() => "read", () => "refused"),
                await new Promise((say) => Object.assign(new WebSocket(url.replace("http", "ws") + "live"),
                    { onopen: () => say("open"), onerror: () => say("refused") })),
            ]"""
            assert other.evaluate(attempt, boat.server.url) == ["refused", "refused"]
            other.close()
    assert boat.asked == []


@pytest.mark.skipif(not find_spec("rclpy"), reason="ROS 2 is not installed")
def test_an_operator_works_the_real_nodes_and_the_recording_can_be_replayed(page, tmp_path, seadet):
    (tmp_path / "sea.yaml").write_text(
        "duration_s: 900\nboat: {speed_kn: 0}\nradar: {kind: scan, cell_m: 5, cells: 200}\n"
        "pod: {width_px: 480, height_px: 270, frames_per_s: 5}\n"
        "targets: [{name: tug, mmsi: 999000001, kind: vessel, size_m: 20, range_m: 300, bearing_deg: 40}]"
    )
    command = [
        sys.executable,
        "-m",
        "seadet_ros",
        "run",
        "--sim",
        tmp_path / "sea.yaml",
        "--console",
        "--record",
    ]
    command += ["-o", out := tmp_path / "out", "--set", "guard_zones=[0, 90, 100, 500]"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as run:
        try:
            page.goto(next(line.split()[-1] for line in run.stdout if "http://" in line))
            expect(page.locator(".badge")).to_have_text("Simulated")
            expect(page.locator("#track-list img")).to_be_visible()
            for button, where, shown in (
                ("#track-list li:has-text('TUG')", "#pod-state", "Pod held on track 1 TUG"),
                ("#take", "#pod-state", "An operator has the pod"),
                ("#take", "#pod-state", "Pod held on track 1 TUG"),
                (".acknowledge", "#alerts .acknowledged", "guard zone 1"),
            ):
                expect(page.locator("body")).not_to_have_class("stale")
                page.click(button)
                expect(page.locator(where)).to_contain_text(shown)
            page.wait_for_function("() => state.video && state.cameras.size")
        finally:
            run.terminate()
        run.communicate(timeout=60)
    assert run.returncode == 0
    with open_storage(out / "outputs") as bag:
        assert bag.types.keys() >= {
            "/tracks",
            "/markers",
            "/tf",
            "/radar/sector",
            "/camera/image_raw/compressed",
        }
        assert not [
            topic
            for topic in bag.types
            if topic.startswith("/pod/") and "joint_states" not in topic
        ]
    assert "would replace" in seadet("replay", out / "outputs", "-o", out, "--replace")[0]
    assert seadet("replay", out / "outputs", "-o", tmp_path / "again")[0] == 0
    last = rows(tmp_path / "again/tracks.csv")[-1]
    assert (last["name"], float(last["range_m"])) == ("TUG", pytest.approx(300, abs=30))
    assert json.loads((tmp_path / "again/summary.json").read_text())["simulated"]
