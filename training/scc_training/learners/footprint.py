"""Estimates of the memory that a run needs, and of the size of its saved model."""

from itertools import pairwise

from scc_env.observations.features import thermometer
from scc_env.observations.layout import Layout
from scc_env.sampling.factory import can_sample
from scc_env.sampling.memory import bytes_each
from scc_env.table import Table
from scc_training.learners.hyperparams import DQN, PPO, ActorCritic, Hyperparams, NetworkHyperparams

FLOAT, INTEGER = 4, 8  # bytes
SHARE_OF_CHOICES = 0.5  # of the steps, at most: it is about 0.25 with three throws


def saved_bytes(settings: NetworkHyperparams, layout: Layout) -> int:
    """The size of a saved model: two networks, and Adam's two moments for each that is trained."""
    weights = sum((a + 1) * b for a, b in pairwise(_widths(settings, layout)))
    return FLOAT * weights * (4 if isinstance(settings, DQN) else 6)


def needed_bytes(settings: Hyperparams, table: Table) -> dict[str, float]:
    """A rough upper bound on a run's memory, split by the settings that each part grows with."""
    layout = table.layout
    transition = INTEGER * (2 * len(layout.sizes) + 4)
    game = bytes_each(table, layout.space(), can_sample(table)) + transition
    parts: dict[str, float] = {"n_envs": settings.n_envs * game}
    if not isinstance(settings, NetworkHyperparams):
        return parts
    widths = _widths(settings, layout)
    asking, training = 3 * FLOAT * max(widths), 4 * FLOAT * sum(widths)  # for one observation
    parts["n_envs"] += SHARE_OF_CHOICES * settings.n_envs * asking
    parts["net_arch"] = 4 * saved_bytes(settings, layout)  # with gradients, and copies to save
    if isinstance(settings, PPO | DQN):
        parts["batch_size or net_arch"] = settings.batch_size * (2 * transition + training)
    if isinstance(settings, DQN):
        parts["buffer_size"] = settings.buffer_size * transition
    if isinstance(settings, ActorCritic):
        each = 4 * transition + (asking if isinstance(settings, PPO) else training)
        parts["n_envs or n_steps"] = SHARE_OF_CHOICES * settings.rollout * each
    return parts


def _widths(settings: NetworkHyperparams, layout: Layout) -> tuple[int, ...]:
    return len(thermometer(layout)[1]), *settings.net_arch, layout.moves
