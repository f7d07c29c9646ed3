"""The default run, its report included, beside stock PPO.

One process runs at a time, from cold. `--quick` makes one default run and a tenth of a stock one.
"""

import tempfile
from pathlib import Path
from statistics import median
from typing import NamedTuple

import gymnasium

from benchmarks.measuring import POT, command, from_cold, is_quick, show, spread
from scc_agents import evaluate, load

SEEDS = range(100, 110)  # the defaults were tuned on seeds below 20
STOCK_SEEDS = SEEDS[::4]
STOCK_STEPS = 100_000
STOCK = """
import sys, gymnasium, stable_baselines3
env = gymnasium.make("scc_env:ShipCaptainCrew-v0")
model = stable_baselines3.PPO("MlpPolicy", env, seed=int(sys.argv[1]), device="cpu")
model.learn(int(sys.argv[2])).save(sys.argv[3])
"""


class Result(NamedTuple):
    regret: float  # in pp
    seconds: float

    def __str__(self) -> str:
        return f"{self.regret:.4f} pp in {self.seconds:.0f} s"


def regret_in_pp(model: Path) -> float:
    return 100 * evaluate(load(model), gymnasium.make(POT)).regret


def ours(seed: int) -> Result:
    with tempfile.TemporaryDirectory() as scratch:
        cost = command("scc-train", "--seed", str(seed), "--out", scratch)
        return Result(regret_in_pp(Path(scratch)), cost.seconds)


def stock(steps: int, seed: int) -> Result:
    with tempfile.TemporaryDirectory() as scratch:
        model = Path(scratch, "stock.zip")
        cost = from_cold("-c", STOCK, str(seed), str(steps), model)
        return Result(regret_in_pp(model), cost.seconds)


def figures(results: list[Result]) -> str:
    regrets, seconds = zip(*results, strict=True)
    return f"{spread(regrets, '.4f')} pp in {spread(seconds, '.0f')} s"


def main() -> None:
    if is_quick():
        steps = STOCK_STEPS // 10
        show("scc-train", str(ours(0)))
        show(f"stock PPO, {steps:,} steps", str(stock(steps, 0)))
        return
    peers: list[Result] = []
    own: list[Result] = []
    for seed in SEEDS:  # they take turns, so that a slow spell of the machine meets both
        own.append(ours(seed))
        show(f"scc-train --seed {seed}", str(own[-1]))
        if seed in STOCK_SEEDS:
            peers.append(stock(STOCK_STEPS, seed))
    ratio = median(each.seconds for each in own) / median(each.seconds for each in peers)
    show(f"stock PPO, {STOCK_STEPS:,} steps", figures(peers))
    show("scc-train", f"{figures(own)}, {ratio:.2f} of stock's time")


if __name__ == "__main__":
    main()
