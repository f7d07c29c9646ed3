"""Verdicts on tabular learners. They learn from sampled steps, and never see the model."""

import gymnasium
import numpy as np
import pytest
import torch

from scc_agents import NoExactModel, batched, checkup, evaluate, values
from scc_env.checks import InputError

CHECKUP = "ShipCaptainCrewCheckup-v0"
STATES = 70
TRAINED = {"gamma": 0.8, "steps": 90_000}


def played(obs):
    """The policy that the sampled steps follow."""
    return 0.5


def learn(steps, width=2, gamma=0.8, sweeps=25, rate=1.0, first=0.0, best=np.max, **changes):
    """Move every entry towards its mean target, again and again. At a width of 1 it learns V."""
    steps = steps._replace(**changes)
    pairs = (steps.observations * width + steps.actions % width).ravel()
    counts = np.bincount(pairs, minlength=STATES * width)
    q = np.zeros((STATES, width)) + first
    for _ in range(sweeps):
        targets = steps.rewards + gamma * ~steps.terminated * best(q, axis=1)[steps.following]
        errors = targets.ravel() - q.ravel()[pairs]
        q += rate * (np.bincount(pairs, errors, q.size) / counts.clip(1)).reshape(q.shape)
    return q


@pytest.fixture(scope="module")
def steps(play):
    return play(observation="index")


def late(flags):
    return np.roll(flags, 1, axis=0)


def restarted(steps):
    return np.where(steps.terminated, steps.returned, steps.following)


PLANTED = [
    ("bootstraps-past-end", lambda s: {"terminated": s.terminated & False, "first": 0.5}),
    (
        "bootstraps-past-end",
        lambda s: {"terminated": s.terminated & False, "following": s.returned},
    ),
    ("truncation-as-end", lambda s: {"terminated": s.terminated | s.truncated}),
    ("reset-as-next", lambda s: {"following": s.returned}),
    ("done-shifted", lambda s: {"terminated": late(s.terminated)}),
    ("done-shifted", lambda s: {"terminated": late(s.terminated), "following": restarted(s)}),
    (
        "done-shifted",
        lambda s: {"terminated": late(s.terminated | s.truncated), "following": s.returned},
    ),
    ("done-shifted", lambda s: {"terminated": np.roll(s.terminated, -1, axis=0)}),
    ("no-discount", lambda s: {"gamma": 1.0}),
    ("no-bootstrap", lambda s: {"sweeps": 1}),
    ("no-bootstrap", lambda s: {"sweeps": 1, "first": -0.1}),
    ("lost-rewards", lambda s: {"rewards": s.rewards * s.terminated}),
    ("lost-rewards", lambda s: {"rewards": s.rewards * (s.terminated | s.truncated)}),
]


@pytest.mark.parametrize(("fault", "plant"), PLANTED)
def test_a_planted_fault_is_named_in_q_and_in_v(env, steps, fault, plant):
    result = checkup(env, q=learn(steps, **plant(steps)), **TRAINED)
    assert (result.verdict, result.is_fault) == (fault, True)
    assert checkup(env, played, v=learn(steps, 1, **plant(steps)), **TRAINED).verdict == fault


def test_bootstrapping_a_truncation_from_the_state_that_it_left_is_named(env, steps):
    q = learn(steps, following=np.where(steps.truncated, steps.observations, steps.following))
    assert checkup(env, q=q, gamma=0.8).faults == ("bootstraps-own-state",)


def test_filler_is_named_alone_and_with_truncation_as_end(env, play):
    steps = play(mode="NextStep", observation="index")
    alone = checkup(env, played, v=learn(steps, 1), **TRAINED)
    assert not checkup(env, played, v=learn(steps, 1), gamma=0.8).is_fault  # It may be young.
    assert alone.faults == ("autoreset-filler",) and alone.slope < 0.8
    q = learn(steps, terminated=steps.terminated | steps.truncated)
    pair = checkup(env, q=q, gamma=0.8)
    assert pair.faults == ("truncation-as-end", "autoreset-filler")
    with pytest.raises(AssertionError, match="autoreset-filler: the learner learns from the step"):
        pair.raise_on_fault()


def test_a_trace_that_crosses_episodes_is_named(env, steps):
    v, counts = np.zeros(STATES), np.bincount(steps.observations.ravel(), minlength=STATES)
    for _ in range(25):
        returns = steps.rewards + 0.8 * ~steps.terminated * v[steps.following]
        for t in reversed(range(len(returns) - 1)):
            ahead = 0.35 * ~steps.terminated[t] * v[steps.following[t]] + 0.65 * returns[t + 1]
            returns[t] = steps.rewards[t] + 0.8 * ahead
        v = np.bincount(steps.observations.ravel(), returns.ravel(), STATES) / counts.clip(1)
    assert checkup(env, played, v=v, gamma=0.8).faults == ("trace-crosses-episodes",)


def test_values_that_have_stopped_short_are_told_from_those_on_their_way(env, steps):
    def verdict(earlier):
        return checkup(env, q=q, gamma=0.8, steps=90_000, earlier=earlier).verdict

    q, half_way = (learn(steps, rate=0.1, sweeps=sweeps) for sweeps in (24, 12))
    assert [verdict(None), verdict(half_way)] == ["undertrained"] * 2
    assert verdict(q + np.random.default_rng(0).normal(0, 0.005, q.shape)) == "unexplained"


def test_a_right_learner_is_sound(env, steps):
    result = checkup(env, q=learn(steps), gamma=0.8)
    assert (result.verdict, result.is_fault, result.hidden) == ("sound", False, ())
    assert result.error < 0.015 and result.slope == pytest.approx(1, abs=0.05)


@pytest.mark.parametrize("first", [0.0, 1.0, 20.0, np.random.default_rng(0).normal(size=(70, 2))])
def test_a_right_learner_is_never_accused_on_its_way(env, steps, first):
    for rate, sweeps in [(0.1, 0), (0.01, 1), (0.1, 3), (0.1, 12), (0.1, 30), (0.5, 3), (1, 2)]:
        result = checkup(env, q=learn(steps, rate=rate, sweeps=sweeps, first=first), gamma=0.8)
        assert result.verdict in ("undertrained", "sound"), (rate, sweeps, result)


def test_a_target_that_is_yet_to_be_updated_is_excused_by_the_steps(env, steps):
    q = learn(steps, sweeps=1)
    assert checkup(env, q=q, gamma=0.8, steps=9_000).verdict == "undertrained"
    assert checkup(env, q=q, gamma=0.8, steps=90_000).verdict == "no-bootstrap"
    young = checkup(env, q=q, gamma=0.8)
    assert young.verdict == "undertrained" and "pass steps=" in young.reason


def test_a_critic_is_constant_at_the_mean_and_untrained_elsewhere(env):
    exact = values(played, env, gamma=0.8)
    mean = np.average(exact.v, weights=exact.visits)
    verdicts = [
        checkup(env, played, v=np.full(STATES, x), **TRAINED).verdict for x in (mean, 0, 1, 0.0123)
    ]
    assert verdicts == ["constant-critic", *["undertrained"] * 3]


def test_a_policy_is_accused_only_if_it_has_not_begun_to_improve(env):
    best = values("optimal", env, gamma=0.8).q

    def verdict(sharpness):
        policy = batched(lambda s: sharpness * best[s], "logits")
        return checkup(env, policy, v=values(policy, env, gamma=0.8).v, **TRAINED).verdict

    assert [verdict(-5), verdict(0)] == ["policy-reversed", "policy-ignores-critic"]
    assert [verdict(0.1), verdict(20)] == ["undertrained", "sound"]


@pytest.mark.parametrize(
    ("plant", "words"),
    [
        (lambda s: {"gamma": 0.64}, "a discount of 0.64"),
        (lambda s: {"rewards": -s.rewards}, "the wrong sign"),
        (lambda s: {"best": np.min}, "the worst next action"),
        (lambda s: {"actions": 1 - s.actions}, "reverse order"),
        (lambda s: {"following": s.observations, "gamma": 1.5}, "far beyond"),
    ],
)
def test_a_fault_without_a_name_is_not_given_one(env, steps, plant, words):
    result = checkup(env, q=learn(steps, **plant(steps)), **TRAINED)
    assert result.verdict == "unexplained" and words in result.reason


def test_the_evidence(env):
    exact = values("steady", env, gamma=0.8)
    result = checkup(env, "steady", v=0.5 * exact.v, gamma=0.8)
    mean, square = (np.average(exact.v**power, weights=exact.visits) for power in (1, 2))
    assert (result.error, result.bias) == pytest.approx((square**0.5 / 2, -mean / 2))
    assert result.slope == pytest.approx(0.5)
    assert result.regret == pytest.approx(evaluate("steady", env, gamma=0.8).regret)
    assert checkup(env, v=values("optimal", env, 0.8).v, gamma=0.8).regret is None


def test_the_result_is_shown_in_words_and_in_a_plot(env, steps):
    result = checkup(env, q=learn(steps, following=steps.returned), gamma=0.8)
    assert str(result).startswith("reset-as-next: at a truncation") and "final_obs" in str(result)
    dots = result.plot().axes[0].collections[0].get_offsets()
    assert dots.tolist() == np.column_stack([result.exact, result.learned]).tolist()
    assert "&quot;final_obs" in (page := result._repr_html_()) and "data:image/png" in page


def test_illegal_actions_and_final_observations_may_hold_anything(env):
    exact = values("optimal", env, gamma=0.8)
    named = [env.unwrapped.decode(state) for state in exact.observations]
    exact.q[[each.cargo == 0 for each in named], 1] = -np.inf
    exact.q[[each.rolls_left == 0 for each in named]] = np.nan
    assert checkup(env, q=exact.q, gamma=0.8).error < 1e-9


def test_a_function_gets_batches_as_the_wrapped_env_gives_them():
    bare = gymnasium.make(CHECKUP)
    env = gymnasium.wrappers.TransformObservation(bare, lambda fields: fields[:3] / 4, None)
    exact = values("optimal", env, gamma=0.8)
    known = dict(zip(map(tuple, exact.observations), exact.q, strict=True))
    assert (0.75, 0.25, 3.0) in known
    assert checkup(env, q=lambda batch: [known[tuple(x)] for x in batch], gamma=0.8).error < 1e-9


@pytest.mark.parametrize(
    ("game", "settings", "gamma", "hidden"),
    [
        ("pot", {"players": 2}, 1, "no-discount lost-rewards"),
        ("night", {"players": 2, "pots": 1, "throws": 2}, 0.8, ""),
        ("solo", {"reroll": "either"}, 0.8, "lost-rewards"),
        ("solo", {"throws": 2}, 0.8, "done-shifted no-discount no-bootstrap lost-rewards"),
    ],
)
def test_other_tables_say_what_they_cannot_reveal(make, game, settings, gamma, hidden):
    env = make(game, **settings)
    result = checkup(env, q=values("optimal", env, gamma).q, gamma=gamma)
    assert result.verdict == "sound" and result.error < 1e-8
    at_truncations = "truncation-as-end reset-as-next bootstraps-own-state autoreset-filler"
    assert set(result.hidden) == {*at_truncations.split(), *hidden.split()}
    assert "cannot reveal" in str(result)


def test_another_table_names_what_it_can(make):
    env = make("solo")
    assert checkup(env, q=values("optimal", env, 1).q, gamma=0.5).verdict == "no-discount"


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ({"q": np.zeros((2, STATES))}, r"q has shape \(2, 70\), and needs \(70, 2\)"),
        ({"v": np.zeros((STATES, 2))}, r"v has shape \(70, 2\), and needs \(70,\)"),
        ({"v": lambda batch: 0.5}, r"v has shape \(\)"),
        ({"v": lambda batch: 1 / 0}, "v raised ZeroDivisionError"),
        ({"v": np.full(STATES, np.nan)}, "NaN or infinite for 56 of 56"),
        ({"q": {0: [0, 0]}}, "must be an array of numbers"),
        ({}, "either q= or v="),
        ({"q": np.zeros((STATES, 2)), "v": np.zeros(STATES)}, "either q= or v="),
        ({"v": np.zeros(STATES), "gamma": None}, "needs gamma="),
        ({"v": np.zeros(STATES), "gamma": 1.2}, "gamma must be"),
        ({"v": np.zeros(STATES), "steps": -1}, "steps must be"),
        ({"v": np.zeros(STATES), "reward_scale": 0}, "reward_scale must be"),
        ({"v": np.zeros(STATES), "temperature": -1}, "temperature must be"),
        ({"v": np.zeros(STATES), "bootstraps": "no"}, "bootstraps must be"),
        ({"v": np.zeros(STATES), "earlier": np.zeros(3)}, "earlier has shape"),
        (dict.fromkeys(["v", "earlier"], np.zeros(STATES)), "keep a copy"),
        ({"policy": "bold", "earlier": np.zeros(STATES)}, "needs q= or v= too"),
    ],
)
def test_bad_input_is_refused(env, given, words):
    with pytest.raises(InputError, match=words):
        checkup(env, **{"gamma": 0.8, **given})


def test_a_table_with_no_exact_model_or_too_large_a_one_is_refused(make, monkeypatch):
    with pytest.raises(NoExactModel):
        checkup(make("match", players=5), v=np.zeros(3), gamma=1)
    monkeypatch.setattr("scc_agents.checking.bellman.MAX_TRANSITIONS", 100)
    with pytest.raises(InputError, match="up to 100 transitions"):
        checkup(make("solo", luck=0.1), v=np.zeros(3), gamma=1)


def test_a_critic_may_take_text_or_only_tensors():
    worded = gymnasium.make(CHECKUP, observation="text")
    exact = values(played, worded, gamma=0.8)
    by_text = dict(zip(exact.observations, exact.v, strict=True))
    result = checkup(worded, played, v=lambda texts: [by_text[each] for each in texts], **TRAINED)
    assert result.error == pytest.approx(0, abs=1e-6)

    numbered = gymnasium.make(CHECKUP, observation="index")
    table = torch.tensor(values(played, numbered, gamma=0.8).v)
    result = checkup(numbered, played, v=lambda states: table.index_select(0, states), **TRAINED)
    assert result.error == pytest.approx(0, abs=1e-6)
