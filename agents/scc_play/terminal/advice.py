"""The values of a choice's moves, in a player's words."""

from collections.abc import Sequence
from itertools import compress
from typing import NamedTuple

from scc_agents.solving.ordering import exceeds
from scc_agents.solving.solver import ranked_moves
from scc_env.game.rules import Move
from scc_env.observations.layout import AnyObservation


class MoveValue(NamedTuple):
    order: str  # "KEEP"
    doing: str  # "keeping"
    did: str  # "kept 8"
    value: float


class ValueScale(NamedTuple):
    """How a player speaks of a move's value."""

    words: str
    times: int
    decimals: int


WINS = ValueScale("wins {} times in 100", 100, 0)
POINTS = ValueScale("scores {} on average", 1, 1)
CHIPS = ValueScale("gains {} chips on average", 1, 1)


class Advice(NamedTuple):
    options: dict[Move, MoveValue]
    scale: ValueScale
    caveat: str = ""  # how the game that was solved differs from the real one

    @property
    def wins_outright(self) -> bool:
        """Whether keeping cannot lose, which holds whatever was assumed of the others."""
        return self.scale is WINS and not exceeds(1, self.options[Move.KEEP].value)

    @property
    def is_estimate(self) -> bool:
        return bool(self.caveat) and not self.wins_outright

    def ranked(self) -> list[Move]:
        """Return the moves, best first."""
        return ranked_moves({move: option.value for move, option in self.options.items()})

    def is_mistake(self, move: Move) -> bool:
        return bool(exceeds(self.options[self.ranked()[0]].value, self.options[move].value))

    def compare(self, moves: list[Move]) -> str:
        """Compare the best move, which comes first, with others: "Keeping wins 31 times in 100,
        rolling 21." The figures get as many decimals as it takes to show each mistake.
        """
        if self.caveat and self.wins_outright:  # the other figures would be estimates
            return "Keeping wins outright."
        options, (words, times, least) = [self.options[move] for move in moves], self.scale
        for decimals in range(least, least + (1 if self.caveat else 9)):
            figures = [f"{times * option.value:z.{decimals}f}" for option in options]
            if figures[0] not in compress(figures, map(self.is_mistake, moves)):
                break
        rest = (f", {o.doing} {figure}" for o, figure in zip(options[1:], figures[1:], strict=True))
        said = words.format(figures[0]).replace(" 1 times", " 1 time")
        return f"{options[0].doing.capitalize()} {said}{''.join(rest)}."

    def __str__(self) -> str:
        moves = self.ranked()
        verdict = f"{self.options[moves[0]].order}. {self.compare(moves)}"
        return f"{verdict} {self.caveat}" if self.is_estimate else verdict


def move_values(obs: AnyObservation, values: Sequence[float]) -> dict[Move, MoveValue]:
    cargo, high = obs.cargo, getattr(obs, "high", 0)
    words = [("ROLL", "rolling", f"rerolled {cargo}"), ("KEEP", "keeping", f"kept {cargo}")]
    if high:
        low = cargo - high
        words = [
            ("ROLL BOTH", "rolling both", f"rerolled both {high} and {low}"),
            ("KEEP", "keeping", f"kept {high} and {low}"),
            (f"ROLL THE {low}", f"rolling the {low}", f"held the {high} and rerolled the {low}"),
        ]
    return {Move(move): MoveValue(*each, values[move]) for move, each in enumerate(words)}


def staying_values(gain: float) -> dict[Move, MoveValue]:
    return {
        Move.ROLL: MoveValue("STAY IN", "staying in", "stayed in", gain),
        Move.SIT_OUT: MoveValue("SIT OUT", "sitting out", "sat out", 0.0),
    }
