import json

import pytest

from scc_agents import evaluate, prompt_reward, prompts, solve
from scc_env import Move, NoExactModel
from scc_env.text import rules


@pytest.mark.parametrize(
    ("game", "settings", "count"),
    [("solo", {}, 22), ("pot", {"players": 2}, 286), ("pot", {}, 1540)],
)
def test_there_is_a_row_of_plain_data_for_each_choice(make, game, settings, count):
    env = make(game, **settings)
    rows = prompts(env)
    assert len({row["prompt"][1]["content"] for row in rows}) == len(rows) == count
    assert json.loads(json.dumps(rows)) == rows
    assert all(row["prompt"][0] == {"role": "system", "content": rules(env)} for row in rows)
    assert all(min(row["costs"]) == row["costs"][Move[row["answer"]]] == 0 for row in rows)


def test_solos_figures_are_those_of_a_hand_calculation(make):
    rows = prompts(make("solo"))
    [row] = (r for r in rows if "is 12. You have 2 throws" in r["prompt"][1]["content"])
    second_throw = (7 * 21 + 8 * 5 + 9 * 4 + 10 * 3 + 11 * 2 + 12) / 36
    assert row["costs"] == pytest.approx([12 - second_throw, 0])
    assert row["visits"] == pytest.approx(20 / 6**5)  # three sixes, a five and a four
    assert row["answer"] == "KEEP"


def test_the_night_has_its_questions_and_costs_by_action(make):
    env = make("night", players=2, pots=1, seat=0, observation="text")
    rows = prompts(env)
    asked = [row for row in rows if row["prompt"][1]["content"].endswith("ROLL or SIT_OUT?")]
    assert len(asked) == 9
    assert all(row["costs"][Move.KEEP] == row["costs"][Move.ROLL] for row in asked)
    regret = sum(row["visits"] * row["costs"][Move[row["answer"]]] for row in rows)
    assert regret == evaluate(solve(env).policy, env).regret == 0


def test_a_table_with_no_exact_model_is_refused(make):
    with pytest.raises(NoExactModel):
        prompts(make("match", players=3))


def test_a_reply_earns_the_negative_of_its_cost_in_either_of_trls_forms():
    replies = [r"\boxed{ROLL}", "keep", "I will not keep", "[SIT_OUT]"]
    messages = [[{"role": "assistant", "content": reply}] for reply in replies]
    for completions in (replies, messages):
        rewards = prompt_reward(completions=completions, costs=[[0.25, 0]] * 4, prompts=None)
        assert rewards == [-0.25, 0, -1.25, -1.25]
    assert prompt_reward(["?"], [[0, 0]]) == [-1]
    with pytest.raises(ValueError, match="2 completions and 1 rows"):
        prompt_reward(["keep", "roll"], [[0, 1]])
