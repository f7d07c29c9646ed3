import json
import random
import re
import warnings
from collections import defaultdict
from pathlib import Path

import numpy as np
import pytest
from gymnasium.wrappers import TransformObservation
from stable_baselines3 import PPO

from scc_agents import batched, evaluate, load
from scc_agents.io import progress
from scc_env import Move, bots
from scc_env.checks import InputError, PolicyWarning
from scc_training.report import build, table_sizes
from scc_training.report.document import full
from scc_training.report.headline import show
from scc_training.report.markdown import as_markdown
from scc_training.report.sections.method import disagreements
from scc_training.report.writing import write_report

RUN = Path(__file__).parents[2] / "fixtures" / "format_1" / "ppo"


@pytest.fixture
def write(make, tmp_path, monkeypatch):
    monkeypatch.setattr(table_sizes, "SIZES", (3,))
    monkeypatch.setattr(bots, "CHARACTERS", (bots.bar,))

    def run(policies, game="pot", episodes=100, **settings):
        settings = settings if game == "solo" else {"players": 2, **settings}
        return write_report(policies, make(game, **settings), tmp_path, episodes=episodes)

    return run


def test_policies_may_be_names_paths_or_live_objects(write, make, tmp_path, capsys):
    def bar(o):
        return o.cargo >= 9

    model = PPO.load(RUN / "model.zip")
    report = write([bar, lambda o: True, lambda o: False, bots.sharp, "steady", RUN, model])
    values = {entry.name: entry.value for entry in report.graded}
    assert list(values) == ["bar (2)", "lambda", "lambda (2)", "sharp", "steady", str(RUN), "PPO"]
    assert values["bar (2)"] == evaluate(bar, make(players=2)).value
    assert values["PPO"] == pytest.approx(values[str(RUN)])
    assert {path.suffix for path in tmp_path.iterdir()} == {".html", ".md", ".json"}
    assert capsys.readouterr().out == ""


def test_an_agent_is_shown_what_the_wrapped_env_gives(make, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("bot.py").write_text(
        "from scc_agents import batched\nplay = batched(lambda x: x[:, 2] >= 4, 'actions')"
    )
    env = make("solo")
    env = TransformObservation(env, lambda x: x // 2, env.observation_space)
    agents = [batched(lambda x: x[:, 2] >= 4, "actions"), "bot.py:play"]
    values = [entry.value for entry in write_report(agents, env, episodes=100).graded]
    assert values == [evaluate("steady", env).value] * 2
    assert Path("reports/ShipCaptainCrewSolo-v0_1/report.html").exists()


@pytest.mark.parametrize("kind", [list, dict, lambda moves: defaultdict(int, moves)])
def test_a_table_by_index_is_one_policy_and_alarms_nobody_at_other_sizes(write, make, kind):
    env = make(players=2, observation="index").unwrapped
    actions = [int(env.decode(state).cargo >= 8) for state in range(env.observation_space.n)]
    agent = actions if kind is list else kind(dict(enumerate(actions)))
    [entry] = write(agent, observation="index").graded
    assert entry.value == evaluate("steady", env).value and "index" in entry.read_as
    assert [size.players for size in entry.sizes] == [2] and entry.message == ""


@pytest.mark.parametrize(("game", "settings"), [("pot", {"seat": 0}), ("night", {"pots": 1})])
def test_the_optimum_gets_no_warning(write, tmp_path, game, settings):
    assert write("optimal", game, **settings).graded[0].message == ""
    assert "another table" not in (page := (tmp_path / "report.md").read_text())
    assert "notes above" not in page


def test_how_an_agent_was_read_and_any_warning_reach_its_report(write, make, tmp_path):
    def noisy(o):
        warnings.warn("my own doubt", stacklevel=1)
        return o.cargo > 7

    states = make("solo", observation="index").observation_space.n
    agents = {"flat": np.zeros((states, 2)), "noisy": noisy}
    agents["numbered"] = lambda state: int(state) % 2
    with pytest.warns(PolicyWarning) as raised:
        write(agents, "solo", observation="index")
    flat, noisy, numbered = json.loads((tmp_path / "report.json").read_text())["policies"][:3]
    assert "greedy" in flat["read_as"] and "at every choice" in flat["warnings"][0]
    assert noisy["warnings"] == ["my own doubt."]
    assert numbered["read_as"] == "a function, on the index" and not numbered["warnings"]
    page = (tmp_path / "report.html").read_text()
    assert f"Read as {flat['read_as']}." in page and "Warning: my own doubt." in page
    assert len(raised) == 2


def test_with_no_exact_model_a_random_policy_is_promised_only_charts(write):
    coin = random.Random(0)
    [entry] = write(lambda o: coin.random() < 0.5, "match", players=3, rounds=1).graded
    assert "with no charts: it is random" in entry.reason
    assert not re.search("regret|fixes|simulate", entry.reason)


def test_a_run_is_titled_by_its_algorithm_and_its_sampled_row_is_explained(write, make, tmp_path):
    write(RUN, players=4)
    page = (tmp_path / "report.md").read_text()
    assert re.match(r"# PPO \(seed \d+\)\n", page) and "row marked (sampled)" in page
    assert page.index("## Learning") < page.index("## Costliest") and len(page.split()) < 1400
    best = evaluate(load(RUN / "best_model.zip", make()), make()).regret
    assert f"best_model.zip (53,248 steps, regret {100 * best:.3f} pp)" in page
    assert re.search(r"^\| \*\*\S+ \(A\)\*\* \|", page, re.M) and "| vs A | vs bar |" in page


def test_the_cross_check_flags_a_wrong_value_and_not_a_lucky_seed(write, tmp_path):
    report = write(lambda o: o.cargo >= 9, "solo", episodes=10_000)
    entry = report.graded[0]
    assert entry.value < entry.simulated.interval[0]  # this seed is lucky
    assert "| NO |" not in as_markdown(full(report)) and not list(disagreements(report))
    entry.value -= 0.1
    page = as_markdown(full(report))
    assert page.count("| NO |") == 1 and "trust neither" in page.partition("\n## ")[0]


def test_one_policy_or_a_dict_of_names(write):
    assert [entry.name for entry in write("sharp", "solo").graded] == ["sharp"]
    report = write({"mine": "steady", "yours": lambda o: True}, "solo")
    assert [(e.name, e.regret > 1e-9) for e in report.graded] == [("mine", False), ("yours", True)]


@pytest.mark.parametrize(
    ("policies", "settings", "cause"),
    [([], {}, "no policy"), ("bar", {"episodes": 1}, "episodes"), ("bar", {"seed": -1}, "seed")],
)
def test_bad_input_writes_nothing(make, tmp_path, policies, settings, cause):
    with pytest.raises(InputError, match=cause):
        write_report(policies, make(), tmp_path / "out", **settings)
    assert not list(tmp_path.iterdir())


def test_a_random_policy_is_simulated_with_the_reason(write, make, tmp_path):
    coin = random.Random(0)
    report = write(lambda o: o.cargo >= 8 and coin.random() < 0.5, "solo", episodes=4000)
    entry = json.loads((tmp_path / "report.json").read_text())["policies"][0]
    truth = evaluate(lambda o: 0.5 * (o.cargo >= 8), make("solo")).value
    assert entry["regret"] is None and entry["interval"][0] < truth < entry["interval"][1]
    assert not entry["mistakes"] and not entry["strategy"] and not entry["fixes"]
    assert report.graded[0].status == "estimated" and "is random or has memory" in entry["reason"]
    assert "by Monte Carlo, with no exact regret" in (tmp_path / "report.html").read_text()


def test_a_policy_with_memory_is_simulated_head_to_head_too(write):
    calls = []
    report = write(lambda o: calls.append(0) or len(calls) % 3 == 0)
    assert report.graded[0].regret is None and report.graded[0].exploitability is None
    simulated = [[bool(cell.interval) for cell in row] for row in report.head_to_head.values]
    assert simulated == [[True, True], [True, False]]


def test_a_policy_that_raises_in_another_seat_is_noted(write, tmp_path):
    report = write(lambda o: 1 / o.after, seat=0)
    assert report.graded[0].status == "exact" and report.head_to_head.names == ["bar"]
    page = (tmp_path / "report.md").read_text()
    assert "No value head to head, where seats are drawn: it raised ZeroDivisionError" in page
    assert "Figures are missing for lambda" in page


def test_a_policy_that_raises_at_other_sizes_is_noted(written):
    [entry] = (each for each in written("few").report.graded if each.name == "small")
    assert [size.players for size in entry.sizes] == [2, 4]
    page = written("few").text()
    assert "No value at a table of 5 or 6 players: it raised IndexError" in page
    assert "Figures are missing for small" in page


def test_a_broken_policy_is_named_once(write, tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("bot.py").write_text("play = lambda o: 7")
    Path("bad.py").write_text("1 / 0")
    sources = ["bot.py:play", "bot.py:walk", "bad.py:play", "gone.py:play", "gone.zip"]
    show(write(sources, "solo"), tmp_path)
    lines = [line for line in capsys.readouterr().out.splitlines() if "is broken" in line]
    assert [line.count(line[:6]) for line in lines] == [1] * 5, lines


def test_only_a_ranking_of_bots_at_a_large_table_goes_without_fixes(write, monkeypatch):
    policies = [lambda o: True, "bar", "bold", "random", "cautious"]
    assert all(entry.fixes for entry in write(policies, "solo").graded)
    monkeypatch.setattr(build, "MANY_STATES", 10)
    assert all(entry.fixes for entry in write(policies[:4], "solo").graded)
    own, *ours = write(policies, "solo").graded
    assert own.fixes and all(not bot.fixes and "evaluate it alone" in bot.message for bot in ours)


def test_a_long_evaluation_shows_progress_and_a_short_one_does_not(write, capsys, monkeypatch):
    monkeypatch.setattr(progress, "QUIET_SECONDS", float("inf"))
    write("bar", "solo")
    assert capsys.readouterr().err == ""
    monkeypatch.setattr(progress, "QUIET_SECONDS", 0)
    write("sharp")
    err = capsys.readouterr().err
    assert re.match(r"Evaluating: 1 of \d+\nEvaluating: 2 of", err)
    assert "Head to head: 1 of 2" in err


@pytest.mark.parametrize(
    ("game", "settings"),
    [("pot", {}), ("match", {"rounds": 2}), ("race", {"target": 6}), ("night", {"pots": 1})],
)
def test_head_to_head_agrees_with_evaluate_in_every_cell(write, make, game, settings):
    policies = {"shy": lambda o: o.cargo >= 9 if o.cargo else Move.SIT_OUT, "bar": bots.bar}
    report = write(policies, game, **settings)
    for row, policy in zip(report.head_to_head.values, policies.values(), strict=True):
        tables = [make(game, players=2, opponents=each, **settings) for each in policies.values()]
        expected = [evaluate(policy, table).value for table in tables]
        assert [cell.value for cell in row] == pytest.approx(expected, abs=1e-12)


def test_a_report_is_short_in_a_notebook(write):
    report = write({"<b>": "bar"}, "solo")
    assert len(repr(report) + repr(report.graded)) < 250
    assert "&lt;b&gt;" in report._repr_html_()
