import numpy as np
import pytest

from scc_env import Move, bots
from scc_env.engine.dice import Dice
from scc_env.settings import TIE_RULES
from scc_play.terminal.ending import ending
from scc_play.terminal.modes import MODES, Setup
from scc_play.terminal.moments import Kind, advance
from scc_play.terminal.narrator import Narrator
from scc_play.terminal.players import Player

ANN, BO = Player("Ann", luck=0.2), Player("Bo")
BOLD = Player("Bosun", -0.3, "bold", bots.bold)


def narrator(players, mode="night", dice=(), seed=0, **given):
    return Narrator(Setup(players, MODES[mode], given), Dice(np.random.default_rng(seed), dice))


def prompts(game, *answers):
    """The moments that wait, as far as the answers last."""
    moments, answer, answers, found = game.play(), None, list(answers), []
    while moment := advance(moments, answer):
        found += [moment] * bool(moment.keys)
        if moment.keys and not answers:
            break
        answer = answers.pop(0) if moment.keys else None
    return found


def crews(*cargoes):
    return [face for cargo in cargoes for face in (6, 5, 4, cargo // 2, cargo - cargo // 2)]


@pytest.mark.parametrize("ties", TIE_RULES)
@pytest.mark.parametrize("seed", range(8))
def test_chips_are_conserved_wherever_the_game_is_left(seed, ties):
    generator = np.random.default_rng(seed)
    game = narrator((ANN, BO, BOLD), seed=seed, ties=ties, pots=30, bankroll=2, reroll="either")
    moments, answer = game.play(), None
    for _ in range(60 * seed + 5):
        if not (moment := advance(moments, answer)):
            break
        answer = moment.keys[generator.integers(len(moment.keys))].move if moment.keys else None
        assert sum(game.tallies) + game.scoreboard.night.chips == sum(game.scoreboard.bought)
        if moment.kind is Kind.CHOOSE:
            assert game.tallies == game.dealer.game.contest.bankrolls
    game.coach.made.clear()
    assert sum(ending(game).results["gain"]) == 0


def test_one_key_plays_the_forced_throws():
    game = narrator((ANN, BO), dice=[1, 1, 1, 1, 1, 6, 1, 1, 1, 1, 5, 4, 3, 3], throws=4)
    asked = [moment.text for moment in prompts(game, Move.ROLL, Move.KEEP)]
    assert asked == ["Ann to roll.", "Ann: keep 6, or roll again?", "Bo to roll."]


@pytest.mark.parametrize(
    ("mode", "reroll", "cargoes", "obvious"),
    [
        ("night", "both", (8, 7), [None, "roll"]),
        ("night", "both", (8, 8), [None, None]),
        ("night", "both", (8, 9), [None, "keep"]),
        ("night", "either", (12, 7), ["keep", None]),
        ("race", "both", (12, 7), ["keep", None]),
    ],
)
def test_enter_makes_only_an_obvious_choice(mode, reroll, cargoes, obvious):
    game = narrator((ANN, BO), mode, crews(*cargoes), reroll=reroll)
    choices = prompts(game, Move.ROLL, Move.KEEP, Move.ROLL)[1::2]
    assert [each.obvious and each.obvious.label for each in choices] == obvious


@pytest.mark.parametrize(
    ("answer", "advice"), [(Move.ROLL, "Staying in gains"), (Move.SIT_OUT, "Nobody else is in")]
)
def test_the_coach_knows_who_has_left_a_riding_pot(answer, advice):
    game = narrator((ANN, BO), dice=crews(9, 9))
    asked = prompts(game, *[Move.ROLL, Move.KEEP] * 2, answer)
    assert asked[-1].text == "Bo: pay 1 chip to stay in?" and advice in game.advice()


def test_a_race_ends_with_the_round_in_which_the_target_is_reached():
    game = narrator((ANN, BO), "race", crews(9, 3, 4, 11), target=13)
    prompts(game, *[Move.ROLL, Move.KEEP, Move.ROLL, Move.KEEP, Move.ROLL] * 2)
    assert ending(game).verdict == ["Bo wins with 14 points."]


def test_a_buy_in_keeps_the_night_going_and_counts_against_the_buyer():
    game = narrator((ANN, BO), dice=crews(3, 9, 3, 9, 9, 3), bankroll=1, pots=3)
    pot = [Move.ROLL, Move.KEEP] * 2
    asked = prompts(game, *pot, Move.ROLL, *pot, Move.ROLL, *pot, Move.ROLL)
    assert [each.text for each in asked if each.kind is Kind.BUY] == [
        "Ann: buy 1 chip more, and play on?"
    ]
    result = ending(game)
    assert game.finished and result.verdict == ["Ann wins with 3 chips."]
    assert [line.split() for line in result.lines()[2:5]] == [
        ["player", "style", "luck", "pots", "bought", "chips", "gain"],
        ["Ann", "person", "+0.2", "2", "2", "3", "+1"],
        ["Bo", "person", "0", "1", "1", "0", "-1"],
    ]
    assert max(map(len, result.lines(38)[2:5])) <= 38
