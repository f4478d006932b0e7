"""The console on the soak's busy water, with a real photo swaying in the camera; and a long report.

The sensors' readings are simulated beforehand. Publishing them, and the viewers, share the cores with
the nodes.
"""

import asyncio
import shutil
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle, takewhile
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks import soak
from benchmarks.camera_speed import FULL_HD, photos_of, swaying
from benchmarks.common import Timing
from benchmarks.live import live
from benchmarks.viewer import Viewer
from seadet_ros.camera.boxes import Image
from seadet_ros.navigation.own_ship import OwnShipSettings
from seadet_ros.navigation.transforms import SECOND_NS
from seadet_ros.recordings.mounting import CAMERA_FRAME, EPOCH_NS
from seadet_ros.settings.parameters import Parameters
from seadet_ros.sim.scenario import Scenario
from seadet_ros.sim.truth import TrueTargets
from seadet_ros.sim.world import World
from seadet_ros.trials.offline import Pipeline
from seadet_ros.trials.results import open_results

NODES, PORT = ("scan_detector", "camera_detector", "cueing"), 18_780
SETTLING_S, CASE_S, LOOP_S = 15, 8, 10
CASES = {
    "no viewer": [],
    "one viewer": [float("inf")],
    "ten viewers": [float("inf")] * 10,
    "one viewer at 1 Mbit/s": [1e6],
}
SCRUB = """async () => {
  const slider = document.querySelector("input[type=range]"), began = performance.now();
  for (let step = 0; step < 100; step++) {
    slider.value = +slider.min + ((step * 37) % 100) * (slider.max - slider.min) / 100;
    slider.dispatchEvent(new Event("input"));
    await new Promise(requestAnimationFrame);
  }
  return (performance.now() - began) / 100;
}"""


def busy_water():
    """Each step's time and readings, and the topics that they come on."""
    duration_s = SETTLING_S + (CASE_S + 2) * len(CASES)
    values = soak.scenario(1) | {"duration_s": duration_s, "pod": {"frames_per_s": 0}}
    world = World(Scenario.from_mapping(values), soak.SEED)
    frames = cycle(swaying(*photos_of("robotx_lake"), FULL_HD))
    return world.topics, [
        (
            now_ns,
            [each for each in readings if not isinstance(each, TrueTargets)]
            + [Image(now_ns, CAMERA_FRAME, next(frames))],
        )
        for now_ns, readings in world
    ]


def watched(bench, began, name, links):
    async def watch():
        address = f"http://127.0.0.1:{PORT}/"
        await asyncio.gather(asyncio.sleep(CASE_S), *(v.watch(address, CASE_S) for v in viewers))

    viewers, before_s = [Viewer(link) for link in links], bench.cpu_s()
    asyncio.run(watch())
    *others, console = (bench.cpu_s() - before_s) / CASE_S
    text = f"The console with {name}: {console:.1%} of a core, and the other nodes {sum(others):.2f} cores"
    for kind in ("camera", "situation") if viewers else ():
        heard_at, stamps_s = np.transpose(viewers[-1].arrivals[kind])
        ages_ms = 1e3 * (heard_at - began - (stamps_s - EPOCH_NS / SECOND_NS))
        text += (
            f"; {kind} {1 / np.diff(heard_at).mean():.1f} a second, {np.median(ages_ms):.0f} ms old "
            f"({np.percentile(ages_ms, 95):.0f} at p95)"
        )
    return f"{text}."


def on_the_boat(topics, steps):
    def cases(began):
        time.sleep(SETTLING_S)
        return [watched(bench, began, *case) for case in CASES.items()]

    settings = {"radar": "scan", "use_sim_time": True, "console": True, "console_port": PORT}
    with live(*NODES, **settings) as bench, ThreadPoolExecutor(1) as thread:
        bench.node.advertise("/clock", *topics)
        bench.wait_until_up()
        remarks = thread.submit(cases, time.monotonic())
        timed = ((now_ns, reading) for now_ns, readings in steps for reading in readings)
        bench.play(takewhile(lambda _: not remarks.done(), timed))
        yield from remarks.result()
        facts = bench.facts["camera_detector"]
        yield (
            f"Those nodes, with {bench.facts['cueing']['tracks']} tracks and "
            f"{bench.facts['cueing']['distant AIS tracks']} distant vessels, served "
            f"{facts['camera/image_raw received']} frames and dropped {facts['camera/image_raw dropped']}, "
            f"in {sum(bench.peaks_mb())} MB at most ({' + '.join(map(str, bench.peaks_mb()))})."
        )


def in_a_browser(page_path):
    """The seconds to open it, and the milliseconds to show each of a hundred scattered moments."""
    from playwright.sync_api import sync_playwright

    with sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=shutil.which("chromium"))
        page, began = browser.new_page(viewport={"width": 1366, "height": 768}), time.monotonic()
        page.goto(page_path.as_uri())
        page.locator("#elapsed", has_text="/").wait_for()
        return time.monotonic() - began, page.evaluate(SCRUB)


def reports(topics, steps):
    """The same few seconds of outputs, again and again."""
    from_ns = EPOCH_NS + SETTLING_S * SECOND_NS
    shown = takewhile(lambda step: step[0] < from_ns + LOOP_S * SECOND_NS, steps)
    outputs = [
        ((now_ns - from_ns) / SECOND_NS, value)
        for now_ns, value, _ in Pipeline(Parameters(), topics).run(shown)
        if now_ns >= from_ns
    ]
    for minutes in (6, 60):
        with TemporaryDirectory() as scratch:
            folder, began = Path(scratch), time.perf_counter()
            with open_results(folder, EPOCH_NS, OwnShipSettings(), print) as results:
                for start_s in range(0, 60 * minutes, LOOP_S):
                    for time_s, value in outputs:
                        results.elapsed_s = start_s + time_s
                        results.show(value)
                results.write_reports(folder)
            ms = 1e3 * (time.perf_counter() - began) / (60 * minutes)
            yield Timing("Report, a second", "Python", f"{minutes} minutes", ms)
            page = folder / "report.html"
            text = f"A report of {minutes} minutes takes {page.stat().st_size / 1e6:.1f} MB."
            if shutil.which("chromium"):
                open_s, scrub_ms = in_a_browser(page)
                text += f" It opens in {open_s:.1f} s, and follows the slider in {scrub_ms:.0f} ms."
            yield text


def measure():
    topics, steps = busy_water()
    yield from on_the_boat(topics, steps)
    yield from reports(topics, steps)
