"""The base of the variants whose scores add up."""

from collections.abc import Sequence

from scc_env.exact.duel import duel_model, duel_states
from scc_env.exact.model import ExactModel
from scc_env.game.rules import Round, Tally
from scc_env.settings import LUCK, OPPONENT_LUCK, OPPONENTS, PLAYERS, SEAT
from scc_env.states import States
from scc_env.table import Table
from scc_env.variants.base import Variant


class TallyVariant(Variant):
    """Its contest is a `Tally`, from which the exact model for two players is derived."""

    usual_players, judged_whole = 2, True
    value_note = "Equal totals share the win, so a tie between two counts as half."
    seat_note = "Win and tie are for the whole game, and bust is for one turn."
    seating = (PLAYERS, SEAT, OPPONENTS._replace(default="steady"), LUCK, OPPONENT_LUCK)

    def states(self, table: Table, seats: Sequence[int], is_agent: bool) -> States:
        return duel_states(table, seats)

    def exact_model(self, table: Table) -> ExactModel:
        return duel_model(table)

    def margins(self, contest: Tally, round_: Round) -> list[str]:
        totals = contest.totals if contest.winners else contest.running_totals(round_.scores)
        return [f"total {total}" for total in totals]
