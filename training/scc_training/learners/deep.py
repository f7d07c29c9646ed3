"""Stable-Baselines3's PPO, A2C and DQN, as they come, on thermometer features."""

import io
import json
from collections.abc import Callable
from dataclasses import asdict
from typing import Any

import stable_baselines3 as sb3
import torch
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.utils import LinearSchedule

from scc_agents.features import ThermometerExtractor
from scc_agents.policies.network import Network, network_from
from scc_env.checks import InputError
from scc_training.learners.arena import Arena
from scc_training.learners.hyperparams import A2C, Deep
from scc_training.learners.sb3_env import SB3VecEnv


class _BetweenUpdates(BaseCallback):
    def __init__(self, keep_going: Callable[[], bool]) -> None:
        super().__init__()
        self._keep_going = keep_going
        self._going = True

    def _on_rollout_start(self) -> None:
        self._going = self._keep_going()

    def _on_step(self) -> bool:
        return self._going


class DeepLearner:
    def __init__(self, settings: Deep, arena: Arena, seed: int, device: str) -> None:
        torch.set_num_threads(1)  # for a network this small more are slower, and less repeatable
        self.settings = settings
        self.space = arena.space
        options: dict[str, Any] = asdict(settings)
        del options["n_timesteps"], options["n_envs"]
        rates = options.pop("learning_rate"), options.pop("final_learning_rate")
        network = {
            "net_arch": list(options.pop("net_arch")),
            "activation_fn": getattr(torch.nn, options.pop("activation_fn")),
            "features_extractor_class": ThermometerExtractor,
        }
        if isinstance(settings, A2C):
            options |= {"use_rms_prop": False, "normalize_advantage": True}
        self.model: BaseAlgorithm = getattr(sb3, type(settings).__name__)(
            "MlpPolicy",
            SB3VecEnv(arena),
            # Not a lambda, which would be pickled along with the path of this file.
            learning_rate=LinearSchedule(*rates, end_fraction=1.0),
            policy_kwargs=network,
            seed=seed,
            device=device,
            **options,
        )
        self.model.set_logger(Logger(None, []))

    @property
    def steps(self) -> int:
        return self.model.num_timesteps

    def learn(self, until: int, keep_going: Callable[[], bool]) -> None:
        never = 2**62
        callback = _BetweenUpdates(keep_going)
        self.model.learn(until - self.steps, callback, never, reset_num_timesteps=False)

    def policy(self) -> Network:
        weights = self.model.policy.state_dict()
        return network_from(weights, "network", self.space, self.settings.activation_fn, True)

    def save(self) -> bytes:
        zipped = io.BytesIO()
        self.model.save(zipped, exclude=["_last_obs", "_last_episode_starts", "_last_original_obs"])
        return zipped.getvalue()

    def restore(self, members: dict[str, bytes]) -> None:
        # Not `load`, which unpickles.
        parameters = {
            name: torch.load(io.BytesIO(members[f"{name}.pth"]), "cpu", weights_only=True)
            for name in ("policy", "policy.optimizer")
        }
        self.model.set_parameters(parameters)
        self.model.num_timesteps = json.loads(members["data"])["num_timesteps"]


def require_device(device: str) -> None:
    try:
        if device != "auto":
            torch.zeros(1, device=device).item()
    except (RuntimeError, AssertionError, ImportError) as error:
        raise InputError(
            f"--device must be cpu, auto or a torch device that this machine has, not {device!r}"
        ) from error
