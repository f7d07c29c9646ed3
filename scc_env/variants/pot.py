"""One pot, through any ties. The openings of its model are the places where the agent can throw."""

from collections.abc import Iterable, Sequence
from functools import cache, reduce
from itertools import product
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from scc_env.arrays import Bools, Floats, Ints
from scc_env.exact.model import END, ExactModel, diagonal, scattered, stacked
from scc_env.exact.rounds import (
    STANDINGS,
    Place,
    next_standing,
    opponent_probs,
    opponent_scores,
    situations_at,
    standings_after,
)
from scc_env.exact.turn import throws_of
from scc_env.game import batched_contest as contests
from scc_env.game.rules import SCORES, Players, Pot, Round, Ties, highest
from scc_env.observations.layout import MAX_PLAYERS
from scc_env.observations.states import States
from scc_env.settings import LUCK, OPPONENT_LUCK, OPPONENTS, PLAYERS, SEAT, TIES, TableSettings
from scc_env.variants.base import Variant


class Pots(contests.Contests):
    rules = Pot

    @property
    def shrinks(self) -> bool:
        return bool(self.first.ties == "playoff")

    def after_round(self, games: Bools, scores: Ints) -> None:
        best = contests.highest(self.seated, scores)
        won = games if self.first.ties == "split" else games & (contests.head_count(best) == 1)
        self.winners |= best & won
        if self.shrinks:
            self.seated &= best | won | ~games

    def done_for(self, player: int) -> Bools:
        return np.asarray(super().done_for(player) | ~self.seated[player])


class PotVariant(Variant):
    """One pot, through any ties. The reward is the agent's share of it."""

    name, env_id = "pot", "ShipCaptainCrew-v0"
    settings = (PLAYERS, SEAT, OPPONENTS, TIES, LUCK, OPPONENT_LUCK)
    batched, achievement = Pots, "wins {} of the pot"
    shared_sizes = range(2, MAX_PLAYERS + 1)
    seat_note = (
        "Win (alone in first place), tie (sharing it) and bust are for the first round of a pot. "
        "Chips are the net gain per pot, at an ante of 1 with everyone staying in."
    )

    def contest(self, table: TableSettings, order: Players) -> Pot:
        return Pot(order, table[TIES])

    def states(self, table: TableSettings, seats: Sequence[int], is_agent: bool) -> States:
        anywhere = table[TIES] == "playoff" and not is_agent
        places = _places(table, range(table.players) if anywhere else seats)
        return States(table.layout, situations_at(places))

    def why_no_equilibrium(self) -> str:
        return ""

    def why_unsupported(self, table: TableSettings) -> str:
        if table[TIES] == "playoff" and not _opponents_alike(table):
            return (
                "playoffs among opponents who differ in policy or luck have no exact model, since "
                "the observation hides who is left"
            )
        return ""

    def build_model(self, table: TableSettings) -> ExactModel:
        return _exact_model(table)

    def chips(self, table: TableSettings, value: Any, rounds: Any) -> Any:
        # Who wins a riding pot does not depend on how long it rode. Playoffs are free.
        return (rounds if table[TIES] == "ride" else 1) * (table.players * value - 1)

    def goal(self, table: TableSettings) -> str:
        tie = {
            "ride": "everyone plays another round in the same order",
            "playoff": "only those who tied play another round, in the same order",
            "split": "those who tied share the pot equally",
        }[table[TIES]]
        return (
            f"The round's best score wins the pot. If it is tied, even at 0, {tie}. "
            "Make your average share of the pot as high as you can."
        )

    def heading(self, contest: Pot, round_: Round, earlier: Sequence[Round]) -> str:
        text = super().heading(contest, round_, earlier)
        how = "playoff" if contest.ties == "playoff" else "riding"
        return f"{text}, {how} after {len(highest(*earlier[-1]))} tied" if earlier else text


POT = PotVariant()


def _places(table: TableSettings, seats: Iterable[int]) -> list[Place]:
    """Where a player in these seats can throw: the seats themselves, then any playoffs."""
    first = [(seat, table.players - 1 - seat) for seat in seats]
    if table[TIES] != "playoff":
        return first
    smaller = {place for b, a in first for place in product(range(b + 1), range(a + 1))}
    return first + sorted(smaller - {*first, (0, 0)})


def _opponents_alike(table: TableSettings) -> bool:
    first, *others = {id(policy): policy for policy in table.opponents}.values()
    states = POT.states(table, (), is_agent=False)
    return len(set(table.opponent_luck)) == 1 and all(
        np.array_equal(opponent_probs(first, states), opponent_probs(other, states))
        for other in others
    )


def _exact_model(table: TableSettings) -> ExactModel:
    """Build the model. Its outcomes are the places to throw again, then the shares of the pot."""
    places = _places(table, table.seats)
    shares = [0.0, *(1 / winners for winners in range(1, table.players + 1))]
    targets: list[Place | float] = [*places, *shares]
    outcomes = {target: outcome for outcome, target in enumerate(targets)}
    kinds = list(zip(map(id, table.opponents), table.opponent_luck, strict=True))

    @cache
    def opponent_turn(player: int, place: Place) -> csr_array:
        """(standings before, standings after): transition probabilities of an opponent's turn."""
        scores = opponent_scores(table, player, situations_at([place]))
        return scattered(scores, next_standing(), standings_after(place[0] + 1))

    def turn_at(position: int, agent: Place) -> csr_array:
        size = sum(agent) + 1
        # In a playoff all opponents are alike, so it does not matter who is left.
        player = 1 if table[TIES] == "playoff" else (position - agent[0]) % size
        return opponent_turn(1 + kinds.index(kinds[player - 1]), (position, size - 1 - position))

    openings, endings, firsts = [], [], []
    for place in places:
        seat, size = place[0], sum(place) + 1
        earlier = [turn_at(position, place) for position in range(seat)]
        later = [turn_at(position, place) for position in range(size - 1, seat, -1)]
        faced = reduce(lambda odds, turn: odds @ turn, earlier, np.ones((1, 1)))
        rest = reduce(lambda odds, turn: turn @ odds, later, np.eye(standings_after(size)))
        last = rest[next_standing()[: standings_after(seat)]]  # (faced, SCORES, last standings)
        verdicts = _verdicts(place, table[TIES], outcomes)
        ending, first = _endings(place, last, verdicts, len(outcomes))
        openings.append(csr_array(faced))
        endings.append(ending)
        firsts.append(first)
    return ExactModel(
        states=States(table.layout, situations_at(places)),
        throws=throws_of(table.layout, table.luck),
        openings=diagonal(openings),
        endings=stacked(endings),
        rewards=np.array([0.0] * len(places) + shares),
        leads_to=np.array([*range(len(places)), *[END] * len(shares)]),
        starts={seat: opening for opening, seat in enumerate(table.seats)},
        firsts=np.vstack(firsts),
    )


def _verdicts(place: Place, ties: Ties, outcomes: dict[Place | float, int]) -> Ints:
    """The outcome that the rules give, by how many earlier players and how many in all are best.

    The last row is for an agent who is not among the best.
    """
    before, after = place
    order = tuple(range(before + 1 + after))
    agent = before

    def outcome(best: list[int]) -> int:
        pot = Pot(order, ties).after_round(tuple(int(player in best) for player in order))
        if pot.winners or agent not in pot.order:
            return outcomes[pot.payoff(agent)]
        position = pot.order.index(agent)
        return outcomes[position, len(pot.order) - 1 - position]

    verdicts = np.zeros((before + 2, len(order) + 1), dtype=np.int64)
    for earlier, later in product(range(before + 1), range(after + 1)):
        best = list(range(agent - earlier, agent + later + 1))
        verdicts[earlier, len(best)] = outcome(best)
    others = [player for player in order if player != agent]
    for count in range(1, len(order)):
        verdicts[-1, count] = outcome(others[:count])
    return verdicts


def _endings(place: Place, last: Floats, verdicts: Ints, width: int) -> tuple[csr_array, Floats]:
    """Sort `last`, (faced, SCORES, last standings), into one place's `endings` and `firsts`."""
    before, after = place
    scores = np.array(SCORES)
    point, leaders = STANDINGS[: last.shape[0]].T[:, :, None]  # each (faced, 1)
    last_point, last_leaders = STANDINGS[: last.shape[2]].T  # each (last standings,)
    # Point 0 has no leaders, but those who bust are level with each other.
    level_before = np.where(point == scores, np.where(point, leaders, before), 0)  # (faced, SCORES)
    best = np.where(last_point, last_leaders, before + 1 + after)
    among_best = scores[:, None] == last_point  # (SCORES, last standings)
    outcomes = verdicts[np.where(among_best, level_before[:, :, None], -1), best]  # as `last`
    rows = (-1, last.shape[2])
    firsts = (last * among_best) @ np.stack([best == 1, best > 1], axis=1)
    return scattered(last.reshape(rows), outcomes.reshape(rows), width), firsts
