"""The coach: the exact worth of keeping and of rolling, and what it assumed to get them."""

from functools import lru_cache
from typing import NamedTuple

from scc_agents.play.setup import Player, Setup
from scc_agents.solving.solver import EQUAL, Solution, solve
from scc_env import NoExactModel, bots
from scc_env.game.rules import Players, Ties
from scc_env.observation import MAX_PLAYERS, AnyObservation, this_round
from scc_env.table import make_table
from scc_env.variants.match import MATCH, MAX_EXACT_ROUNDS
from scc_env.variants.pot import POT
from scc_env.variants.solo import SOLO
from scc_env.words import POINTS, SHARES, Units, count

TOO_MANY = f"The coach serves tables of up to {MAX_PLAYERS}."
_PEOPLE = "Assumes that other people play like the bar bot"


class Advice(NamedTuple):
    worth: tuple[float, float]  # of ROLL and of KEEP
    units: Units
    assumes: str

    def cost(self, kept: bool) -> float:
        loss = max(self.worth) - self.worth[kept]
        return loss if loss > EQUAL else 0.0

    def __str__(self) -> str:
        best, (roll, keep) = "ROLL" if self.cost(kept=True) else "KEEP", self.worth
        if self.units == POINTS:
            worth = f"Keeping scores {keep:.0f}, rolling {roll:.2f} on average."
        else:
            worth = f"Keeping wins {keep:.2%}, rolling {roll:.2%}."
        return f"Coach: {best}. {worth} {self.assumes}"


class Decision(NamedTuple):
    """A choice that a person made."""

    player: int
    when: str
    order: Players
    seen: AnyObservation
    kept: bool


@lru_cache(maxsize=64)
def _solved(
    others: tuple[Player, ...], seat: int, luck: float, ties: Ties, rounds: int | None
) -> Solution:
    if not others:
        return solve(make_table(SOLO, luck=luck))
    policies = [other.policy or bots.bar for other in others]
    seating = {"seat": seat, "opponents": policies, "opponent_luck": [o.luck for o in others]}
    variant, own = (MATCH, {"rounds": rounds}) if rounds else (POT, {"ties": ties})
    return solve(make_table(variant, luck=luck, **seating, **own))


def advise(setup: Setup, order: Players, seen: AnyObservation) -> Advice | None:
    """Advice for whoever throws next in `order`. None if the round is too large."""
    if len(order) > MAX_PLAYERS:
        return None
    seat, ties, rounds = seen.before, setup.stakes.ties, setup.rounds
    luck = setup.players[order[seat]].luck
    others = tuple(setup.players[player] for player in order[seat + 1 :] + order[:seat])
    if rounds and len(order) == 2 and rounds <= MAX_EXACT_ROUNDS:
        return Advice(_solved(others, seat, luck, ties, rounds).q(seen), SHARES, f"{_PEOPLE}.")
    if rounds == 1 and others:  # a match of one round is a pot that splits
        best = _solved(others, seat, luck, "split", None)
        return Advice(best.q(this_round(seen)), SHARES, f"{_PEOPLE}.")
    if rounds:
        why = "This match is too large to solve, so the coach" if others else "The coach"
        alone = this_round(seen)._replace(point=0, leaders=0, before=0, after=0)
        return Advice(_solved((), 0, luck, ties, None).q(alone), POINTS, f"{why} plays for points.")
    try:
        assumes = f"{_PEOPLE} and that everyone stays in."
        return Advice(_solved(others, seat, luck, ties, None).q(seen), SHARES, assumes)
    except NoExactModel:
        assumes = (
            "Playoffs among unlike players cannot be solved, so this assumes that all the others "
            "play like the bar bot, with fair dice."
        )
        best = _solved((Player(""),) * len(others), seat, luck, ties, None)
        return Advice(best.q(seen), SHARES, assumes)


def review(setup: Setup, decisions: list[Decision]) -> list[str]:
    """Each person's mistakes, and what they cost."""
    lines = []
    for index, player in enumerate(setup.players):
        if player.policy is not None:
            continue
        own = [decision for decision in decisions if decision.player == index]
        judged = [(d, advice) for d in own if (advice := advise(setup, d.order, d.seen))]
        wrong = [(d, advice) for d, advice in judged if advice.cost(d.kept)]
        tally = f"{count(len(wrong), 'mistake')} in {count(len(judged), 'choice')}"
        unjudged = f" {TOO_MANY}" if len(judged) < len(own) else ""
        lines.append(f"{player.name}: {tally}.{unjudged}")
        for decision, advice in wrong:
            position = (SOLO if advice.units == POINTS else POT).position(decision.seen)
            move = f"{'kept' if decision.kept else 'rerolled'} {decision.seen.cargo} {position}"
            cost = advice.units.gap(advice.cost(decision.kept))
            lines.append(f"  {decision.when}: {move}. It cost {cost}.")
    return lines
