"""Each learner's settings, with tuned defaults and the range that makes sense for each."""

from dataclasses import dataclass, field, fields, replace
from typing import Any

from scc_env.checks import InputError, one_of, real_number, whole_number

ACTIVATIONS = ("ReLU", "Tanh", "LeakyReLU", "ELU", "GELU", "SiLU")
FEWEST_ROLLOUTS = 50  # a short run gets fewer envs, so that it still makes this many
LARGEST_ROLLOUT = 20_000_000
STEPS_WITHOUT_MODEL = 1_000_000  # single envs with real dice are far slower to step
MANY = 1_000_000


def within(default: float, low: float, high: float) -> Any:
    return field(default=default, metadata={"range": (low, high)})


@dataclass(frozen=True)
class Hyperparams:
    """Names are Stable-Baselines3's wherever it has the setting."""

    n_timesteps: int = within(0, 1, 10**12)
    n_envs: int = within(2048, 1, MANY)
    gamma: float = within(1.0, 0, 1)

    @property
    def rollout(self) -> int:
        """The steps between updates. A run's length rounds up to a whole number of them."""
        return self.n_envs


@dataclass(frozen=True)
class QLearning(Hyperparams):
    n_timesteps: int = within(100_000_000, 1, 10**12)
    n_envs: int = within(8192, 1, MANY)
    epsilon: float = within(0.5, 0, 1)  # the chance of a random move
    step_size_power: float = within(0.9, 0.5, 1)  # the nth lesson has weight 1 / n ** power


@dataclass(frozen=True)
class Deep(Hyperparams):
    learning_rate: float = within(3e-3, 1e-9, 1)  # it falls in a line to the final rate
    final_learning_rate: float = within(0.0, 0, 1)
    max_grad_norm: float = within(0.5, 1e-9, MANY)
    net_arch: tuple[int, ...] = (32, 32)
    activation_fn: str = "ReLU"


@dataclass(frozen=True)
class ActorCritic(Deep):
    n_steps: int = within(16, 1, MANY)
    gae_lambda: float = within(0.3, 0, 1)
    ent_coef: float = within(0.08, 0, 10)  # high, so that close choices are both still tried
    vf_coef: float = within(0.5, 0, 100)

    @property
    def rollout(self) -> int:
        return self.n_envs * self.n_steps


@dataclass(frozen=True)
class PPO(ActorCritic):
    n_timesteps: int = within(10_000_000, 1, 10**12)
    learning_rate: float = within(8e-3, 1e-9, 1)
    batch_size: int = within(2048, 2, LARGEST_ROLLOUT)
    n_epochs: int = within(1, 1, 1000)
    clip_range: float = within(0.2, 1e-9, 10)


@dataclass(frozen=True)
class A2C(ActorCritic):
    n_timesteps: int = within(8_000_000, 1, 10**12)
    n_envs: int = within(1024, 1, MANY)
    n_steps: int = within(4, 1, MANY)
    ent_coef: float = within(0.005, 0, 10)


@dataclass(frozen=True)
class DQN(Deep):
    n_timesteps: int = within(4_000_000, 1, 10**12)
    n_envs: int = within(1024, 1, MANY)
    max_grad_norm: float = within(10.0, 1e-9, MANY)
    batch_size: int = within(2048, 1, LARGEST_ROLLOUT)
    buffer_size: int = within(1_000_000, 1, LARGEST_ROLLOUT)
    learning_starts: int = within(0, 0, 10**12)
    train_freq: int = within(1, 1, MANY)
    gradient_steps: int = within(1, 1, MANY)
    target_update_interval: int = within(20_000, 1, 10**12)
    tau: float = within(1.0, 1e-9, 1)
    exploration_fraction: float = within(0.1, 1e-9, 1)
    exploration_initial_eps: float = within(1.0, 0, 1)
    exploration_final_eps: float = within(0.3, 0, 1)

    @property
    def rollout(self) -> int:
        return self.n_envs * self.train_freq


ALGORITHMS: dict[str, type[Hyperparams]] = {"ppo": PPO, "dqn": DQN, "a2c": A2C, "q": QLearning}


def checked(algo: str, given: dict[str, Any]) -> Hyperparams:
    """The defaults with these changes."""
    known = {each.name: each for each in fields(ALGORITHMS[algo])}
    changes: dict[str, Any] = {}
    for name, value in given.items():
        if name not in known:
            raise InputError(f"{algo} has no hyperparameter {name!r}: it has {', '.join(known)}")
        if name == "activation_fn":
            changes[name] = one_of(name, value, ACTIVATIONS)
        elif name == "net_arch":
            if not isinstance(value, list | tuple) or len(value) > 16:
                raise InputError(f"net_arch must list up to 16 widths, as [32,32], not {value!r}")
            changes[name] = tuple(whole_number("a width in net_arch", x, 1, 4096) for x in value)
        elif known[name].type is int:
            whole = int(value) if isinstance(value, float) and value.is_integer() else value  # 1e6
            changes[name] = whole_number(name, whole, *known[name].metadata["range"])
        else:
            changes[name] = real_number(name, value, *known[name].metadata["range"])
    return ALGORITHMS[algo](**changes)


def planned(algo: str, given: dict[str, Any], tables: int, exact: bool) -> Hyperparams:
    """Checked settings, with those left to their defaults fitted to the length of the run."""
    usual = {} if exact else {"n_timesteps": STEPS_WITHOUT_MODEL}
    chosen = checked(algo, {**usual, **given})
    if "n_envs" not in given:
        fitting = chosen.n_timesteps * chosen.n_envs // (FEWEST_ROLLOUTS * chosen.rollout)
        power_of_two = 1 << max(fitting.bit_length() - 1, 0)
        chosen = replace(chosen, n_envs=max(min(chosen.n_envs, power_of_two), tables))
    if isinstance(chosen, PPO) and "batch_size" not in given:
        parts = PPO().rollout // PPO().batch_size
        chosen = replace(chosen, batch_size=min(max(chosen.rollout // parts, 64), chosen.rollout))
    if isinstance(chosen, DQN) and "target_update_interval" not in given:
        scaled = chosen.target_update_interval * chosen.n_envs // DQN().n_envs
        chosen = replace(chosen, target_update_interval=scaled)
    _require_consistent(chosen, tables)
    return chosen


def _require_consistent(chosen: Hyperparams, tables: int) -> None:
    whole_number("n_envs (at least one for each table size)", chosen.n_envs, tables)
    fewest = 2 if isinstance(chosen, ActorCritic) else 1
    whole_number("n_envs times the steps in a rollout", chosen.rollout, fewest, LARGEST_ROLLOUT)
    if isinstance(chosen, PPO):
        whole_number("batch_size (at most n_envs × n_steps)", chosen.batch_size, 2, chosen.rollout)
    if isinstance(chosen, DQN):
        last = chosen.n_timesteps - 1
        whole_number("learning_starts (before n_timesteps)", chosen.learning_starts, 0, last)
