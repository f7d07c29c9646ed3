"""`checkup`: from whatever a learner has learned, to a verdict on its code."""

from typing import Any

import numpy as np

from scc_agents.checking import sb3
from scc_agents.checking.actor import regret
from scc_agents.checking.critic import Critic
from scc_agents.checking.diagnosis import hidden_faults, judge
from scc_agents.checking.inputs import Learned, learned_values
from scc_agents.checking.mdp import process_of
from scc_agents.checking.result import Checkup
from scc_agents.checking.values import policy_at
from scc_env.arrays import Bools, Floats
from scc_env.checks import InputError, real_number, whole_number
from scc_env.game.rules import Move
from scc_env.policies.adapting import Agent, Shown, adapt
from scc_env.policies.batched import is_module
from scc_env.policies.protocol import Policy
from scc_env.policies.tabulated import probs_of
from scc_env.policies.unwrapping import AnyEnv, View, view_of

LARGEST = 1e30  # squares of more would overflow


def checkup(
    env: AnyEnv,
    policy: Agent | str | None = None,
    *,
    q: Learned | None = None,
    v: Learned | None = None,
    gamma: float | None = None,
    steps: int | None = None,
) -> Checkup:
    """Say whether a learner's values are right, and if not, which fault would explain them.

        checkup(env, q=q, gamma=0.8)          # against the optimal Q
        checkup(env, policy, v=v, gamma=0.8)  # against that policy's own V
        checkup(env, model)                   # Stable-Baselines3 tells the rest

    `q` and `v` are arrays, or functions of a batch of observations as `env` gives them. `policy`
    is the one that they value, with its randomness. `steps` is how many the learner has taken: a
    very short run can look just like some faults, and with `steps` is never accused of one.
    """
    view, scale = view_of(env), sb3.reward_scale(env)
    if sb3.is_model(policy):
        model: Any = policy
        view = shown.view if isinstance(shown := adapt(model, env), Shown) else view
        gamma = model.gamma if gamma is None else gamma
        steps = model.num_timesteps if steps is None else steps
        scale = scale if scale != 1 else sb3.reward_scale(model.get_vec_normalize_env())
        q, v = sb3.critic_of(model) if q is None and v is None else (q, v)
        policy = Shown(sb3.Sampling(model.policy), view) if sb3.has_actor(model) else None
    elif is_module(policy) and not hasattr(policy, "predict"):
        raise InputError(
            "a critic values an actor with its randomness, so say what the actor gives: "
            "batched(actor, output='logits'). Pass a Q network as q="
        )
    if (q is None) == (v is None):
        raise InputError("checkup needs either q= or v=, or else a Stable-Baselines3 model")
    if gamma is None:
        raise InputError("checkup needs gamma=, the discount that the learner was given")
    gamma = real_number("gamma", gamma, 0, 1)
    steps = None if steps is None else whole_number("steps", steps, 0)

    valued = None if policy is None else policy_at(policy, env, gamma)
    critic = _critic(view, valued, q, v, gamma, scale)
    finding, counts = judge(critic, steps), critic.weights > 0
    return Checkup(
        verdict=finding.verdict,
        reason=finding.reason,
        error=critic.distance(critic.exact),
        bias=critic.mean(critic.live - critic.exact),
        slope=critic.slope,
        regret=None if critic.choices is None else regret(critic, critic.choices),
        hidden=hidden_faults(critic),
        learned=critic.live[counts],
        exact=critic.exact[counts],
        weights=critic.weights[counts],
        faulty=None if finding.solution is None else finding.solution[counts],
    )


def _critic(
    view: View, policy: Policy | None, q: Any, v: Any, gamma: float, scale: float
) -> Critic:
    table, process = view.table, process_of(view.table)
    rows, states = table.index.rows[table.index.live], table.exact_model.states
    name, given, width = ("v", v, 1) if q is None else ("q", q, table.layout.moves)
    live, final = learned_values(name, given, view, width)
    live = _as_played(live, process.legal[:, :width])
    if not (finite := np.isfinite(live).all(axis=1)).all():
        raise InputError(
            f"{name} is NaN or infinite for {np.count_nonzero(~finite):,} of {len(live):,} "
            f"observations, such as {table.layout.named(rows[finite.argmin()].tolist())}"
        )
    probs: Floats | None = None
    if policy is not None:
        probs = probs_of(policy, states)[states.numbers(rows)]
    final = np.where(np.isfinite(final), final, 0).max(axis=1)
    live, final = (scale * each.clip(-LARGEST, LARGEST) for each in (live, final))
    return Critic(process, gamma, live, final, probs)


def _as_played(values: Floats, legal: Bools) -> Floats:
    """One value for ROLL and for the moves that are played as ROLL, not being on offer.

    A learner that masks those may hold anything for them. One that does not has learned much the
    same for each, and has practised the highest.
    """
    rolls = values[:, :1]
    if not legal.all() and np.isfinite(values).all():
        gaps = np.abs(values - rolls)[~legal]
        if np.median(gaps) < 0.1 * np.ptp(values[legal]):
            rolls = np.where(legal, rolls, values).max(axis=1, keepdims=True).clip(min=rolls)
    return np.where(legal & (np.arange(values.shape[1]) != Move.ROLL), values, rolls)
