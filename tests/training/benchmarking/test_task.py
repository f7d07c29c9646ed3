import copy
import pickle
import re
from contextlib import suppress
from functools import partial
from itertools import count, cycle
from pathlib import Path

import numpy as np
import pytest
from gymnasium.spaces import Discrete
from gymnasium.vector import AsyncVectorEnv
from gymnasium.wrappers import TransformObservation
from stable_baselines3 import PPO

from scc_agents import batched, evaluate, values
from scc_env.checks import InputError, PolicyError
from scc_training.benchmarking.algorithms import built_in
from scc_training.benchmarking.scramble import scramble_for
from scc_training.benchmarking.task import Budget, run_algorithm
from scc_training.benchmarking.tasks import STANDARD, task_specs

TORCH_PPO = Path(__file__).parents[3] / "examples" / "torch_ppo.py"


def stock_ppo(task):
    model = PPO("MlpPolicy", task.make_sb3(16), n_steps=8, n_epochs=1, seed=task.seed, device="cpu")
    task.watch(model)
    model.learn(10**9)


def torch_example(task):
    """The script as it stands, but for two lines and its size."""
    text = TORCH_PPO.read_text()
    for old, new in (
        (r'gymnasium.make_vec\(\s*"scc_env:ShipCaptainCrew-v0",', "task.make_vec("),
        (r"\noptimizer =", r"\ntask.watch(batched(actor, output='logits'))\noptimizer ="),
        ("512, 16, 100, 8", "16, 8, 100, 1"),
    ):
        text, found = re.subn(old, new, text)
        assert found == 1
    exec(text, {"task": task})


def play(env, action=0):
    env.reset()
    while True:
        if env.step(action)[2]:
            env.reset()


@pytest.mark.parametrize("name", ["ppo", "dqn", "a2c", "q", "stock", "torch", "tabular"])
def test_any_loop_runs_under_the_budget_and_evaluating_disturbs_none(name, pot, q_learning):
    own = {"stock": stock_ppo, "torch": torch_example, "tabular": q_learning}
    learn = own.get(name) or partial(built_in, name)
    steps, many = {"tabular": (600, 50), "stock": (600, 3), "torch": (600, 3)}.get(name, (90, 3))
    once, often = (run_algorithm(learn, pot, 1, Budget(steps, n)) for n in (1, many))
    assert [point.steps for point in often.curve] == [steps * k // many for k in range(1, many + 1)]
    assert 0.9 * steps <= once.used == often.used <= steps
    assert once.curve[-1].value == often.curve[-1].value
    assert len({point.value for point in often.curve}) > 1  # it is the live agent that is read


def test_a_checkpoint_reads_the_agent_that_has_had_just_so_many_steps(pot):
    def learn(task):
        env = task.make()
        for step in count():
            task.watch(f"threshold-{2 + step}")
            env.reset()
            with suppress(Exception):  # which must not catch the end of the budget
                env.step(0)

    curve = run_algorithm(learn, pot, 0, Budget(7, 3)).curve
    assert [(point.steps, point.regret) for point in curve] == [
        (steps, evaluate(f"threshold-{2 + steps}", pot).regret) for steps in (2, 4, 7)
    ]


def test_all_envs_share_the_budget_and_a_step_that_only_resets_is_free(pot):
    real = []

    def learn(task):
        task.watch("bar")
        single, games = task.make(), task.make_vec(8)
        single.reset()
        copy.deepcopy(single).step(0)
        games.reset()
        ended = np.zeros(8, dtype=bool)
        while True:
            playing, ended = (~ended).sum(), games.step(np.zeros(8, dtype=int))[2]
            real.append(playing)

    used = run_algorithm(learn, pot, 0, Budget(200, 1)).used
    assert 200 - 8 < used == 1 + sum(real[:-1]) <= 200 < 8 * len(real)  # The last passes it.


def test_an_agent_is_shown_what_its_wrappers_showed_it(pot):
    def learn(task):
        env = task.make(observation="index")
        last = env.observation_space.n - 1
        task.watch(values("optimal", env).q[::-1])
        play(TransformObservation(env, lambda state: last - state, Discrete(last + 1)))

    assert run_algorithm(learn, pot, 0, Budget(10, 1)).curve[0].regret < 1e-9
    scrambled = run_algorithm(learn, pot, 0, Budget(10, 1), scramble_for("key", pot))
    assert scrambled.read_as.startswith("an array, greedy") and scrambled.curve[0].regret > 0.05


@pytest.mark.parametrize("names_one", [True, False])
def test_envs_that_show_different_observations_need_one_to_be_named(pot, names_one):
    def learn(task):
        bare = task.make(observation="index")
        last = bare.observation_space.n - 1
        turned = TransformObservation(bare, lambda state: last - state, Discrete(last + 1))
        task.watch(values("optimal", bare).q[::-1], turned if names_one else None)
        for env in cycle([turned, turned, bare]):
            env.reset(), env.step(0)

    if names_one:
        assert (
            max(point.regret for point in run_algorithm(learn, pot, 0, Budget(6, 3)).curve) < 1e-9
        )
    else:
        with pytest.raises(InputError, match=r"observations differ.*watch\(agent, env\)"):
            run_algorithm(learn, pot, 0, Budget(6, 1))


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("then", ["returns", "plays on", "raises"])
def test_a_learner_may_finish_its_last_game_and_then_fit(pot, seed, then):
    def learn(task):
        env, gathered = task.make(), 0
        task.watch("bar")
        while gathered < task.steps:
            over, _ = False, env.reset()
            while not over:
                over, gathered = env.step(0)[2], gathered + 1
        assert gathered > task.steps, "these seeds must pass the budget"
        task.watch("steady")
        {"plays on": play, "raises": lambda _: 1 / 0}.get(then, id)(env)

    outcome = run_algorithm(learn, pot, seed, Budget(1, 1))
    last = evaluate("steady" if then == "returns" else "bar", pot)
    assert [point.regret for point in outcome.curve] == [last.regret]
    assert outcome.probs == last.probs.tobytes() and outcome.read_as == "a built-in bot"
    assert ("ZeroDivisionError" in str(outcome.notes)) == (then == "raises")


@pytest.mark.parametrize(("size", "bot"), [(8, "steady"), (60, "bar")])
def test_a_vector_env_may_pass_the_budget_by_a_little_and_then_fit(pot, size, bot):
    def learn(task):
        games = task.make_vec(size, autoreset_mode="SameStep")
        task.watch("bar"), games.reset()
        for _ in range(0, task.steps, size):
            games.step(np.zeros(size, dtype=int))
        task.watch("steady")

    assert run_algorithm(learn, pot, 0, Budget(100, 1)).curve[0].regret == evaluate(bot, pot).regret


def test_each_seed_has_its_own_dice_even_if_the_algorithm_fixes_one(pot):
    dealt = []

    def learn(task):
        task.watch("bar")
        dealt.append(task.make_vec(20).reset(seed=0)[0].tolist())
        play(task.make())

    for seed in 0, 0, 1:
        run_algorithm(learn, pot, seed, Budget(1, 1))
    assert dealt[0] == dealt[1] != dealt[2]


def test_an_algorithm_may_watch_late_and_return_early(pot):
    def learn(task):
        env = task.make()
        for _ in range(15):
            env.reset()
            env.step(0)
        task.watch("steady")

    curve, used, *_ = run_algorithm(learn, pot, 0, Budget(30, 3))
    steady = evaluate("steady", pot).regret
    assert (used, [point.regret for point in curve]) == (15, [None, steady, steady])


@pytest.mark.parametrize(
    ("learn", "error", "words"),
    [
        (lambda task: task.watch("bar"), InputError, "never steps"),
        (lambda task: play(task.make()), InputError, r"never calls task\.watch"),
        (lambda task: task.make(observation="index").P, AttributeError, "learns from its steps"),
        (lambda task: task.make().reset(options={"dice": [6]}), InputError, "cannot be scripted"),
        (lambda task: play(AsyncVectorEnv([task.make]), [0]), InputError, "would not be counted"),
        (lambda task: task.make_vec(11).step(np.zeros(11, int)), InputError, "11 envs is over"),
        (
            lambda task: (task.watch({}), play(task.make())),
            PolicyError,
            "has no entry.*defaultdict",
        ),
        (lambda task: pickle.dumps(task.make()), InputError, "would not be counted"),
        (
            lambda task: (task.watch(batched(len, "probs")), play(task.make())),
            PolicyError,
            "gave probs of shape",
        ),
    ],
)
@pytest.mark.filterwarnings("ignore:.*ERROR")  # AsyncVectorEnv logs its workers' errors.
def test_what_cannot_be_evaluated_raises_with_the_cause(learn, error, words, pot):
    with pytest.raises(error, match=words):
        run_algorithm(learn, pot, 0, Budget(10, 2))


def test_the_standard_tasks_never_change():
    def table(bot, players):
        others = {"opponents": [bot] * (players - 1), "opponent_luck": [0] * (players - 1)}
        return {"players": players, "seat": None, "luck": 0, **others}

    pot, duel = table("bar", 4), table("steady", 2)
    assert {s.name: (s.variant, s.table.settings()) for s in task_specs(STANDARD.keys())} == {
        "pot": ("pot", pot | {"ties": "ride"}),
        "crowd": ("pot", table("bar", 10) | {"ties": "ride"}),
        "either": ("pot", pot | {"ties": "ride", "reroll": "either"}),
        "match": ("match", duel | {"rounds": 5}),
        "race": ("race", duel | {"target": 50}),
        "night": ("night", pot | {"pots": 10, "start": "winner"}),
    }


@pytest.mark.parametrize("obeys", [True, False])
def test_a_table_is_read_under_the_mask_if_its_learner_obeys_it(make, obeys):
    night = make("night", players=2, pots=1)

    def learn(task):
        env = task.make(observation="index")
        task.watch(np.tile([-2.0, -1.0, 0.0, -3.0], (env.observation_space.n, 1)))
        while True:
            (_, info), over = env.reset(), False
            while not over:
                _, _, over, _, info = env.step(info["action_mask"][1] if obeys else 2)

    [point] = run_algorithm(learn, night.unwrapped.table, 0, Budget(200, 1)).curve
    assert point.value == evaluate(lambda o: obeys, night).value
