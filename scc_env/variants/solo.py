"""One turn alone."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from scc_env.arrays import Bools, Floats, Ints
from scc_env.exact.model import END, ExactModel
from scc_env.exact.rounds import situations_at
from scc_env.exact.turn import throws_of
from scc_env.game.batched_contest import Contests
from scc_env.game.rules import BEST_SCORE, SCORES, Contest, Players, Round, Scores
from scc_env.observations.layout import AnyObservation
from scc_env.observations.states import States
from scc_env.settings import LUCK, TableSettings
from scc_env.variants.base import Variant
from scc_env.words import POINTS, spelled


@dataclass(frozen=True)
class Solo(Contest):
    score: int = 0

    def after_round(self, scores: Scores) -> Self:
        return replace(self, winners=self.order, score=scores[0])

    def payoff(self, player: int) -> float:
        return float(self.score)


class Solos(Contests):
    rules = Solo

    def __init__(self, first: Solo, players: int, count: int) -> None:
        super().__init__(first, players, count)
        self.score = self.each(0, np.int8)

    def after_round(self, games: Bools, scores: Ints) -> None:
        self.winners |= games
        self.score += scores[0] * games

    def payoff(self, player: int) -> Floats:
        return self.score.astype(np.float64)


class SoloVariant(Variant):
    """One turn alone. The reward is the score."""

    name, env_id = "solo", "ShipCaptainCrewSolo-v0"
    settings = (LUCK,)
    batched = Solos
    units, achievement = POINTS, "scores {}"
    seat_note = "There is one seat, and nobody to beat."

    def contest(self, table: TableSettings, order: Players) -> Contest:
        return Solo(order)

    def states(self, table: TableSettings, seats: Sequence[int], is_agent: bool) -> States:
        return States(table.layout, situations_at([(0, 0)]))

    def build_model(self, table: TableSettings) -> ExactModel:
        """Build a model with one opening, one situation, and an outcome for each score."""
        return ExactModel(
            states=self.states(table, table.seats, is_agent=True),
            throws=throws_of(table.layout, table.luck),
            openings=csr_array(np.ones((1, 1))),
            endings=csr_array(np.eye(len(SCORES))),
            rewards=np.array(SCORES, dtype=np.float64),
            leads_to=np.full(len(SCORES), END),
            starts={0: 0},
            firsts=np.zeros((1, len(SCORES), 2)),
            roll_cost=self.roll_cost,
        )

    def best_win(self, table: TableSettings) -> float:
        return self.contest(table, (0,)).after_round((BEST_SCORE,)).payoff(0)

    def goal(self, table: TableSettings) -> str:
        return "You play one turn alone. Make your average score as high as you can."

    def position(self, obs: AnyObservation, players: int = 0) -> str:
        return f"with {spelled(obs.rolls_left, 'throw')} left"

    def heading(self, contest: Solo, round_: Round, earlier: Sequence[Round]) -> str:
        return "Solo"


SOLO = SoloVariant()
