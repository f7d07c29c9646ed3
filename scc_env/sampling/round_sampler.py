"""Playing many games at a table with no exact model: round by round, through batched contests."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.random import Generator
from scipy.sparse import csr_array

from scc_env import bots
from scc_env.arrays import Bools, Floats, Ints
from scc_env.engine.dealer import seated_at
from scc_env.exact.rounds import situations_at
from scc_env.exact.turn import throws_of, turn_distribution
from scc_env.game.batched_contest import Contests, blend
from scc_env.game.rules import BEST_SCORE, SCORES
from scc_env.observations.layout import Layout
from scc_env.observations.states import States
from scc_env.policies.protocol import Policy
from scc_env.policies.tabulated import Tabulated, probs_of
from scc_env.sampling.alias import AliasTable
from scc_env.sampling.games import Games
from scc_env.sampling.playout import thrown
from scc_env.sampling.sampler import Sampler
from scc_env.sampling.turns import TurnSteps
from scc_env.settings import AGENT
from scc_env.table import Table


@dataclass(eq=False)
class Play:
    """The states of many games."""

    games: Games
    turn: Ints  # (games,): the agent's, by its number in `TurnNumbers`
    obs: Ints  # (fields, games): the situation of its latest turn
    paid: Floats  # (games,)


class Scorer:
    """The whole turn of a player who sees only the round at hand, in one draw."""

    def __init__(self, policy: Policy, luck: float, states: States, players: int) -> None:
        probs = states.by_turn(probs_of(policy, states))
        odds = np.zeros((len(probs), BEST_SCORE + 1))
        odds[:, SCORES] = turn_distribution(throws_of(states.layout, luck), probs).scores
        sizes = (BEST_SCORE + 1, players, players, players)  # of point, leaders, before and after
        self._weights = np.cumprod((1, *sizes[:-1]), dtype=np.int32)[:, None]
        rows = np.zeros(np.prod(sizes), dtype=np.intp)
        rows[states.situations @ self._weights[:, 0]] = np.arange(len(odds))
        self._scores = AliasTable(csr_array(odds), rows)

    def draw(self, spots: Ints, generator: Generator) -> Ints:
        return self._scores.draw(np.add.reduce(spots * self._weights, dtype=np.int32), generator)


def _scorers(table: Table, shrinks: bool) -> list[Scorer | None]:
    """A `Scorer` for each player, or None for a player who must be asked throw by throw."""
    sizes = range(2 if shrinks else table.players, table.players + 1)
    places = [(before, size - 1 - before) for size in sizes for before in range(size)]
    anywhere = States(Layout(table.house), situations_at(places))
    kinds = list(zip(table.opponents, table.opponent_luck, strict=True))
    scorers = {}
    for key, (policy, luck) in {(id(kind[0]), kind[1]): kind for kind in kinds}.items():
        if bots.is_built_in(policy):
            scorers[key] = Scorer(policy, luck, anywhere, table.players)
        elif isinstance(policy, Tabulated) and not table.layout.added:
            scorers[key] = Scorer(policy, luck, policy.states, table.players)
    return [None, *(scorers.get((id(policy), luck)) for policy, luck in kinds)]


class RoundSampler(Sampler[Play]):
    """Plays contests in which the agent throws in every round until its game is over."""

    def __init__(self, table: Table, new: Contests) -> None:
        """`new` is one contest, as each starts."""
        self._table, self._new, self._scorers = table, new, _scorers(table, new.shrinks)
        self._starters = (-np.array(table.seats) % table.players).astype(np.uint8)
        self._steps = TurnSteps(throws_of(table.layout, table.luck), table.layout)

    def blank(self, count: int) -> Play:
        games = Games(type(self._new)(self._new.first, self._new.players, count))
        obs = games.situations(AGENT).astype(np.int16)
        return Play(games, np.zeros(count, np.intp), obs, np.zeros(count))

    def restart(self, states: Play, games: Bools, generator: Generator) -> None:
        self._renew(states, games, generator)
        self._play_on(states, games, generator)

    def step(self, states: Play, actions: Ints, generator: Generator) -> tuple[Play, Floats]:
        games, contests, fresh = states.games, states.games.contests, self.over(states)
        numbers = self._steps.numbers
        turn = states.turn = self._steps.after(states.turn, actions, generator)
        ended = turn >= numbers.finished
        games.after_turn(AGENT, ended, numbers.cargoes.take(turn) * ended)
        self._score(games, games.turns_after(ended), generator)
        contests.after_round(ended, games.scores)
        self._renew(states, fresh, generator)
        self._play_on(states, ended | fresh, generator)
        payoff = contests.payoff(AGENT)
        rewards, states.paid = payoff - states.paid, payoff
        return states, rewards

    def over(self, states: Play) -> Bools:
        return states.turn >= self._steps.numbers.finished

    def observe(self, states: Play) -> Ints:
        rows = self._steps.numbers.rows(states.turn, states.obs)
        rows -= self._table.layout.lows.astype(rows.dtype)[:, None]
        return np.ascontiguousarray(rows.T, dtype=np.int64)

    def masks(self, states: Play) -> Ints:
        return np.asarray(self._steps.masks.take(states.turn, axis=0))

    def _renew(self, states: Play, games: Bools, generator: Generator) -> None:
        contests = states.games.contests
        for name, array in vars(contests).items():
            if isinstance(array, np.ndarray):
                blend(array, games, getattr(self._new, name))
        seats = generator.integers(len(self._starters), size=len(games), dtype=np.uint8)
        blend(contests.starter, games, self._starters.take(seats))
        states.paid *= ~games

    def _play_on(self, states: Play, going: Bools, generator: Generator) -> None:
        """Play from the start of a round to the agent's first throw, unless its game is over."""
        games = states.games
        going = going & ~games.contests.done_for(AGENT)
        games.open_round(going)
        self._score(games, games.turns_before(going), generator)
        blend(states.obs, going, games.situations(AGENT))
        some = going.nonzero()[0]
        states.turn[some] = self._steps.first(len(some), generator)

    def _score(
        self, games: Games, turns: Iterable[tuple[int, Bools]], generator: Generator
    ) -> None:
        for player, where in turns:
            if not len(some := where.nonzero()[0]):
                continue
            if scorer := self._scorers[player]:
                scores: Ints = np.zeros(len(where), dtype=np.int8)
                scores[some] = scorer.draw(games.spot.take(some, axis=1), generator)
            else:
                draws = partial(_draws, generator, some)
                scores = thrown(games, player, seated_at(self._table)[player], some, draws)
            games.after_turn(player, where, scores)


def _draws(generator: Generator, games: Ints, place: int, some: Ints | slice) -> Floats:
    return generator.random(len(games[some]))
