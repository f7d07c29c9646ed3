"""`checkup`: from whatever a learner has learned, to a verdict on its code."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from scc_agents.checking.bellman import mdp_of
from scc_agents.checking.inputs import Learned, learned_values, view_with_own_rewards
from scc_agents.checking.learned import sb3
from scc_agents.checking.learned.actor import Actor
from scc_agents.checking.learned.critic import Critic
from scc_agents.checking.learned.diagnosis import diagnose
from scc_agents.checking.learned.fitting import hidden_faults
from scc_agents.checking.learned.normalisers import reward_scales
from scc_agents.checking.result import Checkup
from scc_agents.loading.loading import policy_for
from scc_agents.solving.ordering import sorted_best_first
from scc_env.arrays import Bools, Floats
from scc_env.checks import InputError, real_number, whole_number
from scc_env.game.rules import Move
from scc_env.policies.adapting import Agent, adapt
from scc_env.policies.declared import Declared
from scc_env.policies.kinds import is_bare_module, recognise
from scc_env.policies.pipeline import blaming
from scc_env.policies.showing import View, view_for
from scc_env.policies.tabulated import probs_of
from scc_env.policies.unwrapping import AnyEnv
from scc_env.words import name_of

LARGEST = 1e30  # squares of more would overflow


def checkup(
    env: AnyEnv,
    policy: Agent | str | None = None,
    *,
    q: Learned | None = None,
    v: Learned | None = None,
    gamma: float | None = None,
    steps: int | None = None,
    earlier: Learned | None = None,
    reward_scale: float | None = None,
    temperature: float = 0.0,
    bootstraps: bool = True,
) -> Checkup:
    """Say whether what a learner has learned is right, and if not, which faults would explain it.

        checkup(env, q=q, gamma=0.8)          # against the optimal Q
        checkup(env, policy, v=v, gamma=0.8)  # against that policy's own V
        checkup(env, policy, gamma=0.8)       # a policy with no critic
        checkup(env, model)                   # Stable-Baselines3 tells the rest

    `q` and `v` are arrays, or functions of a batch of observations as `env` gives them. `policy`
    is the one that they evaluate, with its randomness. `steps` is how many the learner has taken:
    a young learner can look just like some faults, so those are named only with `steps`.
    `earlier` is the `q` or `v` from about half way through the run.

    The rest tell of legitimate differences. `reward_scale` is what the learner multiplies rewards
    by, and is read from a normaliser around `env` unless given. `temperature` is the weight of
    the entropy in soft values. `bootstraps=False` is for Monte Carlo returns.
    """
    view, model_normaliser = view_with_own_rewards(env), None
    if sb3.is_model(policy):
        model: Any = policy
        with blaming(name_of(model)):
            view = view_for(recognise(model, view), view)
        gamma = model.gamma if gamma is None else gamma
        steps = model.num_timesteps if steps is None else steps
        model_normaliser = model.get_vec_normalize_env()
        q, v = sb3.critic_of(model) if q is None and v is None else (q, v)
        policy = adapt(sb3.Sampling(model.policy), view) if sb3.has_actor(model) else None
    elif is_bare_module(policy):
        raise InputError(
            "an actor is checked with its randomness, so say what it gives: "
            "batched(actor, output='logits'). Pass a Q network as q="
        )
    if (q is not None and v is not None) or (q is None and v is None and policy is None):
        raise InputError("checkup needs either q= or v=, or a policy, or a Stable-Baselines3 model")
    if gamma is None:
        raise InputError("checkup needs gamma=, the discount that the learner was given")
    gamma = real_number("gamma", gamma, 0, 1)
    steps = None if steps is None else whole_number("steps", steps, 0)
    temperature = real_number("temperature", temperature, 0, LARGEST)
    if not isinstance(bootstraps, bool | np.bool_):
        raise InputError(f"bootstraps must be True or False, not {bootstraps!r}")

    table, mdp, probs = view.table, mdp_of(view.table), None
    if policy is not None:
        states, rows = table.exact_model.states, table.index.rows[table.index.live]
        probs = probs_of(policy_for(policy, env, gamma), states, table)[states.numbers(rows)]
    if q is None and v is None:
        assert probs is not None
        if earlier is not None:
            raise InputError("earlier= is an earlier q or v, so it needs q= or v= too")
        return _check_policy(Actor(mdp, mdp.discount(gamma, bootstraps), probs), steps)

    if reward_scale is not None:
        scales = {real_number("reward_scale", reward_scale, 1 / LARGEST, LARGEST)}
    elif (scales := reward_scales(env)) == {1.0}:
        scales = reward_scales(model_normaliser)
    name, given, width = ("v", v, 1) if q is None else ("q", q, table.layout.moves)
    if earlier is given:
        raise InputError(f"earlier is {name} itself: keep a copy, from half way through the run")
    live, final = _read(name, given, view, width)
    before = None if earlier is None else _read("earlier", earlier, view, width)[0]

    # A right learner may or may not mask its actions, which matters to soft values alone.
    as_given = Critic(mdp, gamma, live, final, probs, temperature, bootstraps=bootstraps)
    readings = (
        replace(as_given.unscaled(scale), masks=masks)
        for scale in sorted(scales)
        for masks in sorted({False, temperature > 0})
    )
    critic = sorted_best_first(readings, lambda each: -each.error)[0]
    scale, notes = critic.reward_scale, []
    if reward_scale is None and scales != {1.0}:
        notes.append(f"Rewards are taken to have been scaled by {scale:.3g}: see reward_scale=.")
    if before is not None and np.array_equal(before, live):
        notes.append("The earlier values are the very same: make sure that they are a deep copy.")
    if (at_choices := replace(critic, choices_only=True)).error < critic.error / 3:
        critic = at_choices
        notes.append("Forced throws are left out, since the learner seems not to train on them.")
    return _check_critic(critic, steps, None if before is None else before / scale, notes)


def check_watched(agent: Any, view: Any, gamma: float, steps: int) -> Checkup:
    """Check an agent that nobody has described, such as the one that a homework entry watches.

    A table by index, a torch module or declared values may be a Q function, or mere preferences.
    They are taken for a Q only if they lie where a right or a known faulty learner's Q does.
    """
    if sb3.is_model(agent):
        return checkup(view, agent)
    is_values = isinstance(agent, Declared) and agent.output == "values" and agent.takes_batch
    if is_values or is_bare_module(agent) or np.ndim(agent) == 2:
        q = agent.function if is_values else agent
        with suppress(InputError):  # It gives actions, or takes another form of observation.
            result = checkup(view, q=q, gamma=gamma, steps=steps)
            if result.verdict != "unexplained":
                return result
            doubt = "That is a fault if these are action values, but not if they are preferences."
            return replace(result, verdict="inconclusive", reason=f"{result.reason} {doubt}")
    return checkup(view, adapt(agent, view), gamma=gamma, steps=steps)


def _read(name: str, given: Any, view: View, width: int) -> tuple[Floats, Floats]:
    """The live observations' values and the final ones' best."""
    table = view.table
    live, final = learned_values(name, given, view, width)
    live = _as_played(live, mdp_of(table).legal[:, :width])
    if not (finite := np.isfinite(live).all(axis=1)).all():
        row = table.index.rows[table.index.live][finite.argmin()]
        raise InputError(
            f"{name} is NaN or infinite for {np.count_nonzero(~finite):,} of {len(live):,} "
            f"observations, such as {table.layout.named(row.tolist())}"
        )
    final = np.where(np.isfinite(final), final, 0).max(axis=1)
    return live.clip(-LARGEST, LARGEST), final.clip(-LARGEST, LARGEST)


def _as_played(values: Floats, legal: Bools) -> Floats:
    """One value for ROLL and for the illegal actions, which are played as ROLL.

    A learner that masks those may hold anything for them. One that does not has learned much the
    same for each, and has practised the highest.
    """
    rolls = values[:, :1]
    if not legal.all() and np.isfinite(values).all():
        gaps = np.abs(values - rolls)[~legal]
        if np.median(gaps) < 0.1 * np.ptp(values[legal]):
            rolls = np.where(legal, rolls, values).max(axis=1, keepdims=True).clip(min=rolls)
    return np.where(legal & (np.arange(values.shape[1]) != Move.ROLL), values, rolls)


def _check_policy(actor: Actor, steps: int | None) -> Checkup:
    finding, none = diagnose(None, actor, steps, None), np.empty(0)
    figures = None, None, None, actor.regret
    return Checkup(finding.verdict, finding.reason, *figures, (), none, none, none, None)


def _check_critic(
    critic: Critic, steps: int | None, earlier: Floats | None, notes: list[str]
) -> Checkup:
    actor = None if critic.policy is None else Actor(critic.mdp, critic.discount, critic.policy)
    finding, counts = diagnose(critic, actor, steps, earlier), critic.weights > 0
    return Checkup(
        verdict=finding.verdict,
        other_faults=finding.other_faults,
        reason=" ".join([finding.reason, *notes]),
        error=critic.error,
        bias=float(critic.mean(critic.live - critic.exact)),
        slope=critic.slope,
        regret=None if actor is None else actor.regret,
        hidden=hidden_faults(critic),
        learned=critic.live[counts],
        exact=critic.exact[counts],
        weights=critic.weights[counts],
        faulty=None if finding.faulty is None else finding.faulty[counts],
    )
