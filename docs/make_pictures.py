"""Draw the README's pictures into docs/images/. The chart needs a run folder:

scc-train --seeds 5 --out logs/readme
python docs/make_pictures.py logs/readme
"""

import argparse
import shutil
from pathlib import Path

import numpy as np
from PIL import Image
from playwright.sync_api import sync_playwright

from scc_env import bots
from scc_env.engine.computer import Computer
from scc_env.engine.dealer import Dealer, Seated
from scc_env.engine.dice import Dice
from scc_env.engine.seating import make_table
from scc_env.engine.transition_cache import stage_of
from scc_env.render.picture import as_picture
from scc_env.render.scene import make_scene
from scc_env.variants.pot import POT

IMAGES = Path(__file__).parent / "images"
STYLES = ("bar", "steady", "bold", "sharp")
SEED = 3
FRAME_MS, LAST_FRAME_MS = 900, 3000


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
    parser.add_argument("run", nargs="?", help="without it, only the game is drawn")
    run = parser.parse_args().run
    IMAGES.mkdir(exist_ok=True)
    draw_game(IMAGES / "game.gif")
    if run:
        draw_learning(run, IMAGES / "learning.png")


if __name__ == "__main__":
    main()
