"""Refusing a run that cannot fit in memory, before it starts."""

from itertools import pairwise

import psutil

from scc_agents.policies.archive import MAX_BYTES
from scc_env.checks import InputError
from scc_env.observations.features import thermometer
from scc_env.observations.layout import Layout
from scc_env.sampling.factory import can_sample
from scc_env.sampling.memory import bytes_each, machine_memory
from scc_env.table import Table
from scc_training.learners.hyperparams import DQN, PPO, ActorCritic, Deep, Hyperparams

FLOAT, INTEGER = 4, 8  # bytes
SHARE_OF_CHOICES = 0.5  # of the steps, at most: it is about 0.25 with three throws


def require_room(settings: Hyperparams, table: Table, together: int = 1) -> None:
    """`together` is the number of such runs that train at once."""
    if isinstance(settings, Deep) and (size := saved_bytes(settings, table.layout)) > MAX_BYTES:
        raise InputError(
            f"this net_arch makes a model of {_gigabytes(size)}, and the limit for one is "
            f"{_gigabytes(MAX_BYTES)}: use fewer or narrower layers"
        )
    parts = needed_bytes(settings, table)
    needed = together * sum(parts.values())
    free = min(psutil.virtual_memory().available, machine_memory())
    if needed > free:
        runs = f"{together} such runs at once need" if together > 1 else "this run needs"
        raise InputError(
            f"{runs} up to {_gigabytes(needed)} of memory, and {_gigabytes(free)} is free: "
            f"lower {max(parts, key=parts.__getitem__)}"
        )


def saved_bytes(settings: Deep, layout: Layout) -> int:
    """The weights and Adam's two moments: of actor and critic, or of Q with a bare target."""
    weights = sum((a + 1) * b for a, b in pairwise(_widths(settings, layout)))
    return FLOAT * weights * (4 if isinstance(settings, DQN) else 6)


def needed_bytes(settings: Hyperparams, table: Table) -> dict[str, float]:
    """A rough upper bound, split by the settings that each part grows with."""
    layout = table.layout
    lesson = INTEGER * (2 * len(layout.sizes) + 4)
    game = bytes_each(table, layout.space(), can_sample(table)) + lesson
    parts: dict[str, float] = {"n_envs": settings.n_envs * game}
    if not isinstance(settings, Deep):
        return parts
    widths = _widths(settings, layout)
    asking, training = 3 * FLOAT * max(widths), 4 * FLOAT * sum(widths)  # for one observation
    parts["n_envs"] += SHARE_OF_CHOICES * settings.n_envs * asking
    parts["net_arch"] = 4 * saved_bytes(settings, layout)  # with gradients, and copies to save
    if isinstance(settings, PPO | DQN):
        parts["batch_size or net_arch"] = settings.batch_size * (2 * lesson + training)
    if isinstance(settings, DQN):
        parts["buffer_size"] = settings.buffer_size * lesson
    if isinstance(settings, ActorCritic):
        each = 4 * lesson + (asking if isinstance(settings, PPO) else training)
        parts["n_envs or n_steps"] = SHARE_OF_CHOICES * settings.rollout * each
    return parts


def _widths(settings: Deep, layout: Layout) -> tuple[int, ...]:
    return len(thermometer(layout)[1]), *settings.net_arch, layout.moves


def _gigabytes(size: float) -> str:
    return f"{size / 2**30:,.1f} GiB"
