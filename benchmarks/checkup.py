"""What `checkup` says of learners with planted faults, and of right ones all through their runs.

Each run draws its settings from its seed. The thresholds were set on seeds below 2,000, and
of 100,000 and above.
"""

import argparse
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from itertools import count
from typing import Any

import gymnasium
import stable_baselines3
import torch
from joblib import Memory
from stable_baselines3.common.callbacks import ConvertCallback

from benchmarks.measuring import is_quick, show
from scc_agents import Checkup, batched, checkup, values
from scc_training import make_sb3_vec_env
from tests.agents.checking.planted.approximators import CHECKUP
from tests.agents.checking.planted.learners import GAMMA
from tests.agents.checking.planted.plans import HARMLESS, NAMED, NAMELESS, NAMES, RIGHT, train

ENV = gymnasium.make(CHECKUP, observation="index")
GROUPS = {"with a name": (NAMED, 5), "with no name": (NAMELESS, 3), "harmless": (HARMLESS, 1)}
USUAL, CARELESS = 2, 4  # runs of each right learner
STOCK = {"PPO": (2, 40_000), "A2C": (32, 80_000), "DQN": (4, 100_000)}  # envs and steps
SPACING = 1.6  # a right learner is checked at steps that are this factor apart

Run = list[dict[str, Any]]  # at each checkpoint, `checkup`'s arguments as arrays by index
Trainer = Callable[..., Run]


def own_run(learner: str, bugs: str, seed: int, careless: bool = False) -> Run:
    return list(train(learner, bugs.split("+"), seed, careless))


def stock_run(name: str, seed: int) -> Run:
    """With Stable-Baselines3's own settings, but for gamma."""
    n_envs, steps = STOCK[name]
    envs = make_sb3_vec_env(CHECKUP, n_envs, observation="index")
    model = getattr(stable_baselines3, name)("MlpPolicy", envs, gamma=GAMMA, seed=seed)
    every, run = torch.as_tensor(values("optimal", ENV).observations), Run()

    @torch.no_grad()
    def keep(*_: Any) -> bool:
        if model.num_timesteps >= 2000 * (len(run) + 1):
            if name == "DQN":
                learned = {"q": model.q_net(every).numpy()}
            else:
                probs = model.policy.get_distribution(every).distribution.probs
                learned = {"v": model.policy.predict_values(every).numpy(), "probs": probs.numpy()}
            run.append({**learned, "steps": model.num_timesteps})
        return True

    model.learn(steps, ConvertCallback(keep))
    return run


def check(run: Run, earlier: bool = False, steps: bool = True) -> Checkup:
    """Of the run's last checkpoint, with or without the values from half way and the steps."""
    given, half_way = dict(run[-1]), run[(len(run) - 1) // 2]
    if "probs" in given:
        given["policy"] = batched(given.pop("probs").__getitem__, "probs")
    if earlier and len(run) > 1:
        given["earlier"] = half_way.get("q", half_way.get("v"))
    if not steps:
        del given["steps"]
    return checkup(ENV, gamma=GAMMA, **given)


def beginnings(run: Run) -> Iterator[Run]:
    length = len(run)
    while length:
        yield run[:length]
        length = int(length / SPACING)


def tally(results: Iterable[Checkup]) -> str:
    counts = Counter("+".join(each.faults) or each.verdict for each in results)
    return ", ".join(f"{times} {verdict}" for verdict, times in counts.most_common()) or "none"


def measure_planted(own: Trainer, seeds: Iterator[int]) -> None:
    for group, (plans, repeats) in GROUPS.items():
        totals = Counter[str]()
        for turn, (bugs, learners) in enumerate(list(plans.items())[: 1 if is_quick() else None]):
            runs = [
                own(learners[(turn + i) % len(learners)], bugs, next(seeds)) for i in range(repeats)
            ]
            truth = {NAMES.get(bug, bug) for bug in bugs.split("+")}
            results = [check(run) for run in runs]
            show(f"{bugs} ", tally(results))
            for run, result in zip(runs, results, strict=True):
                found = set(result.faults)
                totals.update(
                    {
                        "runs": 1,
                        "named": found == truth,
                        "partly named": set() < found < truth,
                        "misnamed": not found <= truth,
                        "flagged": result.is_fault,
                        "flagged with earlier=": result.is_fault or check(run, True).is_fault,
                    }
                )
        show(f"FAULTS {group}", ", ".join(f"{times:d} {what}" for what, times in totals.items()))


def measure_right(name: str, runs: list[Run]) -> None:
    parts = [part for run in runs for part in beginnings(run)]
    told = [check(part, earlier=True) for part in parts]
    untold = [check(part, steps=False) for part in parts]
    show(f"RIGHT {name}", f"at the end: {tally(check(run, earlier=True) for run in runs)}")
    for what, results in ("with steps= and earlier=", told), ("with neither", untold):
        accused = tally(each for each in results if each.is_fault)
        show(f"  {what}", f"accused in {len(results)} checks: {accused}")


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.checkup", description=__doc__)
    parser.add_argument("--cache", metavar="FOLDER", help="keep what is learned, to judge it again")
    parser.add_argument("--quick", action="store_true", help="a few runs of each kind")
    memory = Memory(parser.parse_args().cache, verbose=0)
    own, stock, seeds = memory.cache(own_run), memory.cache(stock_run), count(2000)
    torch.set_num_threads(1)
    measure_planted(own, seeds)
    learners, names = (RIGHT[:1], ["A2C"]) if is_quick() else (RIGHT, list(STOCK))
    for name, repeats, careless in ("usual settings", USUAL, False), ("careless", CARELESS, True):
        measure_right(name, [own(each, "", next(seeds), careless) for each in learners * repeats])
    measure_right("Stable-Baselines3", [stock(name, next(seeds)) for name in names])


if __name__ == "__main__":
    main()
