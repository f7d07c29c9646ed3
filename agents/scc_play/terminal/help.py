"""The rules and the keys, as the game explains them."""

from scc_env.game.rules import House
from scc_env.words import spelled
from scc_play.terminal.coach import ASSUMES
from scc_play.terminal.modes import Setup
from scc_play.terminal.players import what_luck_does

TITLE = "Ship, Captain, and Crew"
IN_SHORT = (
    "Throw five dice, and set aside a 6 (ship), then a 5 (captain), then a 4 (crew). "
    "The other two dice are your cargo, and the best cargo wins."
)
SCREEN_KEYS = {"A": "turns the animation on or off", "Q": "twice ends the game"}
PLAIN_KEYS = {"S": "says how the table stands", "Q": "ends the game"}


def rules(setup: Setup) -> list[str]:
    """A paragraph each."""
    luck = f"{what_luck_does()} Start with --even-dice for fair dice all round."
    return [*turn_rules(setup.house), setup.mode.rules.format(**setup.settings), luck]


def turn_rules(house: House) -> list[str]:
    throws, reroll = house
    again = "both dice, or just the lower," if reroll == "either" else "both dice"
    turn = (
        f"You have {spelled(throws, 'throw')}. With ship, captain and crew aboard, keep the cargo "
        f"or throw {again} again: the new cargo replaces the old. Without them you bust, and "
        "score 0."
    )
    return [IN_SHORT, turn]


def keys(setup: Setup, own: dict[str, str]) -> dict[str, str]:
    """What each key does. `own` are those of one kind of screen."""
    low = {"L": "holds the higher die and rolls the lower"} if setup.layout.has_high else {}
    return {
        "Enter": "does the obvious thing, and waits at a real choice",
        "Z": "rolls, up to your next choice",
        "X": "keeps the cargo",
        **low,
        "Y, N": "answer a question",
        "C": f"asks the coach. {ASSUMES}",
        "F": "finishes at once, when no person is left in",
        **own,
    }


def luck_notice(setup: Setup) -> list[str]:
    """The lines that open a game in which not all dice are fair."""
    furthest = max((player.luck for player in setup.players), key=lambda luck: (abs(luck), luck))
    return [what_luck_does(furthest)] if furthest else []
