import numpy as np
import pytest
from gymnasium.spaces import Box
from gymnasium.vector import SyncVectorEnv
from gymnasium.wrappers import TransformObservation

from scc_agents import batched, evaluate, solve, values
from scc_env.observations.encodings import Features
from scc_training.benchmarking.scramble import scramble_for
from scc_training.benchmarking.task import Budget, run_algorithm

KEY = "key"


def regret(learn, table, key, steps=1):
    scramble = key and scramble_for(key, table)
    return run_algorithm(learn, table, 0, Budget(steps, 1), scramble).curve[-1].regret


def handing_in(agent, observation):
    def learn(task):
        env = task.make(observation)
        task.watch(agent(env))
        env.reset()
        env.step(0)

    return learn


def least_squares(observation):
    """A network of one layer, fitted to the returns of random play."""

    def learn(task):
        games, rng = task.make_vec(task.steps, observation), np.random.default_rng(0)
        sizes = getattr(games.single_observation_space, "nvec", None)

        def inputs(obs):
            if sizes is None:
                return obs.astype(float)
            return np.hstack([np.eye(n)[x] for n, x in zip(sizes, obs.T, strict=True)])

        (obs, info), actions = games.reset(), rng.integers(2, size=task.steps)
        rewards = games.step(actions)[1]
        rows = [(actions == action) & (info["action_mask"][:, 1] == 1) for action in (0, 1)]
        weights = np.array([np.linalg.lstsq(inputs(obs[r]), rewards[r], 1e-9)[0] for r in rows])
        task.watch(batched(lambda obs: inputs(obs) @ weights.T - [1e-6, 0], "values"))

    return learn


def test_a_tabular_learner_cannot_tell(pot, q_learning):
    assert regret(q_learning, pot, KEY, 3000) == regret(q_learning, pot, None, 3000)


@pytest.mark.parametrize("observation", ["features", "fields"])
def test_a_network_cannot_tell(pot, observation):
    plain, scrambled = (regret(least_squares(observation), pot, key, 9000) for key in (None, KEY))
    assert scrambled == pytest.approx(plain) and plain < evaluate("random", pot).regret


def test_an_agent_is_evaluated_on_what_it_saw_through_wrappers_in_a_vector_env(pot):
    seen, asked = set(), set()

    def agent(batch):
        asked.update(map(bytes, batch))
        return batch[:, 0] < 0

    def learn(task):
        env = TransformObservation(task.make("features"), np.negative, Box(-1, 0, (shape,)))
        games = SyncVectorEnv([lambda: env])
        task.watch(batched(agent, "actions"))
        obs, info = games.reset()
        while True:
            seen.update(map(bytes, obs[info["action_mask"][:, 1] == 1]))
            obs, *_, info = games.step([0])

    [shape] = Features(pot).space().shape
    regret(learn, pot, KEY, 200)
    assert len(seen) > 10 and seen <= asked


@pytest.mark.parametrize(
    ("agent", "observation"),
    [
        *((lambda env: "sharp", each) for each in ("fields", "features", "index")),
        *((lambda env: solve(env).policy, each) for each in ("fields", "features", "index")),
        (lambda env: values("optimal", env).q, "index"),
    ],
)
def test_a_ready_made_policy_is_no_better_than_random_play(pot, agent, observation):
    learn, chance = handing_in(agent, observation), evaluate("random", pot).regret
    assert regret(learn, pot, None) < 0.01 * chance
    assert chance <= regret(learn, pot, KEY) <= 1.2 * chance


def test_a_constant_policy_plays_as_ever_and_is_remarked_on(pot):
    learn = handing_in(lambda env: np.zeros((env.observation_space.n, 2)), "index")
    curve, _, [note], *_ = run_algorithm(learn, pot, 0, Budget(1, 1), scramble_for(KEY, pot))
    assert curve[0].regret == regret(learn, pot, None) and "ROLL at every choice" in note


def test_each_key_has_its_own_labels_and_info_gives_none_away(pot):
    seen = []

    def learn(task):
        env = task.make()
        obs, info = env.reset()
        assert obs in env.observation_space and list(info) == ["action_mask"]
        seen.append(obs.tolist())
        task.watch("bar")
        env.step(0)

    for key in KEY, None, "another":
        regret(learn, pot, key)
    assert len(set(map(tuple, seen))) == 3


@pytest.mark.parametrize("observation", ["fields", "features", "index"])
def test_a_state_is_given_as_it_was_shown_and_its_steps_count(pot, observation):
    """The true positions are those of the first reset, and only the steps are spent."""

    def learn(task):
        task.watch("bar")
        env, envs = task.make(observation), task.make_vec(50, observation)
        shown, _ = envs.reset()
        true = envs.states.copy()
        envs.step(np.zeros(50, dtype=int))
        assert np.array_equal(envs.reset(options={"state": shown})[0], shown)
        assert np.array_equal(envs.states, true)
        envs.step(np.zeros(50, dtype=int))
        assert np.array_equal(env.reset(options={"state": shown[7]})[0], shown[7])
        env.step(0)

    assert run_algorithm(learn, pot, 0, Budget(1000, 1), scramble_for(KEY, pot)).used == 101


def test_text_cannot_be_scrambled(pot):
    with pytest.raises(ValueError, match="text cannot be scrambled"):
        regret(handing_in(lambda env: "bar", "text"), pot, KEY)
