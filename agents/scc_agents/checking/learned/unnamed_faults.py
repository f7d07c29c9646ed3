"""Signs of a fault that `checkup` has no name for."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from scc_agents.checking.learned.critic import Critic
from scc_agents.checking.learned.right_learners import Hypothesis, fitted
from scc_env.arrays import Floats


def other_rules(critic: Critic) -> Iterator[Hypothesis]:
    """Fixed points that no right learner has."""
    mdp, gamma = critic.mdp, critic.discount
    distance, other = fitted(critic, lambda x: critic.fixed_point(mdp.rewards, x), 0, 1)
    yield Hypothesis(distance, f"a discount of {other:.2f}")

    own_state = critic.as_sampled(mdp.rewards + gamma * (1 - mdp.terminates) * critic.v[:, None])
    rules = {
        "rewards of the wrong sign": critic.fixed_point(-mdp.rewards, gamma),
        "bootstrapping every step from the state that it left": own_state,
    }
    if critic.is_q:
        rules["the actions in reverse order"] = critic.exact[:, ::-1]
        if critic.probs is None:
            worst = mdp.solve(mdp.rewards, gamma, lambda q: q.min(axis=1))
            rules["the worst next action in place of the best"] = worst
    for words, values in rules.items():
        yield Hypothesis(critic.distance(values), words)


class LinearFit(NamedTuple):
    residual: float  # noise, or what a network has yet to learn
    final_rewards: float  # the factor a. It grows from 0 to 1 as a right learner trains.


def linear_fit(critic: Critic) -> LinearFit:
    """How near the values are to a fixed point of any linear target, right or wrong.

    G = a r_final + b r_midway + c (1 - terminated) V(s') + d terminated + e (1 - terminated).
    """
    mdp = critic.mdp
    rewards = mdp.final_rewards, mdp.rewards - mdp.final_rewards
    terms = *rewards, mdp.expected_next(critic.v), mdp.terminates, 1 - mdp.terminates
    roots = np.sqrt(critic.weights)
    columns = np.stack([(roots * critic.as_sampled(term)).ravel() for term in terms], axis=1)
    wanted = (roots * critic.live).ravel()
    factors = np.linalg.lstsq(columns, wanted)[0]
    return LinearFit(float(np.linalg.norm(columns @ factors - wanted)), float(factors[0]))


def has_stopped(critic: Critic, earlier: Floats) -> bool:
    """Whether the values have come a long way, and since `earlier` have all but stopped."""
    move, error = critic.live - earlier, critic.error
    moved = critic.rms(move)
    travelled = min(critic.rms(critic.live - first) for first in critic.first_values[:2])
    towards = critic.mean(move * (critic.exact - critic.live))
    was_further = critic.rms(earlier - critic.exact) > 1.1 * error
    is_converging = towards > 0.7 * moved * error or was_further
    return bool(moved <= min(error / 3, travelled / 6) and not is_converging)
