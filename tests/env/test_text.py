"""The game in words: text observations, replies as actions, and the rules for a system prompt."""

import hashlib
import warnings

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from gymnasium.vector import AutoresetMode

from scc_agents import batched, evaluate, single
from scc_env import Move, bots
from scc_env.checks import InputError
from scc_env.policies.trials import trial_choices
from scc_env.text import rules

TABLES = [
    ("solo", {"throws": 4, "luck": 0.5}),
    ("pot", {"players": 2}),
    ("pot", {"players": 3, "ties": "playoff", "reroll": "either"}),
    ("pot", {"opponents": ["picky", "bold"], "ties": "split", "opponent_luck": [0, -1]}),
    ("match", {"rounds": 2}),
    ("race", {"target": 4, "seat": 1}),
    ("night", {"pots": 2, "players": 2, "reroll": "either", "throws": 2}),
]
LARGE = [("match", {"players": 20, "rounds": 100}), ("race", {"players": 20, "target": 1000})]


def keeps_8(text):
    return int(int(text.partition("cargo is ")[2].partition(".")[0]) >= 8)


@pytest.mark.parametrize(("game", "settings"), TABLES + LARGE)
def test_gymnasiums_checker_passes(make, game, settings):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        check_env(make(game, observation="text", **settings).unwrapped, skip_render_check=True)


@pytest.mark.parametrize(("game", "settings"), LARGE)
def test_the_longest_text_is_in_the_space(make, game, settings):
    env = make(game, observation="text", **settings).unwrapped
    layout = env.table.layout
    for row in (np.array(layout.sizes) - 1 + layout.lows, layout.lows):
        assert env.encoding.one((3, 2, 12, 12, 19, 19, 19, *row[7:])) in env.observation_space


@pytest.mark.parametrize(("game", "settings"), TABLES)
def test_each_observation_has_a_text_of_its_own_that_reads_back(make, game, settings):
    env = make(game, observation="text", **settings).unwrapped
    rows = env.table.index.rows
    texts = env.encoding(env.table.layout.encode(rows))
    assert len(set(texts)) == len(rows)
    assert set("".join(texts)) <= env.observation_space.character_set
    some = slice(None, None, 1 + len(rows) // 500)
    assert np.array_equal(env.encoding.rows(texts[some]), rows[some])
    with pytest.raises(InputError, match="never gives the text 'cargo 9'"):
        env.encoding.rows(["cargo 9"])


@pytest.mark.parametrize(
    ("game", "settings"),
    [("pot", {}), ("pot", {"players": 10}), ("pot", {"reroll": "either"})]
    + [(game, {}) for game in ("match", "race", "night")],
)
def test_no_two_choices_at_a_standard_task_share_a_text(make, game, settings):
    env = make(game, observation="text", **settings).unwrapped
    rows = trial_choices(env.table)
    if len(rows) > 20_000:  # A text is a situation's words, then the dice's. Vary one at a time.
        same_dice, same_situation = (rows[:, :3] == rows[0, :3]), (rows[:, 3:] == rows[0, 3:])
        rows = rows[same_dice.all(axis=1) | same_situation.all(axis=1) | (rows[:, 2] == 0)]
    assert len(set(map(env.encoding.one, rows.tolist()))) == len(rows) > 1500


def test_the_wording_is_that_of_version_0(make):
    digest = hashlib.sha256()
    for game, settings in TABLES:
        env = make(game, observation="text", **settings).unwrapped
        rows = env.table.index.rows[::7]
        digest.update("".join([rules(env), *env.encoding(env.table.layout.encode(rows))]).encode())
    assert digest.hexdigest()[:16] == "572ab2bfddffba9f"


def test_a_position_and_a_question_read_as_a_player_would_say_them(make):
    env = make("night", players=2, seat=1, pots=3, observation="text")
    text, _ = env.reset(options={"dice": [6, 5, 4, 3, 4, 6, 5, 4, 6, 1]})
    assert text == (
        "This pot has had 0 tied rounds. The night has 2 pots after this one.\n"
        "In this round 1 player threw before you, and nobody will throw after you. "
        "The point is 7, held by 1 player.\n"
        "You have ship, captain and crew, and your cargo is 7. You have 2 throws left.\n"
        "Your move: ROLL or KEEP?"
    )
    text, reward, _, _, info = env.step("A tie will do. **Keep.**")
    assert (reward, info["unreadable"]) == (-1, False)
    assert text == (
        "This pot has had 1 tied round. The night has 2 pots after this one.\n"
        "If you stay in, 1 player will throw before you and nobody after you.\n"
        "Your move: ROLL or SIT_OUT?"
    )


@pytest.mark.parametrize(
    ("reply", "action", "unreadable"),
    [
        (r"\boxed{KEEP}", 1, False),
        ("reroll", 0, False),
        ("Hm.", 0, True),
        ("[SIT_OUT]", 0, True),
        (Move.KEEP, 1, False),
    ],
)
def test_a_reply_plays_as_its_action_does(make, reply, action, unreadable):
    envs = [make(seat=0, observation="text") for _ in range(2)]
    for env in envs:
        env.reset(seed=0, options={"dice": [6, 5, 4, 6, 3]})
    replied, acted = envs[0].step(reply), envs[1].step(action)
    assert replied[:4] == acted[:4]
    assert replied[4]["unreadable"] is unreadable


def test_other_envs_take_no_replies(make):
    env = make()
    env.reset(seed=0)
    with pytest.raises(ValueError, match="the action must be"):
        env.step("keep")


@pytest.mark.parametrize("mode", [AutoresetMode.NEXT_STEP, AutoresetMode.SAME_STEP])
@pytest.mark.parametrize("render_mode", [None, "ansi"])
def test_vector_envs_give_text_and_take_replies(make_vec, mode, render_mode):
    texts, fields = (
        make_vec(4, observation=form, autoreset_mode=mode, render_mode=render_mode)
        for form in ("text", "fields")
    )
    told = gymnasium.make("ShipCaptainCrew-v0", observation="text").unwrapped.encoding
    assert texts.reset(seed=3)[0] == told(fields.reset(seed=3)[0])
    filler = np.zeros(4, dtype=bool)
    for _ in range(12):
        shown, rewards, over, _, info = texts.step(["I keep.", 1, "no idea", "[roll]"])
        expected, their_rewards, _, _, their_info = fields.step([1, 1, 0, 0])
        assert shown == told(expected)
        assert shown in texts.observation_space
        assert rewards.tolist() == their_rewards.tolist()
        assert info["unreadable"].tolist() == [False, False, not filler[2], False]
        if "final_obs" in their_info:
            assert info["final_obs"] == told(their_info["final_obs"])
        filler = over & (mode is AutoresetMode.NEXT_STEP)
    with pytest.raises(InputError, match="expected 4 actions"):
        texts.step("keep")


def test_any_agent_is_shown_the_text(make):
    env = make(players=2, observation="text")
    many = batched(lambda texts: [keeps_8(text) for text in texts], "actions")
    for agent in (keeps_8, single(keeps_8), many):
        assert evaluate(agent, env).value == pytest.approx(evaluate("steady", env).value)


def test_the_rules_describe_each_bot_as_it_plays(make):
    """Each function follows the sentence that the rules give, and not the bot's code."""

    def sharp(o):
        lower = o.rolls_left == 1
        beats = not o.after or o.cargo >= (8 if o.after == 1 else 9) - lower
        return (o.cargo == o.point and o.cargo >= 10 - lower) or (o.cargo > o.point and beats)

    def picky(o):
        spared = (o.cargo > o.point and not o.after) or (sharp(o) and o.cargo - o.high >= 4)
        return Move.ROLL_LOW if o.high >= max(4, o.point - 5) and not spared else sharp(o)

    readings = {
        "bar": ("equals or beats the point", lambda o: o.cargo >= o.point),
        "steady": ("any cargo of 8 or more", lambda o: o.cargo >= 8),
        "threshold-5": ("any cargo of 5 or more", lambda o: o.cargo >= 5),
        "cautious": ("6 or more, and any that beats", lambda o: o.cargo >= 6 or o.cargo > o.point),
        "bold": ("a 10 or 11 that beats", lambda o: o.cargo == 12 or 10 <= o.cargo > o.point),
        "sharp": ("each of those three numbers is 1 lower", sharp),
        "picky": ("at least the point less 5", picky),
        "random": ("flips a coin", lambda o: 0.5),
    }
    assert {name for name in bots.NAMES if "threshold" not in name} < readings.keys()
    table = make(reroll="either").unwrapped.table
    choices = [table.layout.named(row) for row in trial_choices(table).tolist()]
    for name, (words, reading) in readings.items():
        assert words in rules(make(opponents=name))
        assert all(reading(obs) == bots.get(name)(obs) for obs in choices)


def test_the_rules_tell_tables_apart_and_admit_what_they_cannot_say(make):
    own = bots.Bot("nine", "Keeps 9 or more.", lambda o: o.cargo >= 9)
    changes = [
        *({}, {"players": 3}, {"throws": 4}, {"reroll": "either"}, {"ties": "split"}),
        *({"luck": 0.1}, {"opponent_luck": 0.1}, {"opponents": ["bar", "bar", "bold"]}),
        *({"opponents": ["bold", "bar", "bar"]}, {"opponents": own}),
    ]
    assert len({rules(make(**change)) for change in changes}) == len(changes)
    assert "Each opponent plays like this: Keeps 9 or more." in rules(make(opponents=own))
    assert "that you are not told" in rules(make(opponents=lambda o: o.cargo >= 9))
