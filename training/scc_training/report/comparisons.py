"""The same policies at other tables: against each other, and among more or fewer players."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import cycle, islice

from scc_agents import NoExactModel, PolicyError, evaluate
from scc_agents.grading.simulation import estimate, play_same_dice
from scc_agents.solving.nash import best_reply_gain
from scc_env.arrays import Floats
from scc_env.policy import Policy
from scc_env.table import Table
from scc_training.report.data import Figure, HeadToHead, Size

SIZES = (2, 3, 4, 6, 8, 10, 15, 20)
LARGEST_PLAYOFF_SIZE = 10  # beyond it a playoff model takes longer than the rest of the report


def figure(samples: Floats) -> Figure:
    value, low, high = estimate(samples)
    return Figure(value, (low, high))


def head_to_head(
    policies: Mapping[str, Policy], table: Table, episodes: int, seed: int
) -> tuple[HeadToHead | None, dict[str, float]]:
    """Each policy against a table of each, with fair dice and drawn seats; and exploitabilities."""
    if not table.opponents:
        return None, {}
    ready: dict[str, Policy] = {}
    open_table = table.full_of("bar")
    for name, policy in policies.items():
        with suppress(PolicyError):  # it may know only the seat that it was graded in
            ready[name] = open_table.prepare(policy)
    columns: list[list[Figure | None]] = []
    exploitabilities = {}
    for name, opponent in ready.items():
        theirs = table.full_of(opponent)
        if not theirs.is_exact:
            failures: dict[int, PolicyError] = {}
            records = play_same_dice(list(ready.values()), theirs, episodes, seed, failures)
            columns.append(
                [None if i in failures else figure(r.rewards) for i, r in enumerate(records)]
            )
        else:
            columns.append([Figure(evaluate(policy, theirs).value) for policy in ready.values()])
            exploitabilities[name] = best_reply_gain(theirs)
    rows = [list(row) for row in zip(*columns, strict=True)]
    return HeadToHead(list(ready), rows), exploitabilities


def across_sizes(policies: Mapping[str, Policy], table: Table) -> dict[str, list[Size]]:
    """A policy has no entry at a size that it cannot play."""
    sizes: dict[str, list[Size]] = {name: [] for name in policies}
    for resized in _resized(table):
        for name, policy in policies.items():
            with suppress(PolicyError, NoExactModel):
                result = evaluate(policy, resized)
                sizes[name].append(Size(resized.players, result.value, result.regret))
    return sizes


def _resized(table: Table) -> Iterator[Table]:
    """The table at other sizes, with seats drawn and its opponents repeated to fill them."""
    if not table.variant.any_size:
        return
    usual = (n for n in SIZES if table["ties"] != "playoff" or n <= LARGEST_PLAYOFF_SIZE)
    for players in sorted({*usual, table.players}):
        opponents = list(islice(cycle(table["opponents"]), players - 1))
        lucks = list(islice(cycle(table["opponent_luck"]), players - 1))
        try:
            yield table.but(players=players, seat=None, opponents=opponents, opponent_luck=lucks)
        except PolicyError:  # an opponent that was solved for one size
            continue
