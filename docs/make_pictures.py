"""Draw the manual's pictures into docs/images/. The chart needs a run folder:

scc-train --seeds 10 --seed 100 --out logs/readme
python docs/make_pictures.py logs/readme
"""

import argparse
import io
import shutil
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from PIL import Image
from playwright.sync_api import Page, sync_playwright

from scc_env import bots
from scc_env.engine.computer import Computer
from scc_env.engine.dealer import Dealer, Seated
from scc_env.engine.dice import Dice
from scc_env.engine.table_setup import make_table
from scc_env.engine.transition_cache import stage_of
from scc_env.render.picture import as_picture
from scc_env.render.scene import make_scene
from scc_env.variants.pot import POT

IMAGES = Path(__file__).parent / "images"
STYLES = ("bar", "steady", "bold", "sharp")
SEED = 3
FRAME_MS, LAST_FRAME_MS = 900, 3000
PHONE_WIDTH, PHONE_HEIGHT, PHONE_SCALE, PHONE_GAP = 360, 640, 1.25, 20
LOADED_DICE = """const faces = [6, 2, 5, 3, 1, 4, 5, 3, 4];
crypto.getRandomValues = () => [((faces.shift() ?? 1) - 0.5) / 6 * 2 ** 32];"""


def draw_game(path: Path) -> None:
    """One round among four bots, throw by throw, as `rgb_array` draws it."""
    table = make_table(POT, ties="split")
    players = [Seated(Computer(bots.get(name), table.layout)) for name in STYLES]
    dice = Dice(np.random.default_rng(SEED), sort=False)
    dealer, frames = Dealer(stage_of(table.game(seat=0)), players, dice), []
    while (player := dealer.stage.player) is not None:
        dealer.play_on(once=True)
        if not dealer.view(player)[2].dice_in_hand:
            frames.append(as_picture(make_scene(POT, STYLES, dealer, player)))
    first, *rest = (Image.fromarray(frame).quantize(64) for frame in frames)
    durations = [FRAME_MS] * len(rest) + [LAST_FRAME_MS]
    first.save(path, save_all=True, append_images=rest, duration=durations, loop=0)


def phone_screens(page: Page) -> Iterator[bytes]:
    """A choice with the coach's figures, and then the other three tabs."""
    page.click("#start")
    for _ in range(2):
        page.click("#play-buttons [data-key=Z][aria-disabled=false]")
    page.click("#coach")
    page.wait_for_selector("#play-buttons [aria-disabled=false]")
    yield page.screenshot()
    page.click("[href='#advice']")
    page.click("#advice-size summary")
    for name, value in ("cargo", 9), ("point", 7), ("leaders", 1), ("after", 2):
        page.check(f"[name={name}][value='{value}']")
    yield page.screenshot()
    page.emulate_media(color_scheme="dark")
    page.click("[href='#drill']")
    page.click("#drill-buttons [data-key=Z]")
    page.wait_for_selector("#drill-buttons [aria-disabled=false]")
    yield page.screenshot()
    page.click("[href='#card']")
    yield page.screenshot()


def draw_phone(path: Path) -> None:
    """Screens of play.html, side by side."""
    with sync_playwright() as driver:
        page = driver.chromium.launch(executable_path=shutil.which("chromium")).new_page(
            viewport={"width": PHONE_WIDTH, "height": PHONE_HEIGHT},
            device_scale_factor=PHONE_SCALE,
            is_mobile=True,
            has_touch=True,
            reduced_motion="reduce",
        )
        page.add_init_script(LOADED_DICE)
        page.goto(IMAGES.with_name("play.html").resolve().as_uri())
        screens = [Image.open(io.BytesIO(png)) for png in phone_screens(page)]
    step = screens[0].width + PHONE_GAP
    picture = Image.new(
        "RGB", (len(screens) * step + PHONE_GAP, screens[0].height + 2 * PHONE_GAP), "#8796a5"
    )
    for place, screen in enumerate(screens):
        picture.paste(screen, (PHONE_GAP + place * step, PHONE_GAP))
    picture.quantize(256, Image.Quantize.MAXCOVERAGE, kmeans=2).save(path, optimize=True)


def draw_learning(run: str, path: Path) -> None:
    """The chart that stands under "Learning" in the run's own report."""
    with sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(device_scale_factor=1.5)
        page.goto(Path(run, "report.html").resolve().as_uri())
        page.locator("figure.lines").first.screenshot(path=path)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("run", nargs="?", help="without it, the chart is left as it is")
    run = parser.parse_args().run
    IMAGES.mkdir(exist_ok=True)
    draw_game(IMAGES / "game.gif")
    draw_phone(IMAGES / "phone.png")
    if run:
        draw_learning(run, IMAGES / "learning.png")


if __name__ == "__main__":
    main()
