"""What Stable-Baselines3's PPO, A2C and DQN have in common here.

The networks, the update (`train`) and the saved file are the library's. We gather the lessons,
since its own loop wants a move in every game at every step, and most throws are forced.
"""

import io
import json
import math
import pickle
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import asdict
from typing import Any

import numpy as np
import stable_baselines3 as sb3
import torch
from gymnasium.spaces import Discrete
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.utils import LinearSchedule

from scc_agents.features import ThermometerExtractor
from scc_agents.policies.network import Network, network_from
from scc_env.checks import InputError
from scc_training.learners.arena import Arena
from scc_training.learners.choices import Choices
from scc_training.learners.hyperparams import Deep


class DeepLearner(ABC):
    def __init__(
        self, settings: Deep, arena: Arena, seed: int, device: str, networks: type, **extras: Any
    ) -> None:
        """`networks` stands in for the library's `MlpPolicy`. `extras` go to its algorithm."""
        torch.set_num_threads(1)  # for a network this small more are slower, and less repeatable
        self.settings = settings
        self.arena = arena
        self.generator = np.random.default_rng(seed)
        options: dict[str, Any] = asdict(settings) | extras
        for ours in ("n_timesteps", "n_envs", "final_ent_coef"):
            options.pop(ours, None)
        rates = options.pop("learning_rate"), options.pop("final_learning_rate")
        network = {
            "net_arch": list(options.pop("net_arch")),
            "activation_fn": getattr(torch.nn, options.pop("activation_fn")),
            "features_extractor_class": ThermometerExtractor,
            # A run makes about a thousand updates, too few for Adam's usual memory.
            "optimizer_kwargs": {"betas": (0.9, 0.99), "eps": 1e-5},
        }
        self.model = model = getattr(sb3, type(settings).__name__)(
            networks,
            env=None,
            # Not a lambda, which would be pickled along with the path of this file.
            learning_rate=LinearSchedule(*rates, end_fraction=1.0),
            policy_kwargs=network,
            seed=seed,
            device=device,
            _init_setup_model=False,
            **options,
        )
        model.observation_space, model.action_space = arena.space, Discrete(arena.moves)
        model.n_envs = arena.size
        model._setup_model()
        model.policy_class = model.policy_aliases["MlpPolicy"]  # what the saved file names
        model.set_logger(Logger(None, []))

    @abstractmethod
    def _rollout(self, choices: Choices, remaining: float) -> None:
        """Play one rollout and learn from it. `remaining` falls from 1 towards 0 over the run."""

    @property
    def steps(self) -> int:
        return int(self.model.num_timesteps)

    def learn(self, until: int, keep_going: Callable[[], bool]) -> None:
        choices = Choices(self.arena, self.settings.gamma, int(self.generator.integers(2**63)))
        rollout = self.settings.rollout
        end = self.steps + math.ceil((until - self.steps) / rollout) * rollout
        self.model._total_timesteps = end
        while self.steps < end and keep_going():
            # Taken before the rollout, so that the last one still has a rate above 0.
            self.model._current_progress_remaining = remaining = 1 - self.steps / end
            self.model.num_timesteps += rollout
            self._rollout(choices, remaining)

    def policy(self) -> Network:
        weights = self.model.policy.state_dict()
        return network_from(weights, "network", self.arena.space, self.settings.activation_fn, True)

    def save(self) -> bytes:
        zipped = io.BytesIO()
        self.model.save(zipped)
        return zipped.getvalue()

    def restore(self, members: dict[str, bytes]) -> None:
        try:
            # Not `load`, which unpickles.
            parameters = {
                name: torch.load(io.BytesIO(members[f"{name}.pth"]), "cpu", weights_only=True)
                for name in ("policy", "policy.optimizer")
            }
            self.model.set_parameters(parameters)
            self.model.num_timesteps = int(json.loads(members["data"])["num_timesteps"])
        except _DAMAGE as error:
            raise InputError(
                "the model cannot be trained further: its weights or its optimiser's state are "
                "missing, damaged, or not those of the network in run.json"
            ) from error


_DAMAGE = (KeyError, TypeError, ValueError, RuntimeError, EOFError, pickle.UnpicklingError)


def require_device(device: str) -> None:
    try:
        if device != "auto":
            torch.zeros(1, device=device).item()
    except (RuntimeError, AssertionError, ImportError) as error:
        raise InputError(
            f"--device must be cpu, auto or a torch device that this machine has, not {device!r}"
        ) from error
