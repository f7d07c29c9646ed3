"""Computers play many games to the end, round by round, with common random numbers."""

from collections.abc import Iterator, Sequence
from itertools import chain, count

import numpy as np

from scc_env.arrays import Bools, Ints
from scc_env.engine.dealer import Seated
from scc_env.game.batched_contest import Contests, anyone
from scc_env.game.rules import Move
from scc_env.sampling.common_dice import Keys, fractions, turn_slot
from scc_env.sampling.games import Games
from scc_env.sampling.throwing import Draws, choose, throw_turns
from scc_env.sampling.turns import TurnNumbers
from scc_env.table import Table

BLOCK = 2**14  # games at once, which stay in the processor's cache


def batched_contests(table: Table, count: int) -> Contests | None:
    """Make a batch of new contests, with the agent to start.

    None if only the dealer can play them: the variant has no batched form, or an opponent must be
    asked game by game.
    """
    kind, first = table.variant.batched, table.game(0).contest
    # A variant with a contest of its own may have inherited the batched form of another.
    if kind is None or kind.rules is not type(first) or table.variant.roll_cost or table.impurity:
        return None
    return kind(first, table.players, count)


def play_out(
    contests: Contests, players: Sequence[Seated], keys: Keys
) -> Iterator[tuple[Bools, Ints]]:
    """Yield, after each round and its questions, the games that played it and their scores.

    A game stops when it is done for player 0.
    """
    games = Games(contests)
    for round_ in count():
        live = ~contests.done_for(0)
        if not live.any():
            return
        games.open_round(live)
        first = [(0, live & contests.seated[0])]
        for player, where in chain(games.turns_before(live), first, games.turns_after(live)):
            if len(some := where.nonzero()[0]):
                draws = _draws(keys[some], turn_slot(round_, player))
                games.after_turn(player, where, thrown(games, player, players[player], some, draws))
        contests.after_round(live, games.scores)
        if contests.asked.any():
            _answer(games, players, keys, round_ + 1)
        yield live, games.scores


def thrown(games: Games, player: int, seated: Seated, some: Ints, draws: Draws) -> Ints:
    """(games,): the score of this player's turn in some of the games, and 0 in the rest."""
    assert seated.computer is not None
    obs = games.situations(player) if seated.computer.layout.added else games.spot
    scores = np.zeros(games.contests.count, dtype=np.int8)
    scores[some] = throw_turns(seated.computer, seated.luck, obs.take(some, axis=1), draws)
    return scores


def _answer(games: Games, players: Sequence[Seated], keys: Keys, round_: int) -> None:
    asked = games.contests.asked
    out = np.zeros_like(asked)
    for player, (computer, _) in enumerate(players):
        if computer is not None and len(some := asked[player].nonzero()[0]):
            turn = np.full(len(some), TurnNumbers.ASKED)
            draws = fractions(keys[some], turn_slot(round_, player))
            moves = choose(computer, turn, games.questions(player)[:, some], draws.copy)
            out[player, some] = moves == Move.SIT_OUT
    games.contests.after_answers(anyone(asked), out)


def _draws(keys: Keys, slot: int) -> Draws:
    return lambda place, some: fractions(keys[some], slot + place)
