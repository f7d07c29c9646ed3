"""Finding the few changes to a policy that save most, as rules that a person can say.

The gain from a rule is first estimated, by adding up what its move would gain in each state that it
covers. That is done for every rule at once. The most promising are then valued exactly.
Of two rules that save the same, the one whose quantities are listed first is given.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations
from typing import NamedTuple

import numpy as np

from scc_agents.solving.chain import Chain, action_values
from scc_agents.solving.ordering import best_first, first_best, sorted_best_first
from scc_agents.solving.solver import solve
from scc_env.arrays import Bools, Floats, Ints
from scc_env.game.rules import Move
from scc_env.policies.tabulated import Tabulated
from scc_env.table import Table
from scc_env.variants.conditions import IN_ANY_ROUND, WITH_A_DIE_TO_HOLD, Bound, Quantity

MOST_FIXES, MOST_CONDITIONS = 3, 3
MOST_BOUNDS = 20  # tried for one quantity
MOST_STATES = 30_000  # in an estimate: those that count most
TRIED = 3  # rules valued exactly, for each way to estimate
PLAINER = 0.99  # one more condition must save about 1% more
LEAST_SAVING = 0.001  # in the units that a gap is shown in, such as pp


@dataclass(frozen=True)
class Fix:
    """One change to a policy. Where its conditions do not hold, the policy plays as before."""

    text: str  # such as "with one throw left, keep 8 or more if it beats the point"
    saves: float  # exactly, in units of value, on top of the fixes before it
    policy: (
        Tabulated  # with this change and those before it, for the table that it was evaluated at
    )
    code: str = ""  # one line for the top of `play(o)`, above those of the fixes before it


class Condition(NamedTuple):
    quantity: Quantity
    bound: Bound
    number: int

    def holds(self, values: Ints) -> Bools:
        compare = {"at least": np.greater_equal, "at most": np.less_equal, "exactly": np.equal}
        return np.asarray(compare[self.bound](values, self.number))


class DecisionGroup(NamedTuple):
    """The states that have the same legal moves, and each quantity that varies among them."""

    states: Ints
    moves: list[Move]
    quantities: dict[Quantity, Ints]
    guard: tuple[str, ...]  # code that tells these from the table's other decisions, if it has any


class Rule(NamedTuple):
    estimate: float
    decisions: DecisionGroup
    move: Move
    conditions: tuple[Condition, ...]

    def applied(self, probs: Floats) -> Floats:
        covered = np.ones(len(self.decisions.states), dtype=bool)
        for condition in self.conditions:
            covered &= condition.holds(self.decisions.quantities[condition.quantity])
        changed = probs.copy()
        changed[self.decisions.states[covered]] = np.eye(probs.shape[1])[self.move]
        return changed

    @property
    def text(self) -> str:
        with_, cargo, if_ = (
            " and ".join(q.words(bound, n) for q, bound, n in self.conditions if q.part == part)
            for part in ("with", "cargo", "if")
        )
        text = self._action(cargo or "any cargo")
        if with_:
            text = f"with {with_}, {text}"
        return f"{text} if {if_}" if if_ else text

    def _action(self, cargo: str) -> str:
        moves = self.decisions.moves
        if Move.SIT_OUT in moves:
            return f"{'sit out' if self.move == Move.SIT_OUT else 'stay in'} when a pot rides"
        reroll = "reroll both dice of" if Move.ROLL_LOW in moves else "reroll"
        verb = (reroll, "keep", "reroll the lower die of")[self.move]
        return f"{verb} {cargo}".removesuffix(" of any cargo")

    @property
    def code(self) -> str:
        tests = [q.code(bound, n) for q, bound, n in self.conditions]
        if not any(q.part == "cargo" and bound != "at most" for q, bound, _ in self.conditions):
            tests[:0] = self.decisions.guard
        answer = f"return Move.{self.move.name}"
        return f"if {' and '.join(tests)}: {answer}" if tests else answer


def find_fixes(table: Table, probs: Floats, gamma: float) -> list[Fix]:
    """Return up to three fixes, each the best that was found on top of the one before."""
    model, best = table.exact_model, solve(table, gamma)
    chain, groups = Chain(model, probs, gamma), list(_decisions(table))
    least = LEAST_SAVING / table.variant.units.scale
    fixes: list[Fix] = []
    while len(fixes) < MOST_FIXES and best.value - chain.value >= least:
        # Advantages under the policy's own play, or under optimal play: either may mislead.
        rules: dict[str, Rule] = {}
        for q in (action_values(model, chain.values, gamma, probs), best.action_values):
            gains = chain.visits[:, None] * (q - (q * probs).sum(axis=1, keepdims=True))
            found = (rule for group in groups for rule in _best_rules(group, gains[group.states]))
            rules |= {
                r.text: r for r in sorted_best_first(found, lambda rule: rule.estimate)[:TRIED]
            }
        tried = [(rule, Chain(model, rule.applied(probs), gamma)) for rule in rules.values()]
        merits = [(new.value - chain.value) * PLAINER ** len(r.conditions) for r, new in tried]
        rule, after = tried[first_best(merits)]
        if (saves := after.value - chain.value) < least:
            break
        probs, chain = rule.applied(probs), after
        fixes.append(Fix(rule.text, saves, Tabulated("fixed", model.states, probs), rule.code))
    return fixes


def _decisions(table: Table) -> Iterator[DecisionGroup]:
    """Yield the decisions of a turn, and then any that are made between rounds."""
    states, layout = table.exact_model.states, table.layout
    dice = WITH_A_DIE_TO_HOLD if layout.has_high else ()
    quantities = [*IN_ANY_ROUND, *dice, *table.variant.quantities]
    guards: dict[Move, tuple[str, ...]] = {Move.KEEP: ()}
    if layout.question:
        guards = {Move.KEEP: ("o.cargo > 0",), layout.question[1]: ("o.cargo == 0",)}
    legal, rows = states.legal(), states.rows()
    for move, guard in guards.items():
        numbers = np.flatnonzero(legal[:, move])
        obs = layout.named(list(rows[numbers].T))
        varying = {q: values for q in quantities if np.ptp(values := q.of(obs))}
        moves = list(map(Move, np.flatnonzero(legal[numbers[0]]).tolist()))
        yield DecisionGroup(numbers, moves, varying, guard)


def _best_rules(decisions: DecisionGroup, gains: Floats) -> Iterator[Rule]:
    """Yield the rule that gains most for each move and each set of three quantities.

    `gains` has the shape (states, moves).
    """
    weights = abs(gains).sum(axis=1)
    kept = best_first(weights)[:MOST_STATES]
    axes = [_binned(q, values, kept, weights[kept]) for q, values in decisions.quantities.items()]
    for chosen in combinations(axes, min(MOST_CONDITIONS, len(axes))):
        shape = tuple(axis.covers.shape[1] for axis in chosen)
        cells = np.ravel_multi_index([axis.bins for axis in chosen], shape)
        for move in decisions.moves:
            totals = np.bincount(cells, gains[kept, move], int(np.prod(shape))).reshape(shape)
            # Each product turns the first axis from bins into conditions, and puts it last.
            for axis in chosen:
                totals = np.tensordot(totals, axis.covers, axes=(0, 1))
            picks = np.unravel_index(first_best(totals.ravel()), totals.shape)
            conditions = (axis.conditions[pick] for axis, pick in zip(chosen, picks, strict=True))
            yield Rule(float(totals.max()), decisions, move, tuple(filter(None, conditions)))


class BinnedQuantity(NamedTuple):
    """One quantity, cut into bins."""

    bins: Ints  # of each state in the estimate
    conditions: list[Condition | None]
    covers: Floats  # (conditions, bins): where each holds, less a little for being a condition


def _binned(quantity: Quantity, values: Ints, kept: Ints, weights: Floats) -> BinnedQuantity:
    levels = np.flatnonzero(np.bincount(values - values.min())) + values.min()
    starts = levels
    if len(levels) > MOST_BOUNDS:  # then cut where the gains are
        order = values[kept].argsort()
        marks = np.linspace(0, weights.sum(), MOST_BOUNDS, endpoint=False)
        starts = np.union1d(
            levels[:1], values[kept][order][weights[order].cumsum().searchsorted(marks)]
        )
    ends = np.append(levels[levels.searchsorted(starts[1:]) - 1], levels[-1])
    bounds: list[tuple[Bound, int]] = [("exactly", n) for n in starts[starts == ends].tolist()]
    bounds += [("at least", n) for n in starts[1:].tolist() if n < levels[-1]]
    bounds += [("at most", n) for n in ends[:-1].tolist() if n > levels[0]]
    conditions = [Condition(quantity, *bound) for bound in bounds]
    covers = np.array(
        [np.ones(len(starts)), *(PLAINER * each.holds(starts) for each in conditions)]
    )
    return BinnedQuantity(
        starts.searchsorted(values[kept], side="right") - 1, [None, *conditions], covers
    )
