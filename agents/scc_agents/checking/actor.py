"""Judging a policy whose critic is right."""

import numpy as np

from scc_agents.checking.critic import Critic
from scc_env.arrays import Floats

# Regrets, as shares of what random play loses.
LEARNED = 0.5
UNIMPROVED = 0.9
UNMOVED = 0.9995
LEANING = 0.65  # a right policy's is about 0.9


def regret(critic: Critic, probs: Floats) -> float:
    """What these chances of each move lose in an episode against the best, discounted."""
    process = critic.process
    best, own = (
        process.start @ process.worth(process.settle(process.rewards, critic.gamma, each), each)
        for each in (None, probs)
    )
    return max(float(best - own), 0.0)


def has_learned(critic: Critic) -> bool:
    """Whether the policy, if there is one, is at least half way from random play to the best."""
    return critic.choices is None or _share_lost(critic, critic.choices) <= LEARNED


def is_stuck(critic: Critic) -> bool:
    """Whether the policy is hardly better than random play, and is not heading the right way."""
    if critic.probs is None:
        return False
    lost = _share_lost(critic, critic.probs)
    return lost >= UNMOVED or (lost >= UNIMPROVED and _leaning(critic, critic.probs) < LEANING)


def _share_lost(critic: Critic, probs: Floats) -> float:
    return regret(critic, probs) / regret(critic, critic.process.uniform)


def _leaning(critic: Critic, probs: Floats) -> float:
    """The cosine between how the policy differs from random play, and the advantages.

    It is high as soon as a right policy has moved at all, long before its regret shows it.
    """
    process, q = critic.process, critic.exact_q
    roots = np.sqrt(process.visits(probs))[:, None]
    moved = roots * (probs - process.uniform)
    advantages = roots * process.legal * (q - process.worth(q, process.uniform)[:, None])
    return float((moved * advantages).sum() / np.linalg.norm(moved) / np.linalg.norm(advantages))
