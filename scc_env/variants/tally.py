"""The base of the variants whose scores add up."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from scc_env.arrays import Bools, Ints
from scc_env.exact.model import ExactModel
from scc_env.exact.two_players import two_player_contest, two_player_model, two_player_states
from scc_env.game.batched_contest import Contests, highest
from scc_env.game.rules import Players, Round, Tally, ring
from scc_env.observations.layout import Row
from scc_env.observations.states import States
from scc_env.settings import LUCK, OPPONENT_LUCK, OPPONENTS, PLAYERS, SEAT, TableSettings
from scc_env.variants.base import Variant

GOAL = (
    "Scores add up over rounds in the same order, {}. The highest total wins, and equal totals "
    "share the win. Win as often as you can."
)


class Tallies(Contests):
    """The batched form of a `Tally`."""

    def __init__(self, first: Tally, players: int, count: int) -> None:
        super().__init__(first, players, count)
        self.totals = self.each([0] * players, np.int16)

    def after_round(self, games: Bools, scores: Ints) -> None:
        self.totals += scores * games
        self.winners |= highest(self.ends(games), self.totals)

    @abstractmethod
    def ends(self, games: Bools) -> Bools:
        """Which of these games end with the round that has just been added."""

    def totals_from(self, player: int, scores: Ints) -> list[Ints]:
        """The running totals, going round the table from this player."""
        totals = list(self.totals + scores)
        return totals[player:] + totals[:player]


class TallyVariant(Variant):
    """A variant whose contest is a `Tally`, from which the two-player exact model is derived."""

    usual_players, judged_whole = 2, True
    value_note = "Equal totals share the win, so a tie between two counts as half."
    seat_note = "Win and tie are for the whole game, and bust is for one turn."
    seating = (PLAYERS, SEAT, OPPONENTS._replace(default="steady"), LUCK, OPPONENT_LUCK)

    def states(self, table: TableSettings, seats: Sequence[int], is_agent: bool) -> States:
        return two_player_states(self._first(table), table.layout, seats)

    def build_model(self, table: TableSettings) -> ExactModel:
        return two_player_model(self._first(table), table)

    @abstractmethod
    def contest(self, table: TableSettings, order: Players) -> Tally: ...

    def contest_at(self, table: TableSettings, situation: Row, is_question: bool) -> Tally:
        order = super().contest_at(table, situation, is_question).order
        return replace(two_player_contest(self._first(table), situation), order=order)

    def _first(self, table: TableSettings) -> Tally:
        return self.contest(table, ring(2, 0))

    def margins(self, contest: Tally, round_: Round) -> list[str]:
        totals = contest.totals if contest.winners else contest.running_totals(round_.scores)
        return [f"total {total}" for total in totals]
