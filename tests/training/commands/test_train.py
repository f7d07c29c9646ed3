import json
import re
import shutil
import zipfile
from base64 import b64decode
from pathlib import Path

import pytest
from stable_baselines3 import PPO
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from scc_agents import evaluate, exploitability, load
from scc_training import training
from scc_training.commands.train import main
from scc_training.runs import trainer
from scc_training.runs.record import Run

FORMAT_1 = Path(__file__).parents[2] / "fixtures" / "format_1"
FILES = {"model.zip", "best_model.zip", "run.json", "report.html", "report.md", "report.json"}
FILES |= {".scc-env.json"}
pytestmark = pytest.mark.usefixtures("light_runs")


def read(path):
    return json.loads(Path(path).read_text())


@pytest.fixture
def no_report(monkeypatch):
    monkeypatch.setattr(training, "_report", lambda *_: None)


def test_a_short_run_learns_and_fills_its_folder(command, make):
    code, out, err = command(main, "-n", "2e5")
    folder = Path("logs/ppo/ShipCaptainCrew-v0_1")
    assert code == 0 and {path.name for path in folder.iterdir()} == FILES
    assert "regret" in err and all(name in out for name in ("optimal", "bar", "wins"))

    env, run, report = make(), read(folder / "run.json"), read(folder / "report.json")
    regret = evaluate(PPO.load(folder / "model.zip"), env).regret
    assert regret < evaluate("steady", env).regret < run["curve"][0]["regret"]
    assert regret == run["curve"][-1]["regret"] == report["policies"][0]["regret"]
    assert [entry["kind"] for entry in report["policies"][:2]] == ["policy", "sampled"]
    assert run["format"] == report["format"] == 1 and not report["warnings"]
    best = evaluate(load(folder / "best_model.zip"), env).regret
    assert best == pytest.approx(min(point["regret"] for point in run["curve"]), abs=1e-12)

    data = zipfile.ZipFile(folder / "model.zip").read("data").decode()
    pickles = b"".join(map(b64decode, re.findall(r':serialized:": "([^"]*)"', data)))
    assert b".py" not in pickles and str(Path.cwd()) not in data


def test_self_play_grows_less_exploitable(command, monkeypatch):
    monkeypatch.setattr(trainer, "EVALUATIONS", 12)  # each one seats a new snapshot
    assert command(main, "--self-play", "--algo", "q", "-n", "2e6", "--out", "run").code == 0
    curve = read("run/run.json")["curve"]
    assert curve[-1]["exploitability"] == exploitability(load("run")) < 0.002
    assert curve[0]["exploitability"] > 0.02
    assert not read("run/report.json")["warnings"]


@pytest.mark.parametrize(
    ("words", "table", "exact"),
    [
        ("--env ShipCaptainCrewSolo-v0", {"game": "solo"}, True),
        (
            "--env ShipCaptainCrewMatch-v0 --env-kwargs rounds:2 luck:-0.5",
            {"game": "match", "rounds": 2, "luck": -0.5},
            True,
        ),
        (
            "--ties playoff --opponents bar bold",
            {"ties": "playoff", "opponents": ["bar", "bold"]},
            False,
        ),
    ],
)
def test_other_tables(command, make, words, table, exact):
    short = ["--algo", "q", "-n", 500, "--out", "run", "-tb", "board"]
    assert command(main, *short, *words.split()).code == 0
    report = read("run/report.json")
    assert (report["optimal"] is not None) == (report["policies"][0]["regret"] is not None) == exact
    run, env = read("run/run.json"), make(**table)
    assert run["env"] == report["env"] == env.spec.id
    assert run["tables"] == [report["table"]] == [env.unwrapped.table.settings()]
    assert 500 <= run["timesteps"] < 600
    [curve] = report["curves"]
    assert (curve["low"][-1] < curve["median"][-1] < curve["high"][-1]) != exact  # its interval
    [events] = Path("board").rglob("events.*")
    logged = EventAccumulator(str(events)).Reload().Scalars("eval/value")[-1]
    assert (logged.step, logged.value) == (
        run["timesteps"],
        pytest.approx(run["curve"][-1]["value"]),
    )


def test_a_run_that_is_named_like_a_bot_is_not_taken_for_it(command):
    assert command(main, "--algo", "q", "--env", "solo", "-n", 8, "--out", "sharp").code == 0
    final = read("sharp/run.json")["curve"][-1]
    assert read("sharp/report.json")["policies"][0]["regret"] == final["regret"] > 0.1


def test_a_resumed_run_finishes_its_plan_and_flags_may_repeat_it(command, no_report):
    shutil.copytree(FORMAT_1 / "q", "run")
    run = Run.open(Path("run"))
    run.hyperparams["n_timesteps"] = planned = run.timesteps + 3 * run.hyperparams["n_envs"]
    run.save(Path("run"))
    same = "--algo Q --env pot --players 2 --opponents bar --throws 3 --seed 0 --seeds 1"
    assert command(main, "-i", "run", *same.split(), "--out", "more").code == 0
    assert Run.open(Path("more")).timesteps == planned


@pytest.mark.parametrize(
    ("words", "reason"),
    [
        ("--seed 9 --seeds 5", "--seed cannot become 9 (it was 0)"),
        ("--seeds 5", "--seeds cannot become 5 (it was 1)"),
        ("--algo q", "--algo cannot become 'q' (it was 'ppo')"),
        ("--env solo", "--env cannot become"),
        ("--self-play", "--self-play cannot become True"),
        ("--players 5", "players cannot become 5 (it was 4)"),
        ("--players 4-5", "players cannot become '4-5'"),
        ("--opponents bar bar", "players cannot become"),
        ("--throws 4", "throws cannot become 4 (it was 3)"),
        ("--hyperparams net_arch:[9]", "net_arch cannot become [9]"),
    ],
)
def test_a_resumed_run_refuses_what_it_cannot_change(command, words, reason):
    assert command(main, "-i", FORMAT_1 / "ppo", "-n", 100, *words.split()).refused(reason)
    assert not list(Path().iterdir())


@pytest.mark.filterwarnings("default")
@pytest.mark.parametrize(
    ("words", "warning"),
    [
        ("", None),
        ("-f elsewhere", "-f has no effect, since --out names the folder"),
        ("--device auto", "--device has no effect"),
        ("--hyperparams n_timesteps:99", "n_timesteps has no effect, since -n is given too"),
        ("--hyperparams n_envs:1e3", "8 steps are rounded up to 1,000"),
    ],
)
def test_a_run_that_differs_from_its_flags_says_so(command, no_report, words, warning):
    tiny = ["--algo", "q", "--env", "solo", "-n", 8, "--out", "run"]
    code, _, err = command(main, *tiny, *words.split())
    said = [line for line in err.splitlines() if line.startswith("scc-train: warning: ")]
    assert code == 0 and [warning in line for line in said] == [True] * bool(warning)


@pytest.mark.parametrize(
    ("words", "reason"),
    [
        ("--players 1", "from 2 to 20, not 1"),
        ("--players 2-21", "not 21"),
        ("--players 6-3", "must rise"),
        ("--seat 4", "from 0 to 3, not 4"),
        ("--ties duel", "ride, playoff, split, not 'duel'"),
        ("--opponents nobody", "'nobody'"),
        ("--opponents optimal", "nash"),
        ("--opponents seven.py:play", "returned 7"),
        ("--luck nan", "-1 to 1"),
        ("--env-kwargs luck:2", "-1 to 1, not 2"),
        ("--env-kwargs colour:red", "not 'colour'"),
        ("--env-kwargs players:3 --players 5", "twice"),
        ("--env-kwargs luck:print(1)", "not 'print(1)'"),
        ("--env CartPole-v1", "ShipCaptainCrew-v0"),
        ("--env solo --players 3", "not 'players'"),
        ("--algo sac", "ppo, dqn, a2c, q"),
        ("-n 0", "not 0"),
        ("--hyperparams learning_rat:0.1", "learning_rate"),
        ("--hyperparams learning_rate:-1", "not -1"),
        ("--hyperparams gamma:1.5", "0 to 1"),
        ("--hyperparams gamma", "name:value"),
        ("--hyperparams net_arch:[0]", "not 0"),
        ("--hyperparams batch_size:1000000", "at most n_envs"),
        ("--self-play --opponents bar", "--self-play"),
        ("--seeds 0", "not 0"),
        ("--seed -1", "not -1"),
        ("--device abacus", "abacus"),
        ("--out seven.py/run", "cannot write"),
        ("-f seven.py", "cannot write"),
        ("-i nowhere", "no run.json"),
        ("--nonsense", "--nonsense"),
    ],
)
def test_bad_input_is_refused_before_anything_is_written(command, words, reason):
    Path("seven.py").write_text("play = lambda o: 7")
    assert command(main, *words.split()).refused(reason)
    assert [path.name for path in Path().iterdir()] == ["seven.py"]
