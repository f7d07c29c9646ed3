"""Each learner's settings, with the range that makes sense for each.

The defaults are tuned for a pot. `defaults.py` fits them to other tables and lengths of run.
"""

from dataclasses import dataclass, field, fields
from typing import Any

from scc_agents.io.parsing import int_if_whole
from scc_env.checks import InputError, one_of, real_number, whole_number

ACTIVATIONS = ("ReLU", "Tanh", "LeakyReLU", "ELU", "GELU", "SiLU")
LARGEST_ROLLOUT = 20_000_000
MANY = 1_000_000


def within(default: float, low: float, high: float) -> Any:
    """A dataclass field with a default and an allowed range."""
    return field(default=default, metadata={"range": (low, high)})


@dataclass(frozen=True)
class Hyperparams:
    """The settings that all learners have, under Stable-Baselines3's names where it has them.

    Steps are the env's, forced throws included. Batches and buffers hold decisions alone.
    """

    n_timesteps: int = within(0, 1, 10**12)
    n_envs: int = within(16_384, 1, MANY)
    gamma: float = within(1.0, 0, 1)

    @property
    def rollout(self) -> int:
        """The steps between updates. A run's length rounds up to a whole number of them."""
        return self.n_envs


@dataclass(frozen=True)
class QLearning(Hyperparams):
    n_timesteps: int = within(200_000_000, 1, 10**12)
    epsilon: float = within(0.5, 0, 1)  # the probability of a random move
    step_size_power: float = within(0.9, 0.5, 1)  # the nth update has weight 1 / n ** power


@dataclass(frozen=True)
class NetworkHyperparams(Hyperparams):
    learning_rate: float = within(3e-3, 1e-9, 1)  # It falls linearly to the final rate.
    final_learning_rate: float = within(0.0, 0, 1)
    max_grad_norm: float = within(0.5, 1e-9, MANY)
    net_arch: tuple[int, ...] = (64, 64)
    activation_fn: str = "ReLU"


@dataclass(frozen=True)
class ActorCritic(NetworkHyperparams):
    n_steps: int = within(8, 1, MANY)
    gae_lambda: float = within(0.0, 0, 1)
    # The entropy bonus starts high, so that both actions of a close decision are tried. It falls
    # linearly to its final value, so that in the end each move is valued under good play.
    ent_coef: float = within(0.2, 0, 10)
    final_ent_coef: float = within(0.03, 0, 10)
    vf_coef: float = within(0.5, 0, 100)

    @property
    def rollout(self) -> int:
        return self.n_envs * self.n_steps


@dataclass(frozen=True)
class PPO(ActorCritic):
    n_timesteps: int = within(48_000_000, 1, 10**12)
    n_steps: int = within(16, 1, MANY)
    learning_rate: float = within(12e-3, 1e-9, 1)
    ent_coef: float = within(0.1, 0, 10)
    final_ent_coef: float = within(0.04, 0, 10)
    batch_size: int = within(16_384, 2, LARGEST_ROLLOUT)
    n_epochs: int = within(1, 1, 1000)
    clip_range: float = within(0.2, 1e-9, 10)


@dataclass(frozen=True)
class A2C(ActorCritic):
    n_timesteps: int = within(24_000_000, 1, 10**12)
    # Few envs, rather than few steps. A decision's outcome can take several steps to come, and A2C
    # does not allow for updates made meanwhile: with 2 steps in a rollout it collapses at a night.
    n_envs: int = within(2048, 1, MANY)
    learning_rate: float = within(8e-3, 1e-9, 1)


@dataclass(frozen=True)
class DQN(NetworkHyperparams):
    n_timesteps: int = within(24_000_000, 1, 10**12)
    max_grad_norm: float = within(10.0, 1e-9, MANY)
    batch_size: int = within(4096, 1, LARGEST_ROLLOUT)
    buffer_size: int = within(1_000_000, 1, LARGEST_ROLLOUT)
    learning_starts: int = within(0, 0, 10**12)
    train_freq: int = within(1, 1, MANY)
    gradient_steps: int = within(1, 1, MANY)
    target_update_interval: int = within(320_000, 1, 10**12)
    tau: float = within(1.0, 1e-9, 1)
    exploration_fraction: float = within(0.1, 1e-9, 1)
    exploration_initial_eps: float = within(1.0, 0, 1)
    exploration_final_eps: float = within(0.3, 0, 1)

    @property
    def rollout(self) -> int:
        return self.n_envs * self.train_freq


ALGORITHMS: dict[str, type[Hyperparams]] = {"ppo": PPO, "dqn": DQN, "a2c": A2C, "q": QLearning}


def completed(given: dict[str, Any]) -> dict[str, Any]:
    """Set `final_ent_coef` to an `ent_coef` that is given alone, so that it stays constant."""
    if "ent_coef" in given and "final_ent_coef" not in given:
        return given | {"final_ent_coef": given["ent_coef"]}
    return given


def checked(algo: str, given: dict[str, Any]) -> Hyperparams:
    """Check the given hyperparameters, and return the algorithm's defaults with them applied."""
    known = {each.name: each for each in fields(ALGORITHMS[algo])}
    changes: dict[str, Any] = {}
    for name, value in completed(given).items():
        if name not in known:
            raise InputError(f"{algo} has no hyperparameter {name!r}: it has {', '.join(known)}")
        if name == "activation_fn":
            changes[name] = one_of(name, value, ACTIVATIONS)
        elif name == "net_arch":
            if not isinstance(value, list | tuple) or len(value) > 16:
                raise InputError(f"net_arch must list up to 16 widths, as [64,64], not {value!r}")
            changes[name] = tuple(whole_number("a width in net_arch", x, 1, 4096) for x in value)
        elif known[name].type is int:
            changes[name] = whole_number(name, int_if_whole(value), *known[name].metadata["range"])
        else:
            changes[name] = real_number(name, value, *known[name].metadata["range"])
    return ALGORITHMS[algo](**changes)
