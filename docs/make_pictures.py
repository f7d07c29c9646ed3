"""Draw the README's pictures into docs/images/. The chart needs a run folder:

scc-train --seeds 5 --out logs/readme
python docs/make_pictures.py logs/readme
"""

import argparse
from pathlib import Path

import numpy as np
from PIL import Image

from scc_agents.play.game import Game, Kind
from scc_agents.play.setup import Player, Setup
from scc_env import bots
from scc_env.dice import Dice
from scc_env.game.money import House
from scc_env.game.rules import Pot
from scc_env.render.picture import as_picture
from scc_env.render.scene import make_scene
from scc_env.table import pot_table
from scc_training.report.build import build_report
from scc_training.report.charts import image_bytes, line_chart
from scc_training.report.document import learning_charts
from scc_training.report.entrants import enter

IMAGES = Path(__file__).parent / "images"
STYLES = ("bar", "steady", "bold", "sharp")
SEED = 3
FRAME_MS, LAST_FRAME_MS = 900, 3000


def draw_game(path: Path) -> None:
    """One round among four bots, throw by throw, as `rgb_array` draws it."""
    players = tuple(Player(name, policy=bots.get(name)) for name in STYLES)
    dice = Dice(np.random.default_rng(SEED), sort=False)
    game = Game(Setup(players, House(ties="split"), pots=1), dice)
    frames = []
    for moment in game.play():
        if game.active is None:
            continue
        pot = Pot(game.round.order, "split")
        if moment.kind is Kind.PAUSE:  # the pot has been paid
            pot = pot.after_round(game.round.scores)
        scene = make_scene(STYLES, pot, game.round, [], game.active, game.turn, game.faces)
        frames.append(as_picture(scene))
    first, *rest = (Image.fromarray(frame).quantize(64) for frame in frames)
    durations = [FRAME_MS] * len(rest) + [LAST_FRAME_MS]
    first.save(path, save_all=True, append_images=rest, duration=durations, loop=0)


def draw_learning(run: str, path: Path) -> None:
    """The chart that stands under "Learning" in the run's own report."""
    table = pot_table()
    charts = learning_charts(build_report(enter([run], table), table, command="", seed=0))
    if not charts:
        raise SystemExit(f"{run} is not a run folder of scc-train")
    path.write_bytes(image_bytes(line_chart(charts[0]), "png"))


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
