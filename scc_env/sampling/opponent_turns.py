"""Drawing the scores of a night's opponents, who may play by the ties and by the pots left."""

import numpy as np
from numpy.random import Generator

from scc_env.arrays import Floats, Ints
from scc_env.exact.night_models import places_of
from scc_env.exact.rounds import situations_at
from scc_env.exact.turn import throws_of, turn_distribution
from scc_env.game.rules import SCORES
from scc_env.observations.states import States
from scc_env.policies.pipeline import adapted
from scc_env.table import Table

MOST_REMEMBERED = 2**20  # situations, of 52 bytes each
MANY_GAMES = 256  # So many soon meet most spots, and a policy is then asked about all at once.


class OpponentTurns:
    """A cache of the probability of each score, by opponent and situation.

    A policy is asked about a situation when that first comes up. Its key is the sum of
    `stage_keys`, of `place_keys` and of the standing's number. A *spot* is a place and a standing.
    """

    def __init__(self, table: Table, pots: int, rounds: int) -> None:
        kinds = list(zip(map(id, table.opponents), table.opponent_luck, strict=True))
        distinct, size = list(dict.fromkeys(kinds)), table.players
        policies = {id(each): adapted(each, table.layout) for each in table.opponents}
        self._opponents = [(policies[key], luck) for key, luck in distinct]
        self._spots = situations_at(places_of(size) + places_of(size - 1))
        self._shape, self._layout = (len(distinct), pots, rounds, len(self._spots)), table.layout

        # By place and by the agent's seat. The places of a round without the agent come second.
        places, seats = np.r_[:size, : size - 1][:, None], np.arange(size)
        players = places - seats
        players[size:] += places[size:] >= seats
        opponents = np.array([0, *map(distinct.index, kinds)])[players]
        firsts = np.flatnonzero(self._spots[:, 0] == 0)[:, None]
        self.place_keys: Ints = np.ravel_multi_index((opponents, 0, 0, firsts), self._shape)

        room = min(int(np.prod(self._shape)), MOST_REMEMBERED)
        self._holds_all, self._asks_ahead = room < MOST_REMEMBERED, False
        # A key has one slot, which others may share, for the running sums of its probabilities.
        self._keys = np.full(room, -1, dtype=np.int32)
        self._sums = np.zeros((room, len(SCORES)), dtype=np.float32)

    def stage_keys(self, rides: Ints, pots_left: Ints) -> Ints:
        _, _, rounds, spots = self._shape
        return (pots_left * rounds + rides) * spots

    def draw(self, keys: Ints, generator: Generator) -> Ints:
        """Draw a score for each key, as its place in SCORES."""
        slots = keys if self._holds_all else keys % len(self._keys)
        sums = self._sums.take(slots, axis=0)
        if (unknown := self._keys.take(slots) != keys).any():
            new, spots = np.unique(keys[unknown]), len(self._spots)
            self._asks_ahead |= self._holds_all and len(keys) >= MANY_GAMES
            if self._asks_ahead:
                new = np.add.outer(np.unique(new - new % spots), np.arange(spots)).ravel()
            found, slots = self._asked(new), new % len(self._keys)
            self._keys[slots], self._sums[slots] = new, found
            sums[unknown] = found[new.searchsorted(keys[unknown])]
        return np.asarray((sums > generator.random((len(keys), 1), np.float32)).argmax(axis=1))

    def _asked(self, keys: Ints) -> Floats:
        kinds, pots_left, rides, spots = np.unravel_index(keys, self._shape)
        situations = np.column_stack([self._spots[spots], rides, pots_left])
        sums = np.ones((len(keys), len(SCORES)))
        for kind in np.unique(kinds).tolist():
            policy, luck = self._opponents[kind]
            states = States(self._layout, situations[kinds == kind])
            probs = states.by_turn(states.played(policy.probs))
            scores = turn_distribution(throws_of(self._layout, luck), probs).scores
            sums[kinds == kind, :-1] = scores.cumsum(axis=1)[:, :-1]
        return sums
