"""The ways to play: what each asks for, how it keeps the score, and what its players see."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from scc_env.game.money import Stakes
from scc_env.game.rules import House, ring
from scc_env.observations.layout import Layout
from scc_env.settings import HOUSE_RULES, START, TIES, Setting, number
from scc_env.variants import night
from scc_env.variants.base import Variant
from scc_env.variants.match import MATCH, ROUNDS, new_match
from scc_env.variants.pot import POT
from scc_env.variants.race import RACE, TARGET, new_race
from scc_play.terminal.players import Player
from scc_play.terminal.scoreboard import ChipsScoreboard, PointsScoreboard, Scoreboard

MOST_CHIPS = 1_000_000
USUAL_ANTES = 10
POTS = night.POTS._replace(default=5, help="in a night", check=number(1, MOST_CHIPS))
ANTE = Setting("ante", 1, "in chips", str, number(1, MOST_CHIPS))
BANKROLL = Setting(
    "bankroll",
    None,
    f"each player's chips at the start (default: {USUAL_ANTES} antes)",
    str,
    number(1, MOST_CHIPS),
)

Settings = Mapping[str, Any]


@dataclass(frozen=True)
class Mode:
    name: str
    settings: tuple[Setting[Any], ...]  # in the order in which they are asked for
    variant: Variant  # whose observations its players get, and whose table the coach solves
    scoreboard: Callable[[Sequence[Player], Settings], Scoreboard]
    rules: str  # with a place for any of its settings
    least_players: int = 1
    is_one_round: Callable[[Settings], bool] = lambda settings: False


def bankroll_of(night_settings: Settings) -> int:
    return int(night_settings["bankroll"] or USUAL_ANTES * night_settings["ante"])


def _night(players: Sequence[Player], given: Settings) -> Scoreboard:
    stakes = Stakes(given["ante"], given["ties"], given["start"])
    return ChipsScoreboard(players, stakes, given["pots"], bankroll_of(given))


def _match(players: Sequence[Player], given: Settings) -> Scoreboard:
    match = new_match(ring(len(players), 0), given["rounds"])
    return PointsScoreboard(players, match, "best total wins", f" of {given['rounds']}")


def _race(players: Sequence[Player], given: Settings) -> Scoreboard:
    race = new_race(ring(len(players), 0), given["target"])
    return PointsScoreboard(players, race, f"race to {given['target']}")


MODES = {
    mode.name: mode
    for mode in (
        Mode(
            "night",
            (TIES, START, POTS, ANTE, BANKROLL),
            POT,
            _night,
            "Everyone pays an ante of {ante} into the pot, and the best cargo takes it. The best "
            "so far is the point. A tie may ride (all ante again, or sit out), go to a playoff or "
            "split the pot: tonight's rule is {ties}.",
            least_players=2,
        ),
        Mode(
            "match",
            (ROUNDS,),
            MATCH,
            _match,
            "Cargoes add up, and the best total after round {rounds} wins.",
            is_one_round=lambda settings: bool(settings["rounds"] == 1),
        ),
        Mode(
            "race",
            (TARGET,),
            RACE,
            _race,
            "Cargoes add up. When a round ends with someone on {target} or more, the best total "
            "wins.",
        ),
    )
}
SETTINGS = {
    s.name: s for each in (*(m.settings for m in MODES.values()), HOUSE_RULES) for s in each
}


@dataclass(frozen=True, eq=False)
class Setup:
    """All that is settled before the first throw."""

    players: tuple[Player, ...]
    mode: Mode
    given: Settings  # the mode's settings and the house rules. The rest take their defaults.

    @property
    def settings(self) -> Settings:
        return {s.name: self.given.get(s.name, s.default) for s in self.mode.settings + HOUSE_RULES}

    @property
    def house(self) -> House:
        return House(*(self.settings[rule.name] for rule in HOUSE_RULES))

    @property
    def table_settings(self) -> Settings:
        """The settings that the mode's variant takes."""
        taken = {setting.name for setting in self.mode.variant.settings + HOUSE_RULES}
        return {name: value for name, value in self.settings.items() if name in taken}

    @property
    def layout(self) -> Layout:
        """How the players see the game. The table is unchecked, since it may seat 1 or 100."""
        return self.mode.variant.layout({**self.table_settings, "players": len(self.players)})

    def new_scoreboard(self) -> Scoreboard:
        return self.mode.scoreboard(self.players, self.settings)
