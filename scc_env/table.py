"""The settings of an environment, checked once and shared by all that play or solve it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np
from gymnasium.spaces import MultiDiscrete

from scc_env import bots
from scc_env.checks import luck_score, one_of, whole_number
from scc_env.game.rules import TIE_RULES, Contest, Pot, Ties, new_match, ring
from scc_env.observation import MAX_PLAYERS, observation_space
from scc_env.policy import Policy, PolicyFunction, as_function, keep_array, name_of, tabulate
from scc_env.situations import match_tree, opening_round, places, pot_situations

AGENT = 0  # opponents are 1, 2, ... going round the table
MAX_ROUNDS = 100
MAX_EXACT_ROUNDS = 20

Game = Literal["pot", "solo", "match"]
ENV_IDS: dict[Game, str] = {
    "pot": "ShipCaptainCrew-v0",
    "solo": "ShipCaptainCrewSolo-v0",
    "match": "ShipCaptainCrewMatch-v0",
}

Opponents = str | Policy | Sequence[str | Policy]
Lucks = float | Sequence[float]


@dataclass(frozen=True, eq=False)
class Table:
    """Make one with `pot_table`, `solo_table` or `match_table`, which check their arguments."""

    game: Game
    players: int
    seat: int | None
    opponents: tuple[PolicyFunction, ...]
    ties: Ties
    luck: float
    opponent_luck: tuple[float, ...]
    rounds: int | None = None
    given_opponents: tuple[Policy, ...] = ()  # as they came, to seat at a table of another size

    def __getstate__(self) -> dict[str, Any]:
        # A lambda cannot be pickled, but the table of its answers can.
        return {**self.__dict__, "given_opponents": self.opponents}

    @property
    def seats(self) -> tuple[int, ...]:
        """The seats that the agent can get."""
        return tuple(range(self.players)) if self.seat is None else (self.seat,)

    @property
    def is_large_match(self) -> bool:
        return self.rounds is not None and (self.players > 2 or self.rounds > MAX_EXACT_ROUNDS)

    @cached_property
    def space(self) -> MultiDiscrete:
        return observation_space(self.players, self.rounds)

    @cached_property
    def contests(self) -> tuple[Contest, ...]:
        """How the game starts, for each of `seats`."""
        orders = [ring(self.players, -seat) for seat in self.seats]
        if self.rounds is None:
            return tuple(Pot(order, self.ties) for order in orders)
        return tuple(new_match(order, self.rounds) for order in orders)

    def prepare(self, policy: Policy, seats: Sequence[int]) -> PolicyFunction:
        """Ask a policy now about its choices in these seats, so that a broken one fails at once."""
        if self.rounds is None:
            situations = pot_situations(places(self.players, seats, self.ties))
        elif self.is_large_match:  # too many situations to write out, so try a few
            for seat in seats:
                keep_array(policy, opening_round(self.players, seat, self.rounds), self.space)
            return as_function(policy, self.space)
        else:
            situations = np.vstack([match_tree(self.rounds).situations[seat] for seat in seats])
        return tabulate(policy, situations, self.space)

    def settings(self) -> dict[str, Any]:
        """The arguments of this table as plain data, with policies by name."""
        if self.game == "solo":
            return {"luck": self.luck}
        return {
            "players": self.players,
            "seat": self.seat,
            "opponents": [name_of(opponent) for opponent in self.opponents],
            **({"ties": self.ties} if self.rounds is None else {"rounds": self.rounds}),
            "luck": self.luck,
            "opponent_luck": list(self.opponent_luck),
        }


def solo_table(luck: float = 0.0) -> Table:
    return Table("solo", 1, 0, (), "split", luck_score("luck", luck), ())


def pot_table(
    players: int | None = None,
    seat: int | None = None,
    opponents: Opponents = "bar",
    ties: str = "ride",
    luck: float = 0.0,
    opponent_luck: Lucks = 0.0,
) -> Table:
    table = _empty_table(players, 4, seat, opponents, luck, opponent_luck)
    return _seated(replace(table, ties=one_of("ties", ties, TIE_RULES)), opponents)


def match_table(
    rounds: int = 5,
    players: int | None = None,
    seat: int | None = None,
    opponents: Opponents = "steady",
    luck: float = 0.0,
    opponent_luck: Lucks = 0.0,
) -> Table:
    rounds = whole_number("rounds", rounds, 1, MAX_ROUNDS)
    table = _empty_table(players, 2, seat, opponents, luck, opponent_luck)
    return _seated(replace(table, game="match", rounds=rounds), opponents)


TABLE_MAKERS: dict[Game, Callable[..., Table]] = {
    "pot": pot_table,
    "solo": solo_table,
    "match": match_table,
}


def _is_list(value: object) -> bool:
    return isinstance(value, list | tuple) or (isinstance(value, np.ndarray) and value.ndim > 0)


def one_each(name: str, value: Any, count: int, whom: str = "opponents") -> list[Any]:
    """A list as it is, or a single value repeated."""
    if not _is_list(value):
        return [value] * count
    if len(value) != count:
        raise ValueError(
            f"{name} lists {len(value)}, but the table has {count} {whom}: "
            "give one for each, or a single value for all"
        )
    return list(value)


def _empty_table(
    players: int | None, usual: int, seat: int | None, opponents: Any, luck: float, lucks: Lucks
) -> Table:
    if players is None and _is_list(opponents):
        players = 1 + whole_number("the number of opponents", len(opponents), 1, MAX_PLAYERS - 1)
    players = whole_number("players", usual if players is None else players, 2, MAX_PLAYERS)
    if seat is not None:
        seat = whole_number(f"seat, at a table of {players},", seat, 0, players - 1)
    others = (luck_score("opponent_luck", x) for x in one_each("opponent_luck", lucks, players - 1))
    return Table("pot", players, seat, (), "split", luck_score("luck", luck), tuple(others))


def refuse_optimal(name: str) -> None:
    if name.strip().lower() == "optimal":
        raise ValueError(
            "'optimal' cannot be an opponent, since it is defined by its opponents: use 'nash'"
        )


def _named_bot(name: str) -> bots.Bot:
    refuse_optimal(name)
    if name.strip().lower() == "nash":
        raise ValueError("'nash' must be solved first: pass scc_agents.load('nash', env)")
    return bots.get(name)


def _seated(table: Table, opponents: Opponents) -> Table:
    given = one_each("opponents", opponents, table.players - 1)
    policies = [_named_bot(each) if isinstance(each, str) else each for each in given]
    seats: dict[int, set[int]] = {}
    for player, policy in enumerate(policies, 1):
        sits = {(seat + player) % table.players for seat in table.seats}
        anywhere = table.ties == "playoff"
        seats.setdefault(id(policy), set()).update(range(table.players) if anywhere else sits)
    distinct = {id(policy): policy for policy in policies}
    ready = {
        key: policy if isinstance(policy, bots.Bot) else table.prepare(policy, sorted(seats[key]))
        for key, policy in distinct.items()
    }
    seated = tuple(ready[id(policy)] for policy in policies)
    return replace(table, opponents=seated, given_opponents=tuple(policies))
