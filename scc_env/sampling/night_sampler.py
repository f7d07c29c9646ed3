"""Playing many nights at once, past the exact limits, against opponents that are not all bots.

The opponents' turns are drawn one place at a time. What a round's finish pays, and what follows
it, is looked up in the tables of the money rules.
"""

from collections.abc import Iterable

import numpy as np
from numpy.random import Generator

from scc_env.arrays import Bools, Floats, Ints
from scc_env.exact.model import END
from scc_env.exact.night_models import RIDES_ON, Consequences
from scc_env.exact.rounds import STANDINGS, next_standing
from scc_env.exact.turn import throws_of
from scc_env.game.rules import SCORES
from scc_env.sampling.opponent_turns import OpponentTurns
from scc_env.sampling.sampler import Sampler
from scc_env.sampling.turns import TurnSteps
from scc_env.table import Table

SEAT, RIDES, POTS_LEFT, STANDING, BEST, TURN = range(6)  # the rows of the states
PLACE_BITS = 5  # BEST is the greatest `score << PLACE_BITS | ~place`, so the earliest wins a tie.
LAST_PLACE = 2**PLACE_BITS - 1
AHEAD = np.arange(4)  # A pot that the agent has left is played four rounds at a time.
POINTS, LEADERS = STANDINGS.T.copy()


class NightSampler(Sampler[Ints]):
    """Its states are (6, games). Games are sorted by seat, so that each place's are a slice."""

    def __init__(self, table: Table, rules: Consequences, pots: int) -> None:
        """The first pot of `rules` stands for every pot."""
        self._rules, self._pots, self._size = rules, pots, table.players
        self._seats, self._last_ride = np.array(table.seats), int(rules.stages[:, 0].max())
        self._opponents = OpponentTurns(table, pots, rounds=self._last_ride + 1)
        self._steps = TurnSteps(throws_of(table.layout, table.luck), table.layout)
        # By outcome: whether the agent is asked next, its seat, and the rides, or 0 for a new pot.
        self._next = (rules.nodes[rules.leads_to] * (rules.leads_to != END)[:, None]).T.copy()

    def blank(self, count: int) -> Ints:
        return np.zeros((6, count), dtype=np.intp)

    def restart(self, states: Ints, games: Bools, generator: Generator) -> None:
        self._renew(states, some := games.nonzero()[0], generator)
        self._open(states, some, generator)

    def step(self, states: Ints, actions: Ints, generator: Generator) -> tuple[Ints, Floats]:
        fresh, rewards = self.over(states).nonzero()[0], np.zeros(len(actions))
        states[TURN] = self._steps.after(states[TURN], actions, generator)
        ended = self.over(states).nonzero()[0]
        outcomes = self._outcomes(states.take(ended, axis=1), generator)
        rewards[ended] = self._rules.rewards.take(outcomes)

        asked, seats, rides = self._next.take(outcomes, axis=1)
        pots_left = states[POTS_LEFT].take(ended) - (rides == 0)
        games = ended.take(onward := (pots_left >= 0).nonzero()[0])
        for row, values in (SEAT, seats), (RIDES, rides), (POTS_LEFT, pots_left):
            states[row][games] = values.take(onward)
        states[STANDING:, ended[asked > 0]] = 0  # which is also the turn of a question
        self._renew(states, fresh, generator)
        self._open(states, np.append(games[asked.take(onward) == 0], fresh), generator)
        return states, rewards

    def over(self, states: Ints) -> Bools:
        return np.asarray(states[TURN] >= self._steps.numbers.finished)

    def observe(self, states: Ints) -> Ints:
        seat, rides, pots_left, standing, _, turn = states
        spot = POINTS.take(standing), LEADERS.take(standing), seat, self._size - 1 - seat
        rows = self._steps.numbers.rows(turn, np.array([*spot, rides, pots_left], dtype=np.int8))
        return np.ascontiguousarray(rows.T, dtype=np.int64)

    def masks(self, states: Ints) -> Ints:
        return np.asarray(self._steps.masks.take(states[TURN], axis=0))

    def _renew(self, states: Ints, games: Ints, generator: Generator) -> None:
        states[SEAT][games] = generator.choice(self._seats, len(games))
        states[RIDES][games], states[POTS_LEFT][games] = 0, self._pots - 1

    def _open(self, states: Ints, games: Ints, generator: Generator) -> None:
        """Play a new round up to the agent's first throw."""
        games, some, firsts = self._by_seat(states, games)
        some[STANDING:TURN], some[TURN] = 0, self._steps.first(len(games), generator)
        self._play(some, enumerate(slice(first, None) for first in firsts[1:]), generator)
        for row in STANDING, BEST, TURN:
            states[row][games] = some[row]

    def _outcomes(self, states: Ints, generator: Generator) -> Ints:
        """The outcome of each of these games, in which the agent has scored or answered."""
        numbers, rules, size = self._steps.numbers, self._rules, self._size
        outcomes: Ints = rules.stayed[states[SEAT], states[RIDES]]

        games, some, firsts = self._by_seat(states, (states[TURN] < numbers.stayed).nonzero()[0])
        _record(some, scores := numbers.results.take(some[TURN]), some[SEAT])
        self._play(some, enumerate(map(slice, firsts)), generator)
        is_best = scores == some[BEST] >> PLACE_BITS
        outcomes[games] = rules.thrown[*_finish(some, size), is_best.astype(np.intp)]

        games = (states[TURN] == numbers.left).nonzero()[0]
        while len(games):  # The others play on until the pot is won. One alone need not throw.
            some = states.take(games.repeat(len(AHEAD)), axis=1)
            some[RIDES] = np.minimum(states[RIDES, games, None] + AHEAD, self._last_ride).ravel()
            places = range(size, 2 * size - 1 if size > 2 else 0)
            self._play(some, ((place, slice(None)) for place in places), generator)
            rounds = rules.left[_finish(some, size - 1)].reshape(len(games), -1)
            outcomes[games] = rounds[np.arange(len(games)), (rounds != RIDES_ON).argmax(axis=1)]
            games = games[outcomes[games] == RIDES_ON]
            states[RIDES, games] += len(AHEAD)
        return outcomes

    def _by_seat(self, states: Ints, games: Ints) -> tuple[Ints, Ints, list[int]]:
        """These games in the order of their seats, their states, and where each seat's begin."""
        games = games.take(states[SEAT].take(games).astype(np.int8).argsort(kind="stable"))
        some = states.take(games, axis=1)
        return games, some, some[SEAT].searchsorted(np.arange(self._size)).tolist()

    def _play(self, states: Ints, turns: Iterable[tuple[int, slice]], generator: Generator) -> None:
        """Play the opponents' turns, each given as a row of `place_keys` and a slice of games."""
        stages = self._opponents.stage_keys(states[RIDES], states[POTS_LEFT])
        for place, games in turns:
            if (some := states[:, games]).size:
                keys = self._opponents.place_keys[place].take(some[SEAT])
                keys += stages[games] + some[STANDING]
                _record(some, self._opponents.draw(keys, generator), place % self._size)


def _record(states: Ints, scores: Ints, place: Ints | int) -> None:
    """Note a turn of the players at this place. `scores` are places in SCORES."""
    states[STANDING] = next_standing().take(states[STANDING] * len(SCORES) + scores)
    np.maximum(states[BEST], scores << PLACE_BITS | LAST_PLACE - place, out=states[BEST])


def _finish(states: Ints, size: int) -> tuple[Ints, ...]:
    """The seat, the rides, the first of the best and their number, which is all if all bust."""
    leaders, earliest = LEADERS.take(states[STANDING]), ~states[BEST] & LAST_PLACE
    return states[SEAT], states[RIDES], earliest * (leaders > 0), np.where(leaders, leaders, size)
