"""Many games' states: the batched form of `Game`, but for the dice of the turn at hand."""

from collections.abc import Iterator

import numpy as np

from scc_env.arrays import Bools, Ints
from scc_env.game.batched_contest import Contests, head_count


class Games:
    """Contests, and the round at hand of each. The games are on every array's last axis."""

    def __init__(self, contests: Contests) -> None:
        self.contests = contests
        self.scores = np.zeros((contests.players, contests.count), dtype=np.int8)
        # What the next to throw sees of the round: point, leaders, before and after.
        self.spot = np.zeros((4, contests.count), dtype=np.int8)

    def open_round(self, games: Bools) -> None:
        others = (~games).view(np.int8)
        self.scores *= others
        self.spot *= others
        self.spot[3] += (head_count(self.contests.seated) - 1) * games

    def turns_before(self, games: Bools) -> Iterator[tuple[int, Bools]]:
        """Yield, in order, each player who throws before player 0, and a mask of those games."""
        starter, seated = self.contests.starter, self.contests.seated
        games = games & (starter > 0)
        for player in range(1, self.contests.players):
            yield player, games & (starter <= player) & seated[player]

    def turns_after(self, games: Bools) -> Iterator[tuple[int, Bools]]:
        """Yield, in order, each player who throws after player 0, and a mask of those games."""
        starter, seated = self.contests.starter, self.contests.seated
        last = starter - np.uint8(1)  # 255 where player 0 starts
        for player in range(1, self.contests.players):
            yield player, games & (last >= player) & seated[player]

    def after_turn(self, player: int, games: Bools, scores: Ints) -> None:
        """Record a player's turn in these games. `scores` is int8, with 0 for the other games."""
        point, leaders, before, after = self.spot
        self.scores[player] += scores
        leaders *= (scores <= point).view(np.int8)
        np.maximum(point, scores, out=point)
        leaders += ((scores == point) & (scores > 0)).view(np.int8)
        before += games.view(np.int8)
        after -= games.view(np.int8)

    def situations(self, player: int) -> Ints:
        """(fields, games): the situation of a player whose turn it is."""
        shown = self.contests.shown(player, self.scores)
        return np.vstack([self.spot, *shown]) if shown else self.spot

    def questions(self, player: int) -> Ints:
        """(fields, games): the situation of a player who is asked to stay in."""
        seated = self.contests.seated
        before, nobody = self.contests.ahead_of(player, seated), np.zeros_like(self.scores)
        spot = [nobody[0], nobody[0], before, head_count(seated) - before - 1]
        return np.vstack([*spot, *self.contests.shown(player, nobody)])
