"""Which bugs are planted in which learners, and the learners' settings, drawn from a seed."""

from dataclasses import replace
from typing import Any

import numpy as np

from tests.agents.checking.planted.learners import (
    Bugs,
    Checkpoints,
    Config,
    actor_critic,
    q_learner,
)

ONE_STEP = ("q-learning", "dqn")
TRACES = ("pqn", "a2c", "ppo")
ACTORS = ("a2c", "ppo")
BY_Q = (*ONE_STEP, "pqn")
ANY = (*ONE_STEP, *TRACES)
RIGHT = (*ANY, "sarsa", "n-step dqn", "soft dqn", "reinforce", "reinforce with a baseline")

# Bugs, with "+" between two at once, and the learners that take them in turn.
NAMED = {
    "bootstraps-past-end": ANY,
    "truncation-as-end": ANY,
    "reset-as-next": ANY,
    "bootstraps-own-state": ANY,
    "autoreset-filler": ANY,
    "flags late": ANY,
    "flags early": TRACES,
    "trace crosses truncations": (*TRACES, "n-step dqn"),
    "trace crosses every end": (*TRACES, "n-step dqn"),
    "no-discount": ANY,
    "lost-rewards": ANY,
    "no-bootstrap": ONE_STEP,
    "constant-critic": ("dqn", *TRACES),
    "policy-ignores-critic": ACTORS,
    "policy-reversed": (*ACTORS, "reinforce", "reinforce with a baseline"),
    "truncation-as-end+autoreset-filler": ANY,
    "truncation-as-end+flags early": TRACES,
    "truncation-as-end+trace crosses every end": TRACES,
    "no-discount+reset-as-next": ANY,
    "lost-rewards+autoreset-filler": ANY,
}
NAMES = {  # where a bug's own name is not the verdict's
    **dict.fromkeys(["flags late", "flags early"], "done-shifted"),
    "trace crosses truncations": "trace-crosses-episodes",
    "trace crosses every end": "trace-crosses-episodes",
}
NAMELESS = {  # these move the values too
    **dict.fromkeys(["gamma twice", "next is the same", "next obs of another env"], ANY),
    **dict.fromkeys(["rewards negated", "rewards clipped to their sign"], ANY),
    **dict.fromkeys(["rewards a step late", "last reward twice", "last reward lost"], ANY),
    **dict.fromkeys(["flags inverted", "flags swapped", "obs of another step"], ANY),
    **dict.fromkeys(["min for max", "max over the batch", "action of another step"], BY_Q),
    **dict.fromkeys(["no last value", "stale last value"], ("a2c",)),
    **dict.fromkeys(
        ["advantages as value targets", "returns from standardised advantages"], ACTORS
    ),
    "value clamped, not its change": ("ppo",),
    "value zeroed before the end": TRACES,
    "return not recursive": TRACES,
    "n-step-discount": ("n-step dqn",),
    "probability for its log": ("soft dqn",),
}
HARMLESS = {  # these leave the values' fixed point where it is, or nearly
    **dict.fromkeys(["no exploration", "epsilon grows"], ONE_STEP),
    **dict.fromkeys(["one batch reused", "priorities with no weights"], ("dqn",)),
    "entropy sign": ACTORS,
}


def config_of(learner: str, seed: int, careless: bool) -> Config:
    """Usual settings. A careless one may be far too slow or too noisy, or start far off."""
    rng = np.random.default_rng(seed)

    def pick(*options: Any) -> Any:
        return options[rng.integers(len(options))]

    is_table = learner in ("q-learning", "sarsa")
    rate = pick(0.02, 0.05, 0.1) if is_table else pick(1e-3, 2e-3, 4e-3)
    config = Config(
        seed=seed,
        steps=pick(60_000, 80_000, 120_000),
        n_envs=256,
        n_steps=8,
        encoding="table" if is_table else pick("features", "features", "one-hot", "fields"),
        hidden=pick((64, 64), (32, 32), (64,)),
        relu=pick(False, True),
        first_value=pick(0.0, 0.0, 1.0, 5.0, -1.0) if careless else 0.0,
        rate=rate * (pick(0.01, 0.03, 0.1, 0.3, 3, 8) if careless else 1),
        anneal=pick(False, True),
        batch=pick(128, 256),
        epochs=1 if is_table else 2,
        trace=pick(0.0, 0.65, 0.9, 0.95, 1.0) if careless else pick(0.65, 0.9, 0.95, 1.0),
        bonus=False,
        entropy=pick(0.0, 0.01, 0.1),
        epsilon=pick(0.05, 0.1, 0.3),
    )
    dqn = {
        "trace": 0.0,
        "replay": pick(10_000, 50_000),
        "target_period": pick(2048, 10_240 if careless else 4096),
        "double": pick(False, True),
    }
    whole_returns = {"trace": 1.0, "bootstraps": False}
    changes: dict[str, dict[str, Any]] = {
        "q-learning": {"trace": 0.0},
        "sarsa": {"sarsa": True},
        "dqn": dqn,
        "n-step dqn": dqn | {"n_step": 3},
        "soft dqn": dqn | {"temperature": pick(0.05, 0.2, 0.5)},
        "pqn": {},
        "a2c": {"n_steps": 5, "epochs": 1, "batch": 320, "bonus": pick(False, True)},
        "ppo": {"bonus": pick(False, True)},
        "reinforce": whole_returns | {"has_critic": False},
        "reinforce with a baseline": whole_returns,
    }
    scale = pick(1.0, 1.0, 1.0, 0.1, 0.6, 10.0) if careless else 1.0
    rate = config.rate * (2 if learner == "a2c" else 1)  # it makes few updates
    slower = pick(1.0, 0.2, 0.05) if careless else 1.0
    return replace(config, **changes[learner], reward_scale=scale, rate=rate, critic_rate=slower)


def train(learner: str, bugs: Bugs, seed: int, careless: bool = False) -> Checkpoints:
    has_actor = learner in ACTORS or learner.startswith("reinforce")
    return (actor_critic if has_actor else q_learner)(config_of(learner, seed, careless), bugs)
