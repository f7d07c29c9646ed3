"""Steps per second under random actions, resets included.

Each env takes turns with its peer, in short bursts, so that both meet the same load on the machine.
"""

import time
import tracemalloc
from collections.abc import Callable
from statistics import median
from typing import Any

import gymnasium
import numpy as np

import scc_env  # noqa: F401 (registers the ids)
from benchmarks.measuring import POT, show, spread

BURSTS = 31
Burst = Callable[[], float]  # plays for a moment, and gives the steps per second


def single(env_id: str, steps: int = 10_000, **settings: Any) -> Burst:
    env = gymnasium.make(env_id, **settings)
    env.reset(seed=0)
    actions = np.random.default_rng(0).integers(2, size=steps).tolist()

    def burst() -> float:
        start = time.perf_counter()
        for action in actions:
            _, _, terminated, truncated, _ = env.step(action)
            if terminated or truncated:
                env.reset()
        return steps / (time.perf_counter() - start)

    return burst


def vector(env_id: str, count: int = 4096, calls: int = 300, **settings: Any) -> Burst:
    """The step after an episode's end only resets it. It takes time, but is not counted."""
    envs = gymnasium.make_vec(env_id, count, "vector_entry_point", **settings)
    envs.reset(seed=0)
    actions = np.random.default_rng(0).integers(2, size=(min(calls, 64), count))
    filler = 0

    def burst() -> float:
        nonlocal filler
        steps, seconds = 0, 0.0
        for call in range(calls):
            start = time.perf_counter()
            _, _, terminated, truncated, _ = envs.step(actions[call % len(actions)])
            seconds += time.perf_counter() - start
            steps += count - filler
            filler = int(np.count_nonzero(terminated | truncated))
        return steps / seconds

    return burst


def compare(work: str, ours: Burst, peer: Burst, peer_name: str, goal: float = 0) -> None:
    ours(), peer()  # the first burst fills caches
    rates = [(ours(), peer()) for _ in range(BURSTS)]
    ratios = [own / other for own, other in rates]
    own, other = map(median, zip(*rates, strict=True))
    figures = f"{own:,.0f}/s, {peer_name} {other:,.0f}/s: {spread(ratios, '.2f')} times"
    show(work, figures, f"{goal:g} times" if goal else "", median(ratios) >= goal)


def scaling(count: int) -> None:
    burst = vector(POT, count, calls=max(2_000_000 // count, 4))
    rate = median(burst() for _ in range(9))
    tracemalloc.start()
    vector(POT, count, calls=2)()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    show(f"{count:,} envs", f"{1e9 / rate:.0f} ns a step, {peak / 1e6:.0f} MB allocated at peak")


def main() -> None:
    blackjack, cartpole = single("Blackjack-v1"), vector("CartPole-v1")
    compare("single env", single(POT), blackjack, "Blackjack", goal=3)
    compare("single env, 10 players", single(POT, players=10), blackjack, "Blackjack")
    compare("4,096 envs", vector(POT), cartpole, "CartPole", goal=1.5)
    compare("4,096 envs, 10 players", vector(POT, players=10), cartpole, "CartPole")
    for count in (10_000, 100_000, 1_000_000):
        scaling(count)


if __name__ == "__main__":
    main()
