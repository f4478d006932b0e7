"""`python docs/record_demo.py URL`: films the console of a running simulation, for the README."""

import shutil
import sys
from io import BytesIO
from pathlib import Path

from PIL import Image
from playwright.sync_api import sync_playwright

FRAMES, EVERY_MS, SHOWN_MS = 36, 1500, 350
VIEWPORT, SIZE_PX = {"width": 1200, "height": 720}, (900, 540)


def film(url):
    with sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport=VIEWPORT)
        page.goto(url)
        page.locator("#track-list li").nth(3).wait_for(timeout=90_000)
        page.get_by_label("Shorter range").click()
        for _ in range(FRAMES):
            page.wait_for_timeout(EVERY_MS)
            yield Image.open(BytesIO(page.screenshot())).convert("RGB").resize(SIZE_PX)


if __name__ == "__main__":
    frames = list(film(sys.argv[1]))
    # One palette for all frames lets each store only what has changed.
    sample = Image.new("RGB", (SIZE_PX[0], 4 * SIZE_PX[1]))
    for row, frame in enumerate(frames[FRAMES // 4 - 1 :: FRAMES // 4]):
        sample.paste(frame, (0, row * SIZE_PX[1]))
    palette = sample.quantize(255, Image.Quantize.MAXCOVERAGE, kmeans=2)
    first, *rest = (each.quantize(palette=palette, dither=Image.Dither.NONE) for each in frames)
    path = Path(__file__).with_name("console.gif")
    first.save(path, save_all=True, append_images=rest, duration=SHOWN_MS, loop=0)
