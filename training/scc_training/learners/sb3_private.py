"""Every private member of Stable-Baselines3 that the learners use.

Its public `learn` wants an action in every env at every step, so the learners run their own loop,
and must do these parts of its work. tests/training/learners/test_sb3_private.py checks each.
"""

from typing import Any

from gymnasium import Space
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.dqn import DQN


def model_without_env(
    algorithm: type[Any],
    policy: type,
    observation_space: Space[Any],
    action_space: Space[Any],
    n_envs: int,
    **options: Any,
) -> Any:
    """Build a model from its spaces alone, as the library's `load` does."""
    model = algorithm(policy, env=None, _init_setup_model=False, **options)
    model.observation_space, model.action_space = observation_space, action_space
    model.n_envs = n_envs
    model._setup_model()
    return model


def set_progress(model: BaseAlgorithm, progress_remaining: float, total_timesteps: int) -> None:
    """Set the point of the run at which `train` reads its schedules."""
    model._current_progress_remaining = progress_remaining
    model._total_timesteps = total_timesteps


def update_target_if_due(model: DQN) -> None:
    """Copy the Q-network to the target network if that is due. Call it after each env step."""
    model._on_step()
