"""Finding the few changes to a policy that save most, as rules that a person can say.

The gain from a rule is first estimated, by adding up what its move would gain in each state that it
covers. That is done for every rule at once. The most promising are then valued exactly.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations
from typing import NamedTuple

import numpy as np

from scc_agents.solving.chain import Chain, action_values
from scc_agents.solving.solver import solve
from scc_env.arrays import Bools, Floats, Ints
from scc_env.game.rules import Move
from scc_env.policies.tabulated import Tabulated
from scc_env.table import Table
from scc_env.variants.conditions import IN_ANY_ROUND, WITH_A_DIE_TO_HOLD, Bound, Quantity

MOST_FIXES, MOST_CONDITIONS = 3, 3
MOST_BOUNDS = 20  # tried for one measure
MOST_STATES = 30_000  # in an estimate: those that count most
TRIED = 3  # rules valued exactly, for each way to estimate
PLAINER = 0.99  # one more condition must be worth about 1%
NEGLIGIBLE = 1e-10


@dataclass(frozen=True)
class Fix:
    """One change to a policy. Where its conditions do not hold, the policy plays as before."""

    text: str  # such as "with one throw left, keep 8 or more if it beats the point"
    saves: float  # exactly, in units of value, on top of the fixes before it
    policy: Tabulated  # with this change and those before it, for the table that it was graded at


class Condition(NamedTuple):
    quantity: Quantity
    bound: Bound
    number: int

    def holds(self, values: Ints) -> Bools:
        compare = {"at least": np.greater_equal, "at most": np.less_equal, "exactly": np.equal}
        return np.asarray(compare[self.bound](values, self.number))


class Decisions(NamedTuple):
    """The states that offer the same moves, and each measure that varies among them."""

    states: Ints
    moves: list[Move]
    quantities: dict[Quantity, Ints]


class Rule(NamedTuple):
    estimate: float
    decisions: Decisions
    move: Move
    conditions: tuple[Condition, ...]

    def applied(self, probs: Floats) -> Floats:
        covered = np.ones(len(self.decisions.states), dtype=bool)
        for condition in self.conditions:
            covered &= condition.holds(self.decisions.quantities[condition.quantity])
        changed = probs.copy()
        changed[self.decisions.states[covered]] = np.eye(probs.shape[1])[self.move]
        return changed

    def __str__(self) -> str:
        said = {"with": "", "cargo": "", "if": ""}
        for quantity, bound, number in self.conditions:
            said[quantity.part] += " and " * bool(said[quantity.part]) + quantity.words(
                bound, number
            )
        cargo = said["cargo"] or "any cargo"
        if Move.SIT_OUT in self.decisions.moves:
            deed = f"{'sit out' if self.move == Move.SIT_OUT else 'stay in'} when a pot rides"
        else:
            both = "reroll both dice of" if Move.ROLL_LOW in self.decisions.moves else "reroll"
            deed = f"{(both, 'keep', 'reroll the lower die of')[self.move]} {cargo}"
            deed = deed.removesuffix(" of any cargo")
        lead, tail = f"with {said['with']}, " * bool(said["with"]), f" if {said['if']}"
        return lead + deed + tail * bool(said["if"])


def find_fixes(table: Table, probs: Floats, gamma: float) -> list[Fix]:
    """Up to three, each the best that was found on top of the one before."""
    model, best = table.exact_model, solve(table, gamma)
    chain, groups = Chain(model, probs, gamma), list(_decisions(table))
    fixes: list[Fix] = []
    while len(fixes) < MOST_FIXES and best.value - chain.value > NEGLIGIBLE:
        # A move can be judged by the policy's own play after it, or the best. Each may mislead.
        rules = []
        for values in (action_values(model, chain.values, gamma, probs), best.action_values):
            gains = chain.visits[:, None] * (values - (values * probs).sum(axis=1, keepdims=True))
            found = (rule for group in groups for rule in _best_rules(group, gains[group.states]))
            rules += sorted(found, key=lambda rule: -rule.estimate)[:TRIED]
        tried = [
            (r, Chain(model, r.applied(probs), gamma)) for r in {str(r): r for r in rules}.values()
        ]
        rule, after = max(
            tried, key=lambda t: (t[1].value - chain.value) * PLAINER ** len(t[0].conditions)
        )
        if after.value - chain.value <= NEGLIGIBLE:
            break
        probs = rule.applied(probs)
        fixes.append(
            Fix(str(rule), after.value - chain.value, Tabulated("fixed", model.states, probs))
        )
        chain = after
    return fixes


def _decisions(table: Table) -> Iterator[Decisions]:
    states, layout = table.exact_model.states, table.layout
    quantities = [*IN_ANY_ROUND, *WITH_A_DIE_TO_HOLD * layout.has_high, *table.variant.quantities]
    legal, rows = states.legal(), states.rows()
    for telling in (Move.KEEP, *layout.question[1:]):
        numbers = np.flatnonzero(legal[:, telling])
        obs = layout.named(list(rows[numbers].T))
        varying = {m: values for m in quantities if np.ptp(values := m.of(obs))}
        yield Decisions(
            numbers, list(map(Move, np.flatnonzero(legal[numbers[0]]).tolist())), varying
        )


def _best_rules(decisions: Decisions, gains: Floats) -> Iterator[Rule]:
    """For each move and three measures, the bounds that gain most. `gains` is (states, moves)."""
    weights = abs(gains).sum(axis=1)
    kept = np.argpartition(-weights, min(MOST_STATES, len(weights) - 1))[:MOST_STATES]
    axes = [_binned(m, values, kept, weights[kept]) for m, values in decisions.quantities.items()]
    for chosen in combinations(axes, min(MOST_CONDITIONS, len(axes))):
        shape = tuple(axis.covers.shape[1] for axis in chosen)
        cells = np.ravel_multi_index([axis.bins for axis in chosen], shape)
        for move in decisions.moves:
            totals = np.bincount(cells, gains[kept, move], int(np.prod(shape))).reshape(shape)
            for (
                axis
            ) in chosen:  # each turns the first axis from bins into conditions, and puts it last
                totals = np.tensordot(totals, axis.covers, axes=(0, 1))
            picks = np.unravel_index(totals.argmax(), totals.shape)
            conditions = (axis.conditions[pick] for axis, pick in zip(chosen, picks, strict=True))
            yield Rule(float(totals.max()), decisions, move, tuple(filter(None, conditions)))


class BinnedQuantity(NamedTuple):
    """One measure, cut into bins."""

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
