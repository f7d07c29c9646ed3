"""The default run, report included, beside stock PPO. One process runs at a time, from cold."""

import tempfile
from pathlib import Path
from statistics import median

import gymnasium

from benchmarks.measuring import POT, command, from_cold, show, spread
from scc_agents import evaluate, load

SEEDS = range(5)
STOCK = """
import sys, gymnasium, stable_baselines3
env = gymnasium.make("scc_env:ShipCaptainCrew-v0")
model = stable_baselines3.PPO("MlpPolicy", env, seed=int(sys.argv[1]), device="cpu")
model.learn(100_000).save(sys.argv[2])
"""


def regret_in_pp(model: Path) -> float:
    return 100 * evaluate(load(model), gymnasium.make(POT)).regret


def main() -> None:
    results = []
    for seed in map(str, SEEDS):
        with tempfile.TemporaryDirectory() as scratch:
            ours, stock = Path(scratch, "ours"), Path(scratch, "stock.zip")
            own_time = command("scc-train", "--seed", seed, "--out", ours).seconds
            stock_time = from_cold("-c", STOCK, seed, stock).seconds
            results.append((regret_in_pp(ours), own_time, regret_in_pp(stock), stock_time))
        figures = "{:.4f} pp in {:.0f} s, stock {:.4f} pp in {:.0f} s".format(*results[-1])
        show(f"seed {seed}", figures)
    regrets, times, stock_regrets, stock_times = zip(*results, strict=True)
    show("stock PPO", f"{spread(stock_regrets, '.4f')} pp in {spread(stock_times, '.0f')} s")
    show(
        "scc-train",
        f"{spread(regrets, '.4f')} pp in {spread(times, '.0f')} s",
        "median 0.01 pp, worst 0.02 pp, in less time",
        median(regrets) <= 0.01 and max(regrets) <= 0.02 and median(times) < median(stock_times),
    )


if __name__ == "__main__":
    main()
