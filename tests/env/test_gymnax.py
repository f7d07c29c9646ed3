"""`examples/run.py gymnax` runs these in an environment of their own, as gymnax caps Gymnasium."""

import subprocess
import sys

import numpy as np
import pytest

pytest.importorskip("gymnax")

import gymnasium
import jax
import jax.numpy as jnp
from gymnax import wrappers

from scc_agents import batched, check_transitions, checkup, evaluate, values
from scc_env import Move, NoExactModel
from scc_env.gymnax import EnvState, make

jax.config.update("jax_disable_most_optimizations", True)  # compiling is most of the time

ENVS = 2048
TABLES = {
    "pot": {"players": 3, "opponents": ["bold", "random"], "ties": "split", "luck": 0.3},
    "solo": {"reroll": "either", "throws": 4},
    "match": {"rounds": 2},
    "race": {"target": 6, "throws": 2},
    "night": {"players": 2, "pots": 2, "throws": 2},
    "checkup": {},
}


def rollout(env, params, policy, steps, seed=0):
    """(steps, ENVS) of each thing that a step gives, with `policy(key, obs)` as the agent."""

    def step(carry, key):
        obs, state = carry
        action_key, step_key = jax.random.split(key)
        action = policy(action_key, obs)
        next_obs, state, reward, *flags, info = env.step(step_key, state, action, params)
        seen = {"obs": obs, "action": action, "reward": reward, "next": next_obs, "flags": flags}
        return (next_obs, state), info | seen

    def play(key):
        reset_key, key = jax.random.split(key)
        return jax.lax.scan(step, env.reset(reset_key, params), jax.random.split(key, steps))[1]

    keys = jax.random.split(jax.random.key(seed), ENVS)
    return jax.tree.map(np.asarray, jax.jit(jax.vmap(play, out_axes=1))(keys))


def uniform(env):
    return lambda key, obs: env.action_space().sample(key)


def assert_frequencies(counts, probs):
    """Nothing impossible happened, and the rest passes a chi-squared test at about 5 sigma."""
    assert not counts[probs == 0].any()
    expected = counts.sum(axis=-1, keepdims=True) * probs
    common = expected >= 10
    chi_squared = ((counts - expected)[common] ** 2 / expected[common]).sum()
    assert common.sum() > 10 and chi_squared < common.sum() + 5 * np.sqrt(2 * common.sum())


@pytest.mark.parametrize("name", TABLES)
def test_play_follows_the_exact_model(name):
    env, params = make(name, observation="index", **TABLES[name])
    twin = env.gymnasium_env(env).unwrapped
    size, moves = env.observation_space(params).n, env.num_actions
    weights = np.random.default_rng(0).dirichlet(np.ones(moves), size)
    logits = jnp.log(weights)
    got = rollout(env, params, lambda key, obs: jax.random.categorical(key, logits[obs]), 40)
    terminated, truncated = got["flags"]
    done, final = terminated | truncated, got["final_observation"]

    stored = got["obs"], got["action"], got["reward"], final, terminated
    assert check_transitions(env, *stored).cause is None
    assert (got["next"] == final)[~done].all() and (got["discount"] == ~terminated).all()
    starts = np.concatenate([got["obs"][0], got["next"][done]])
    assert_frequencies(np.bincount(starts, minlength=size), twin.initial_state_distrib)

    pairs = got["obs"] * moves + got["action"]
    commonest = np.bincount(pairs.ravel()).argsort()[-60:]
    counts = np.array([np.bincount(final[pairs == pair], minlength=size) for pair in commonest])
    probs = np.zeros(counts.shape)
    for row, pair in zip(probs, commonest, strict=True):
        for prob, following, _, _ in twin.P[pair // moves][pair % moves]:
            row[following] += prob
    assert_frequencies(counts, probs)

    # Truncating 40% of the unfinished steps is in effect a discount.
    gamma = 0.6 if name == "checkup" else 1.0
    assert truncated[~terminated].mean() == pytest.approx(1 - gamma, abs=0.01)
    assert not (terminated & truncated).any() and done.any(axis=0).all()
    returns = (got["reward"] * (done.cumsum(axis=0) - done == 0)).sum(axis=0)
    exact = evaluate(
        batched(lambda obs: np.log(weights[obs]), "logits", masked=False), env, gamma
    ).value
    assert abs(returns.mean() - exact) < 4 * returns.std() / np.sqrt(ENVS)

    seen, first = np.unique(got["next"], return_index=True)
    masks = got["action_mask"].reshape(-1, moves)[first]
    for number, mask in zip(seen, masks, strict=True):
        o = twin.decode(number)
        asked = o.rolls_left == twin.table.house.throws
        legal = [True, o.cargo > 0, o.cargo > 0 and hasattr(o, "high"), asked]
        assert mask.tolist() == legal[:moves]
    assert masks[:, -1].any()


@pytest.mark.parametrize("name", ["match", "night"])
def test_the_encodings_show_one_game_as_the_gymnasium_envs_do(name):
    envs = {
        o: make(name, observation=o, **TABLES[name])[0] for o in ("index", "fields", "features")
    }
    index = envs["index"]
    twin = index.gymnasium_env(index).unwrapped
    sizes = index.state_space(index.default_params).spaces
    situations, turns = sizes["situation"].n, sizes["turn"].n
    situation, turn = np.divmod(np.arange(situations * turns), turns)
    states = EnvState(time=0 * turn, situation=situation, turn=turn)
    shown = {o: np.asarray(jax.jit(jax.vmap(env.get_obs))(states)) for o, env in envs.items()}
    live = twin.table.index.live
    numbers, first = np.unique(shown["index"], return_index=True)
    assert set(range(len(live))) <= set(numbers.tolist())
    for encoding in "fields", "features":
        env = envs[encoding]
        expected = values("bar", env.gymnasium_env(env)).observations
        observations = shown[encoding][first[numbers >= 0]]
        np.testing.assert_allclose(observations[live], expected, atol=1e-6)
        space = env.observation_space()
        assert space.contains(observations)
        assert (observations.shape[1:], observations.dtype) == (space.shape, space.dtype)


def test_gymnaxs_wrappers_work_and_evaluate_sees_through_them():
    bare, params = make(observation="features", players=2)
    env = wrappers.FlattenObservationWrapper(bare)
    env = wrappers.LegacyStepAPIWrapper(wrappers.LogWrapper(env))
    got = rollout(env, params, lambda key, obs: obs[10] > 0.5, 16)
    [done] = got["flags"]
    assert (done == got["terminated"]).all()
    returns = got["returned_episode_returns"][done]
    exact = evaluate(batched(lambda obs: jnp.asarray(obs)[:, 10] > 0.5, "actions"), env)
    assert exact.value == evaluate("threshold-9", gymnasium.make(bare.name, players=2)).value
    assert abs(returns.mean() - exact.value) < 4 * returns.std() / np.sqrt(len(returns))
    obs, state = env.reset(jax.random.PRNGKey(0), params)
    assert env.action_mask(state).tolist() == [True, obs[2] == 1]
    with pytest.raises(ValueError, match="StickyActionWrapper may change the game"):
        evaluate("bar", wrappers.LogWrapper(wrappers.StickyActionWrapper(bare, 0.5)))


def test_gymnaxs_adapter_to_gymnasium():
    env = wrappers.GymnaxToGymWrapper(make("solo")[0], seed=0)
    assert np.asarray(env.reset()[0]) in env.observation_space
    assert sum(env.step(Move.ROLL)[2] for _ in range(2)) == 1


def test_checkup_takes_the_env_and_a_jax_table():
    env, _ = make("ShipCaptainCrewCheckup-v0", observation="index")
    for gamma, verdict in (0.8, "sound"), (1, "no-discount"):
        q = jnp.asarray(values("optimal", env, gamma).q)
        assert checkup(env, q=q, gamma=0.8).verdict == verdict
    assert evaluate(q, env).regret < 1e-6


def test_a_time_limit_truncates_and_resets():
    env, params = make("match", rounds=3)
    got = rollout(env, params.replace(max_steps_in_episode=2), lambda key, obs: 0, 4)
    terminated, truncated = got["flags"]
    assert not terminated.any() and (truncated.T == [False, True] * 2).all()
    rounds_left = got["final_observation"][1, :, 7], got["next"][1, :, 7]
    assert (rounds_left[0] == 1).all() and (rounds_left[1] == 2).all()


def test_step_env_neither_resets_nor_hides_a_bad_action():
    env, params = make("solo", throws=2)
    key = jax.random.key(0)
    _, state = env.reset(key)
    step = jax.jit(jax.vmap(env.step_env, (None, None, 0, None)))
    obs, _, reward, terminated, _ = step(key, state, jnp.array([0, 2, -1]), params)
    assert terminated.all() and obs[0, 1] == 0 and reward[0] == obs[0, 2]
    assert np.isnan(reward[1:]).all()
    for action in 0.5, jnp.zeros(3, int):
        with pytest.raises(ValueError, match="one integer"):
            env.step(key, state, action)


def test_what_cannot_be_compiled_is_refused_with_the_cause():
    with pytest.raises(NoExactModel, match="too large"):
        make("ShipCaptainCrewMatch-v0", players=3)
    generator = np.random.default_rng(0)
    with pytest.raises(NoExactModel, match="random or has memory"):
        make(players=2, opponents=lambda o: generator.random() < 0.5)
    with pytest.raises(ValueError, match="max_steps_in_episode"):
        make(max_episode_steps=5)
    with pytest.raises(ValueError, match="CartPole"):
        make("CartPole-v1")


def test_importing_the_package_loads_no_jax():
    code = "import sys, scc_env, scc_agents; sys.exit('jax' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_gymnax_knows_the_ids():
    env, params = pytest.importorskip("gymnax").make("ShipCaptainCrewNight-v0", players=2, pots=1)
    assert env.num_actions == 4 and params == env.default_params
