"""The coach: the exact value of each move, in a player's words, and what it assumed."""

from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import Any, NamedTuple

from scc_agents.evaluation.exact import evaluate
from scc_agents.play.modes import Setup
from scc_agents.play.players import Player
from scc_agents.solving.solver import EQUAL, solve
from scc_agents.text.words import throws_left
from scc_env import NoExactModel, bots
from scc_env.engine.seating import make_table
from scc_env.game.rules import Move, Players
from scc_env.observations.layout import MAX_PLAYERS, AnyObservation, this_round
from scc_env.table import Table
from scc_env.variants import Variant
from scc_env.variants.pot import POT
from scc_env.variants.solo import SOLO
from scc_env.words import count

TOO_MANY = f"There is no advice for a round of more than {MAX_PLAYERS} players."
ASSUMES = (
    "It knows each computer's style and everyone's luck. It takes other people to throw until "
    "they tie the point, and everyone to stay in."
)
_FOR_POINTS = "This game is too large to solve, so the coach plays for points."
_ALIKE = (
    "This table cannot be solved as it is, so the coach takes all the others to throw fair dice "
    "until they tie the point."
)
_TABLES_KEPT = 8  # that of a race is large


class Decision(NamedTuple):
    """What a person faces: a cargo, or else a pot of so many chips that rides."""

    player: int
    when: str
    order: Players
    obs: AnyObservation = None
    chips: int = 0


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
    caveat: str = ""

    def ranked(self) -> list[Move]:
        """Best first. Of two that are level, KEEP comes first."""
        best = max(option.value for option in self.options.values())
        loss = {move: best - option.value for move, option in self.options.items()}
        return sorted(loss, key=lambda move: (loss[move] * (loss[move] > EQUAL), move != Move.KEEP))

    def is_mistake(self, move: Move) -> bool:
        return self.options[self.ranked()[0]].value - self.options[move].value > EQUAL

    def compare(self, moves: list[Move]) -> str:
        """Such as "Keeping wins 31 times in 100, rolling 21." Close calls get more decimals."""
        options, (words, times, least) = [self.options[move] for move in moves], self.scale
        for decimals in range(least, least + 4):
            figures = [f"{times * option.value:z.{decimals}f}" for option in options]
            if figures[0] != figures[1] or not self.is_mistake(moves[1]):
                break
        rest = (f", {o.doing} {figure}" for o, figure in zip(options[1:], figures[1:], strict=True))
        said = words.format(figures[0]).replace(" 1 times", " 1 time")
        return f"{options[0].doing.capitalize()} {said}{''.join(rest)}."

    def __str__(self) -> str:
        moves = self.ranked()
        return f"{self.options[moves[0]].order}. {self.compare(moves)} {self.caveat}".strip()


class Coach:
    """Advises on a decision, and remembers those that were made."""

    def __init__(self, setup: Setup) -> None:
        self.setup, self.made = setup, list[tuple[Decision, Move]]()
        self._table: Callable[..., Table] = lru_cache(_TABLES_KEPT)(self._seated)

    def on(self, decision: Decision) -> str:
        if not decision.obs and len(decision.order) < 2:
            return "STAY IN. Nobody else is in, so the pot is yours."
        return str(self.advise(decision) or TOO_MANY)

    def note(self, decision: Decision, move: Move) -> None:
        if decision.obs or len(decision.order) > 1:
            self.made.append((decision, move))

    def advise(self, decision: Decision) -> Advice | None:
        """None if the round is too large."""
        if len(decision.order) > MAX_PLAYERS:
            return None
        table, caveat = self._solvable(decision)
        if decision.obs is None:
            return Advice(self._staying(table, decision.chips), CHIPS, caveat)
        obs = decision.obs if table.layout.added else this_round(decision.obs)
        if not table.opponents:
            obs = obs._replace(point=0, leaders=0, before=0, after=0)
        options = _options(obs, solve(table).q(obs))
        return Advice(options, WINS if table.opponents else POINTS, caveat)

    def review(self) -> list[str]:
        """Each person's mistakes. Of one who had no choice to make, there is nothing to say."""
        lines, caveats = [], dict[str, None]()
        for index in sorted({decision.player for decision, _ in self.made}):
            own = [(c, move, self.advise(c)) for c, move in self.made if c.player == index]
            judged = [(decision, move, advice) for decision, move, advice in own if advice]
            caveats |= dict.fromkeys(advice.caveat if advice else TOO_MANY for _, _, advice in own)
            wrong = [self._mistake(c, move, a) for c, move, a in judged if a.is_mistake(move)]
            if judged:
                tally = count(len(wrong), "mistake") if wrong else "no mistakes"
                name = self.setup.players[index].name
                lines += [f"{name}: {tally} in {count(len(judged), 'choice')}.", *wrong]
        return [*lines, *filter(None, caveats)]

    def _mistake(self, decision: Decision, move: Move, advice: Advice) -> str:
        did, obs = advice.options[move].did, decision.obs
        if obs is None:
            where = f"with {count(decision.chips, 'chip')} in the pot"
        elif self.setup.layout.added and obs.before + obs.after:  # the point means nothing
            where = f"with {throws_left(obs.rolls_left)}, {self.setup.mode.variant.standing(obs)}"
        else:
            where = (POT if obs.before + obs.after else SOLO).position(obs)
        return f"  {decision.when}: {did} {where}. {advice.compare([advice.ranked()[0], move])}"

    def _solvable(self, decision: Decision) -> tuple[Table, str]:
        """The table nearest to the real one that has an exact model, and how it differs."""
        for variant, settings, others, caveat in self._nearest_first(decision):
            seat, luck = (
                decision.order.index(decision.player),
                self.setup.players[decision.player].luck,
            )
            table = self._table(variant, tuple(settings.items()), others, seat, luck)
            if table.is_exact:
                return table, caveat
        raise NoExactModel("one turn alone always has a model")

    def _nearest_first(self, decision: Decision) -> Iterator[tuple[Variant, Any, Any, str]]:
        setup, seat = self.setup, decision.order.index(decision.player)
        order, house = decision.order[seat + 1 :] + decision.order[:seat], setup.house._asdict()
        others = tuple(setup.players[player] for player in order)
        if others:
            yield setup.mode.variant, setup.table_settings, others, ""
            if setup.mode.is_one_round(setup.settings):  # which is a pot that splits
                yield POT, {"ties": "split", **house}, others, ""
            yield setup.mode.variant, setup.table_settings, (Player(""),) * len(others), _ALIKE
        yield SOLO, house, (), _FOR_POINTS if others else ""

    @staticmethod
    def _seated(
        variant: Variant, settings: Any, others: tuple[Player, ...], seat: int, luck: float
    ) -> Table:
        policies = [bots.bar if other.policy is None else other.policy for other in others]
        seating = {"seat": seat, "opponents": policies, "opponent_luck": [o.luck for o in others]}
        return make_table(variant, luck=luck, **dict(settings), **seating if others else {})

    def _staying(self, table: Table, chips: int) -> dict[Move, MoveValue]:
        """To the end of the pot: a share of what is in it, and of all the antes still to come."""
        [seat] = evaluate(solve(table).policy, table).seats
        gain = seat.value * chips + (seat.chips or 0) * self.setup.settings["ante"]
        return {
            Move.ROLL: MoveValue("STAY IN", "staying in", "stayed in", gain),
            Move.SIT_OUT: MoveValue("SIT OUT", "sitting out", "sat out", 0.0),
        }


def _options(obs: AnyObservation, value: tuple[float, ...]) -> dict[Move, MoveValue]:
    cargo, high = obs.cargo, getattr(obs, "high", 0)
    words = [("ROLL", "rolling", f"rerolled {cargo}"), ("KEEP", "keeping", f"kept {cargo}")]
    if high:
        low = cargo - high
        words = [
            ("ROLL BOTH", "rolling both", f"rerolled both {high} and {low}"),
            ("KEEP", "keeping", f"kept {high} and {low}"),
            (f"ROLL THE {low}", f"rolling the {low}", f"held the {high} and rerolled the {low}"),
        ]
    return {Move(move): MoveValue(*each, value[move]) for move, each in enumerate(words)}
