"""What `checkup` says of learners with planted faults, and of right ones all through their runs.

Its thresholds were set on seeds of 100 and above.
"""

import argparse
import copy
import time
from collections import Counter
from collections.abc import Callable, Iterable
from typing import Any

import gymnasium
import numpy as np
import stable_baselines3
import torch
from joblib import Memory
from stable_baselines3.common.callbacks import ConvertCallback

from benchmarks.checkup_learners import CHECKUP, GAMMA, actor_critic, dqn, q_learning
from benchmarks.measuring import is_quick, show, spread
from scc_agents import Checkup, batched, checkup
from scc_env.observations.encodings import Features
from scc_training import make_sb3_vec_env

SEEDS = range(1 if is_quick() else 5)
IN_ANY = (
    *("bootstraps-past-end", "truncation-as-end", "reset-as-next", "done-shifted"),
    *("no-discount", "lost-rewards"),
)
PLANTED = {
    q_learning: (*IN_ANY, "no-bootstrap"),
    dqn: (*IN_ANY, "no-bootstrap", "constant-critic"),
    actor_critic: (*IN_ANY, "constant-critic", "policy-ignores-critic"),
}
NAMELESS = {  # faults that have no verdict of their own
    q_learning: (
        *("gamma twice", "rewards doubled", "rewards negated", "min for max"),
        *("rewards a step late", "actions a step late", "next is the same"),
    ),
    actor_critic: ("entropy sign",),
}
STOCK = {"PPO": (2, 40_000), "A2C": (32, 80_000), "DQN": (4, 100_000)}  # envs and steps
if is_quick():
    PLANTED = {learner: faults[:1] for learner, faults in PLANTED.items()}
    NAMELESS, STOCK = {}, {"A2C": (32, 8_000)}
SPACING = 1.15  # a right learner is checked each time that its steps have grown by this factor

Arguments = dict[str, Any]


def planted_run(learner: Any, fault: str, seed: int) -> list[Arguments]:
    """What it has learned, as arrays by index: from its start to its end, or only at the end."""
    table = gymnasium.make(CHECKUP).get_wrapper_attr("table")
    features = torch.as_tensor(Features(table)(table.index.rows))

    def array(part: Any) -> Any:
        return part(features).detach().numpy() if callable(part) else copy.copy(part)

    kept: list[Arguments] = []
    for lesson in learner(seed, fault):
        if not fault and (not kept or lesson["steps"] > SPACING * kept[-1]["steps"]):
            kept.append({name: array(part) for name, part in lesson.items()})
    return [*kept, {name: array(part) for name, part in lesson.items()}]


def check_arrays(learned: Arguments, **changes: Any) -> Checkup:
    given = learned | changes
    if (logits := given.pop("logits", None)) is not None:
        given["policy"] = batched(logits.__getitem__, "logits")
    return checkup(gymnasium.make(CHECKUP, observation="index"), gamma=GAMMA, **given)


def stock_model(name: str, seed: int) -> Any:
    """With Stable-Baselines3's own settings, but for gamma and a falling rate for A2C."""
    # At its constant rate, A2C's critic wanders so far that it is at times called undertrained.
    rate = {"learning_rate": lambda left: 7e-4 * left} if name == "A2C" else {}
    envs = make_sb3_vec_env(CHECKUP, STOCK[name][0])
    return getattr(stable_baselines3, name)("MlpPolicy", envs, gamma=GAMMA, seed=seed, **rate)


def stock_run(name: str, seed: int) -> tuple[float, list[tuple[int, Any]]]:
    """Its seconds of CPU, and its steps and weights from its start to its end."""
    model, kept = stock_model(name, seed), list[tuple[int, Any]]()

    def keep(*_: Any, always: bool = False) -> bool:
        if always or not kept or model.num_timesteps > SPACING * kept[-1][0]:
            kept.append((model.num_timesteps, copy.deepcopy(model.policy.state_dict())))
        return True

    start = time.process_time()
    model.learn(STOCK[name][1], ConvertCallback(keep))
    keep(always=True)
    return time.process_time() - start, kept


def tally(verdicts: Iterable[str]) -> str:
    return ", ".join(f"{count} {verdict}" for verdict, count in Counter(verdicts).most_common())


def show_accused(name: str, told: list[Checkup], untold: list[Checkup]) -> None:
    accused = [[each.verdict for each in results if each.is_fault] for results in (told, untold)]
    figures = f"{len(accused[0])} of {len(told)}; without steps, {tally(accused[1]) or 0}"
    show(f"{name}: accused on its way", figures)


def measure_planted(run: Callable[..., list[Arguments]]) -> None:
    named = []
    for learner, faults in PLANTED.items():
        name, runs = learner.__name__, [run(learner, "", seed) for seed in SEEDS]
        show(f"{name}: right", tally(check_arrays(each[-1]).verdict for each in runs))
        moments = [learned for each in runs for learned in each]
        untold = [check_arrays(each, steps=None) for each in moments]
        show_accused(name, list(map(check_arrays, moments)), untold)
        for fault in (*faults, *NAMELESS.get(learner, ())):
            verdicts = [check_arrays(run(learner, fault, seed)[-1]).verdict for seed in SEEDS]
            show(f"{name}: {fault}", tally(verdicts))
            named += [verdict == fault for verdict in verdicts if fault in faults]
    show("named rightly", f"{sum(named)} of {len(named)}")


def measure_stock(run: Callable[[str, int], tuple[float, list[tuple[int, Any]]]]) -> None:
    env = gymnasium.make(CHECKUP)
    for name in STOCK:
        model, seconds, told, untold, last = stock_model(name, 0), [], [], [], []
        for taken, moments in (run(name, seed) for seed in SEEDS):
            for model.num_timesteps, weights in moments:
                model.policy.load_state_dict(weights)
                told.append(checkup(env, model))
                untold.append(checkup(env, model, steps=10**9))
            seconds.append(taken)
            last.append(told[-1].verdict)
        figures = f"{tally(last)}, after {spread(seconds, '.0f')} s of CPU"
        show(f"SB3's {name}", figures)
        show_accused(f"SB3's {name}", told, untold)


def measure_time() -> None:
    env = gymnasium.make(CHECKUP, observation="index")
    start = time.process_time()
    checkup(env, q=np.zeros((env.observation_space.n, 2)), gamma=GAMMA)  # type: ignore[attr-defined]
    seconds = time.process_time() - start
    show("the first call of checkup", f"{seconds:.2f} s of CPU")


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.checkup", description=__doc__)
    parser.add_argument("--cache", metavar="FOLDER", help="keep what is learned, to judge it again")
    parser.add_argument("--quick", action="store_true", help="one seed, and a few short runs")
    cache = parser.parse_args().cache
    memory = Memory(None if is_quick() else cache, verbose=0)
    torch.set_num_threads(1)
    measure_time()
    measure_planted(memory.cache(planted_run))
    measure_stock(memory.cache(stock_run))


if __name__ == "__main__":
    main()
