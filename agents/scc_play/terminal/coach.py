"""The coach: it solves the table that a person faces, or the nearest that it can, and says so."""

from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import Any, NamedTuple

from scc_agents.io.descriptions import throws_left
from scc_agents.solving.solver import solve
from scc_env import NoExactModel, bots
from scc_env.engine.table_setup import make_table
from scc_env.exact.model import ExactModel
from scc_env.game.money import Night
from scc_env.game.rules import Contest, Move, Players, Ties
from scc_env.game.state import Game
from scc_env.observations.layout import MAX_PLAYERS, AnyObservation, this_round, turn_fields
from scc_env.table import Table
from scc_env.variants.base import Variant
from scc_env.variants.pot import POT
from scc_env.variants.solo import SOLO
from scc_env.words import count
from scc_play.terminal.advice import CHIPS, POINTS, WINS, Advice, move_values, staying_values
from scc_play.terminal.last_round import last_round
from scc_play.terminal.modes import Setup
from scc_play.terminal.players import Player
from scc_play.terminal.riding_pot import RidingPot

TOO_MANY = f"There is no advice for a round of more than {MAX_PLAYERS} players."
ASSUMES = (
    "It knows each computer's style and everyone's luck. It takes other people to throw until "
    "they tie the point, and everyone who can pay to stay in."
)
_FOR_POINTS = "This game is too large to solve, so the coach plays for points."
_ALIKE = (
    "This table cannot be solved as it is, so the coach takes all the others to throw fair dice "
    "until they tie the point."
)
_ESTIMATED = "This game is too large to solve, so these figures are estimates."
_TABLES_KEPT = 8  # that of a race is large


class Decision(NamedTuple):
    """A person's choice: what to do with a cargo, or whether to stay in a pot that rides."""

    player: int
    when: str
    contest: Contest  # during the round, or as the next round starts if the person stays in
    game: Game | None = None  # at a cargo
    chips: int = 0  # in the pot that rides


class Coach:
    """Advises on a decision, and remembers those that were made."""

    def __init__(self, setup: Setup) -> None:
        self.setup, self.made = setup, list[tuple[Decision, Move]]()
        self._table: Callable[..., Table] = lru_cache(_TABLES_KEPT)(self._seated)

    def on(self, decision: Decision) -> str:
        if not decision.contest.order:
            return "STAY IN. Nobody else is in, so the pot is yours."
        return str(self.advise(decision) or TOO_MANY)

    def note(self, decision: Decision, move: Move) -> None:
        if decision.contest.order:
            self.made.append((decision, move))

    def advise(self, decision: Decision) -> Advice | None:
        """Return the value of each move, or None if the round has too many players."""
        player, contest = decision.player, decision.contest
        if len(contest.order) > MAX_PLAYERS:
            return None
        table, caveat = self._solvable(player, contest.order)

        def model_of(order: Players, ties: Ties) -> ExactModel:
            return self._solvable(player, order, ties=ties)[0].exact_model

        if decision.game is None:
            assert isinstance(contest, Night)
            gain = RidingPot(player, model_of, in_chips=True).round_value(contest)
            return Advice(staying_values(gain), CHIPS, caveat)
        obs = self._observation(decision.game)
        if isinstance(contest, Night) and contest.stakes.ties == "ride":
            model, values = RidingPot(player, model_of).move_values(contest)
            return Advice(move_values(obs, values[model.states.number(obs)].tolist()), WINS, caveat)
        last = last_round(decision.game, self.setup.players) if caveat else None
        if last and (last.is_exact or not table.opponents):
            return Advice(move_values(obs, last.values), WINS, "" if last.is_exact else _ESTIMATED)
        if not table.layout.added:
            obs = this_round(obs)
        if not table.opponents:
            obs = obs._replace(point=0, leaders=0, before=0, after=0)
        scale = WINS if table.opponents else POINTS
        return Advice(move_values(obs, solve(table).q(obs)), scale, caveat)

    def review(self) -> list[str]:
        """List each person's mistakes. A move is never judged by an estimate."""
        lines = []
        for index in sorted({decision.player for decision, _ in self.made}):
            own = [(d, move, self.advise(d)) for d, move in self.made if d.player == index]
            judged = [
                (d, move, advice) for d, move, advice in own if advice and not advice.is_estimate
            ]
            wrong = [self._mistake(d, move, a) for d, move, a in judged if a.is_mistake(move)]
            tally = count(len(wrong), "mistake") if wrong else "no mistakes"
            said = [f"{tally} in {count(len(judged), 'choice')}"] if judged else []
            if unjudged := len(own) - len(judged):
                said.append(f"{count(unjudged, 'choice')} that the coach cannot judge exactly")
            lines += [f"{self.setup.players[index].name}: {', and '.join(said)}.", *wrong]
        return lines

    def _observation(self, game: Game) -> AnyObservation:
        head, tail = turn_fields(game.turn, game.house)
        return self.setup.layout.named(head + game.situation + tail)

    def _mistake(self, decision: Decision, move: Move, advice: Advice) -> str:
        did, obs = advice.options[move].did, decision.game and self._observation(decision.game)
        if obs is None:
            where = f"with {count(decision.chips, 'chip')} in the pot"
        elif self.setup.layout.added and obs.before + obs.after:  # the point means nothing
            where = f"with {throws_left(obs.rolls_left)}, {self.setup.mode.variant.standing(obs)}"
        else:
            where = (POT if obs.before + obs.after else SOLO).position(obs)
        return f"  {decision.when}: {did} {where}. {advice.compare([advice.ranked()[0], move])}"

    def _solvable(self, player: int, order: Players, **changes: Any) -> tuple[Table, str]:
        """Return the table nearest to the real one that has an exact model, and how it differs."""
        seat, luck = order.index(player), self.setup.players[player].luck
        for variant, settings, others, caveat in self._nearest_first(order, seat):
            table = self._table(variant, tuple((settings | changes).items()), others, seat, luck)
            if table.is_exact:
                return table, caveat
        raise NoExactModel("one turn alone always has a model")

    def _nearest_first(self, order: Players, seat: int) -> Iterator[tuple[Variant, Any, Any, str]]:
        setup, house = self.setup, self.setup.house._asdict()
        others = tuple(setup.players[player] for player in order[seat + 1 :] + order[:seat])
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
