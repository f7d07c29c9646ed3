"""Which named faults, alone or in pairs, would lead nearest to the learned values."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from scc_agents.checking.learned.backup_rules import MUTATIONS, faulty_rules
from scc_agents.checking.learned.critic import Critic
from scc_agents.checking.learned.fixed_points import fixed_points, frozen_target
from scc_agents.solving.ordering import best_first
from scc_env.arrays import Floats

VISIBLE = 0.03  # A fault that moves the values by less than this share of their span is hidden.
FROZEN_TARGET = "no-bootstrap"


class Fit(NamedTuple):
    misfit: float
    faults: tuple[str, ...]
    values: Floats  # where they lead


def nearest_faults(critic: Critic, count: int) -> list[Fit]:
    """Each set of `count` faults that would show, in its best form. The nearest is first.

    Misfits that differ only by rounding keep the order of `MUTATIONS`.
    """
    if count > 1 and not critic.mdp.truncation:  # too few faults show to tell pairs apart
        return []
    names, rules = zip(*faulty_rules(count, critic.is_q, critic.bootstraps), strict=True)
    values = fixed_points(critic, rules)
    if count == 1 and critic.bootstraps:
        names = (*names, (FROZEN_TARGET,))
        values = np.concatenate([values, frozen_target(critic)[None]])
    misfits = critic.misfit(values)
    shows = critic.rms(values - critic.exact) > VISIBLE * critic.span
    fits: dict[tuple[str, ...], Fit] = {}
    for i in best_first(-misfits):
        if shows[i]:
            fits.setdefault(names[i], Fit(float(misfits[i]), names[i], values[i]))
    return list(fits.values())


def hidden_faults(critic: Critic) -> tuple[str, ...]:
    """The faults that would hardly move a bootstrapping learner's values here."""
    critic = replace(critic, bootstraps=True, choices_only=False)
    right = replace(critic, live=critic.exact, final=np.zeros_like(critic.final))
    shown = {fit.faults[0] for fit in nearest_faults(right, 1)}
    return tuple(name for name in (*MUTATIONS, FROZEN_TARGET) if name not in shown)
