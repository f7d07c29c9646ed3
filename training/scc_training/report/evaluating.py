"""Grading one policy, apart from any other."""

from dataclasses import replace

from scc_agents import PolicyError, evaluate
from scc_agents.evaluation.exact import Evaluation, Mistake
from scc_agents.evaluation.monte_carlo import Record
from scc_agents.text.words import describe_mistake
from scc_env import bots
from scc_env.arrays import Floats
from scc_env.engine.seating import prepare
from scc_env.policies.protocol import ImpurePolicy, Policy
from scc_env.policies.tabulated import Tabulated
from scc_env.table import Table
from scc_env.words import name_of
from scc_training.report.data import Change, Entry, Figure, SimulatedSeat, Slip
from scc_training.report.entrants import Entrant
from scc_training.report.error_text import unnamed
from scc_training.report.reference import Reference
from scc_training.report.strategy_charts import exact_charts, plain_charts
from scc_training.report.table_sizes import across_sizes
from scc_training.report.training_history import run_warnings

LISTED_MISTAKES = 10


def broken(name: str, message: str) -> Entry:
    """The entry of a policy that could not be graded."""
    return Entry(name, "policy", error=message)


def evaluate_entrant(entrant: Entrant, reference: Reference) -> Entry:
    """All that a report says of one policy. Its faults end up in the entry, and never raise."""
    entry, _ = evaluate_and_tabulate(entrant, reference)
    entry.notes += run_warnings([entrant], reference.table)
    return entry


def evaluate_and_tabulate(
    entrant: Entrant, reference: Reference, fixes: bool = True
) -> tuple[Entry, Policy]:
    """The entry, and the policy in the form that is quickest to ask again at this table."""
    entry = Entry(entrant.name, "policy", error=entrant.error, sha256=entrant.sha256)
    entry.notes += entrant.notes
    if entry.error:
        return entry, entrant.policy
    try:
        policy = _evaluate_at_the_table(entry, entrant.policy, reference, fixes)
    except PolicyError as error:
        return replace(broken(entry.name, str(error)), sha256=entry.sha256), entrant.policy
    if not entry.reason:  # last, since a policy's time may run out, and that must cost it least
        entry.sizes, notes = across_sizes(entrant.policy, reference.sizes)
        entry.notes += notes
    return entry, policy


def _evaluate_at_the_table(
    entry: Entry, policy: Policy, reference: Reference, fixes: bool
) -> Policy:
    table = reference.table
    try:
        if table.is_exact:
            result = evaluate(policy, table)
            _exactly(entry, result, reference)
            if fixes:
                entry.fixes = [Change(fix.text, fix.saves) for fix in result.fixes]
            else:
                entry.notes.append("Fixes are slow to find at this table: grade it alone for them.")
            if bots.is_built_in(policy):
                return policy
            return Tabulated(name_of(policy), table.exact_model.states, result.probs)
        entry.strategy, entry.charted = plain_charts(policy, table)
        policy = prepare(table, policy)
    except ImpurePolicy as error:
        finding = unnamed(error).partition(", so it has no exact grade")[0]
        entry.reason = f"Graded by dice, with no regret, fixes or charts: {finding}."
        entry.reason += " For those, have it return its chance of each move from the observation."
    entry.simulated_seats = _seats(reference.play(entry, policy), table)
    return policy


def _exactly(entry: Entry, result: Evaluation, reference: Reference) -> None:
    reference.score(entry, result.value, result.regret)
    listed = result.costliest(LISTED_MISTAKES)
    entry.seats, entry.mistakes = result.seats, _slips(result, listed)
    entry.strategy, entry.charted = exact_charts(result, listed)


def _slips(result: Evaluation, listed: list[Mistake]) -> list[Slip]:
    slips = [
        Slip(describe_mistake(m, result.table), m.cost, m.observation._asdict(), m.visits)
        for m in listed
    ]
    if rest := int((result.costs > 0).sum()) - len(slips):
        cost = float(result.costs.sum()) - sum(slip.cost for slip in slips)
        slips.append(Slip(f"makes {rest:,} smaller mistake{'s' * (rest > 1)}", cost))
    return slips


def _seats(record: Record, table: Table) -> list[SimulatedSeat]:
    seats = []
    for seat in table.seats:
        here = record.seats == seat
        if here.sum() > 1:
            value, chips = Figure.mean_of(record.rewards[here]), Figure.mean_of(record.chips[here])
            win, tie, bust = (_rate(x[here]) for x in (record.wins, record.ties, record.busts))
            won, tied = (win, tie) if table.opponents else (None, None)
            staked = table.variant.chips(table, 0, 1) is not None
            seats.append(SimulatedSeat(seat, value, won, tied, bust, chips if staked else None))
    return seats


def _rate(samples: Floats) -> Figure:
    """What never came up in n games may still happen 3 times in n."""
    return (
        Figure.mean_of(samples) if samples.any() else Figure(0.0, (0.0, min(3 / len(samples), 1.0)))
    )
