"""Evaluating one policy, apart from any other."""

from collections.abc import Iterator

from scc_agents import PolicyError, evaluate
from scc_agents.evaluation.exact import Evaluation
from scc_agents.evaluation.monte_carlo import Record, estimate, estimate_value
from scc_env import bots
from scc_env.checks import ImpurePolicy
from scc_env.engine.table_setup import prepare
from scc_env.policies.adapting import read_as
from scc_env.policies.protocol import Policy
from scc_env.policies.tabulated import Tabulated
from scc_env.table import Table
from scc_env.words import name_of
from scc_training.report.data import Change, Entry, Figure, SimulatedSeat
from scc_training.report.entrants import Entrant
from scc_training.report.error_text import about, caught_warnings
from scc_training.report.mistakes import list_mistakes
from scc_training.report.reference import Reference
from scc_training.report.strategy_charts import exact_charts, plain_charts
from scc_training.report.table_sizes import add_sizes
from scc_training.report.training_history import run_warnings


def evaluate_entrant(entrant: Entrant, reference: Reference) -> Entry:
    """All that a report says of one policy. Its errors end up in the entry, and never raise."""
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
    entry.run = (entrant.run.algo, entrant.run.seed) if entrant.run else None
    try:
        with caught_warnings() as warned:
            policy = _evaluate_at_the_table(entry, entrant.policy, reference, fixes)
        entry.read_as = read_as(entrant.policy)
    except PolicyError as error:
        return Entry(entry.name, "policy", error=about(error), sha256=entry.sha256), entrant.policy
    entry.warnings = tuple(dict.fromkeys([*entrant.warnings, *warned]))
    if not entry.reason:  # last, since a policy's time may run out, and that must cost it least
        add_sizes(entry, entrant.policy, reference.sizes)
    return entry, policy


def _evaluate_at_the_table(
    entry: Entry, policy: Policy, reference: Reference, fixes: bool
) -> Policy:
    table = reference.table
    try:
        if table.is_exact:
            result = evaluate(policy, table)
            _add_exact_figures(entry, result, reference, fixes)
            if bots.is_built_in(policy):
                return policy
            return Tabulated(name_of(policy), table.exact_model.states, result.probs)
        entry.strategy, entry.charted = plain_charts(policy, table)
        policy = prepare(table, policy)
    except ImpurePolicy as error:
        lacks = "no exact regret, fixes or charts" if table.is_exact else "no charts"
        entry.reason = (
            f"Evaluated by Monte Carlo, with {lacks}: {error.worded('it', advice='')}. "
            "For those, have it return each move's probability from the observation alone."
        )
    entry.simulated_seats = list(_seats(reference.play(entry, policy), table))
    return policy


def _add_exact_figures(entry: Entry, result: Evaluation, reference: Reference, fixes: bool) -> None:
    reference.score(entry, result.value, result.regret)
    entry.seats = result.seats
    add_play(entry, result)
    if fixes:
        entry.fixes = [Change(fix.text, fix.saves, fix.code) for fix in result.fixes]
    else:
        entry.notes.append("Fixes are slow to find at this table: evaluate it alone for them.")


def add_play(entry: Entry, result: Evaluation) -> None:
    """Fill in an entry's mistakes and strategy charts."""
    entry.mistakes, examples = list_mistakes(result)
    entry.strategy, entry.charted = exact_charts(result, examples)
    if result.transcript:
        entry.system_prompt, entry.unreadable = result.transcript.rules, result.unreadable


def _seats(record: Record, table: Table) -> Iterator[SimulatedSeat]:
    variant = table.variant
    lost, won = (variant.chips(table, reward, 1) for reward in (0, variant.best_win(table)))
    for seat in table.seats:
        here = record.seats == seat
        if here.sum() < 2:
            continue
        value = Figure.of(estimate_value(record.rewards[here], table))
        rates = (record.wins, record.ties, record.busts)
        win, tie, bust = (Figure.of(estimate(rate[here], is_share=True)) for rate in rates)
        chips = None if won is None else Figure.of(estimate(record.chips[here], won - lost))
        if table.opponents:
            yield SimulatedSeat(seat, value, win, tie, bust, chips)
        else:
            yield SimulatedSeat(seat, value, None, None, bust, chips)
