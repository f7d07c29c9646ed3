"""The base class of the learners that use Stable-Baselines3: PPO, A2C and DQN.

The networks, the update (`train`) and the saved file are the library's. We collect transitions,
since its own loop wants an action in every env at every step, and most throws are forced.
"""

import io
import json
import math
from collections.abc import Callable, Iterator
from dataclasses import asdict
from typing import Any

import numpy as np
import stable_baselines3 as sb3
import torch
from gymnasium.spaces import Discrete
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.utils import LinearSchedule

from scc_agents.features import ThermometerExtractor
from scc_agents.loading.network import Network, network_from
from scc_env.checks import InputError
from scc_training.learners import sb3_private
from scc_training.learners.env_group import EnvGroup
from scc_training.learners.hyperparams import NetworkHyperparams


class SB3Learner:
    def __init__(
        self,
        settings: NetworkHyperparams,
        envs: EnvGroup,
        seed: int,
        device: str,
        networks: type,
        **extras: Any,
    ) -> None:
        """`networks` stands in for the library's `MlpPolicy`. `extras` go to its algorithm."""
        torch.set_num_threads(1)  # More threads are slower for small networks, and repeat less.
        self.settings = settings
        self.envs = envs
        self.generator = np.random.default_rng(seed)
        options: dict[str, Any] = asdict(settings) | extras
        for ours in ("n_timesteps", "n_envs", "final_ent_coef"):
            options.pop(ours, None)
        rates = options.pop("learning_rate"), options.pop("final_learning_rate")
        network = {
            "net_arch": list(options.pop("net_arch")),
            "activation_fn": getattr(torch.nn, options.pop("activation_fn")),
            "features_extractor_class": ThermometerExtractor,
            # A run makes about a thousand updates, too few for Adam's usual beta2 of 0.999.
            "optimizer_kwargs": {"betas": (0.9, 0.99), "eps": 1e-5, "fused": True},
        }
        self.model = model = sb3_private.model_without_env(
            getattr(sb3, type(settings).__name__),
            networks,
            envs.observation_space,
            Discrete(envs.n_actions),
            envs.num_envs,
            # Not a lambda, which would be pickled along with the path of this file.
            learning_rate=LinearSchedule(*rates, end_fraction=1.0),
            policy_kwargs=network,
            seed=seed,
            device=device,
            **options,
        )
        model.policy_class = model.policy_aliases["MlpPolicy"]  # what the saved file names
        model.set_logger(Logger(None, []))

    @property
    def steps(self) -> int:
        return int(self.model.num_timesteps)

    def iterations(self, until: int, keep_going: Callable[[], bool]) -> Iterator[float]:
        """For each rollout up to step `until`, yield the share of the run that remains."""
        rollout = self.settings.rollout
        end = self.steps + math.ceil((until - self.steps) / rollout) * rollout
        while self.steps < end and keep_going():
            # Taken before the rollout, so that the last one still has a learning rate above 0.
            progress_remaining = 1 - self.steps / end
            sb3_private.set_progress(self.model, progress_remaining, end)
            self.model.num_timesteps += rollout
            yield progress_remaining

    def diagnostics(self) -> dict[str, float]:
        figures = dict(self.model.logger.name_to_value)
        self.model.logger.dump()  # which clears them
        return figures

    def policy(self) -> Network:
        weights, space = self.model.policy.state_dict(), self.envs.observation_space
        activation = self.settings.activation_fn
        return network_from(weights, "network", space, self.envs.n_actions, activation, True)

    def save(self) -> bytes:
        zipped = io.BytesIO()
        self.model.save(zipped)
        return zipped.getvalue()

    def restore(self, members: dict[str, bytes]) -> None:
        parameters = {  # The library's own `load` would unpickle, which can run code.
            name: torch.load(io.BytesIO(members[f"{name}.pth"]), "cpu", weights_only=True)
            for name in ("policy", "policy.optimizer")
        }
        self.model.set_parameters(parameters)
        self.model.num_timesteps = int(json.loads(members["data"])["num_timesteps"])


def require_device(device: str) -> None:
    """Raise an `InputError` unless torch can use this device here."""
    try:
        if device != "auto":
            torch.zeros(1, device=device).item()
    except (RuntimeError, AssertionError, ImportError) as error:
        raise InputError(
            f"--device must be cpu, auto or a torch device that this machine has, not {device!r}"
        ) from error
