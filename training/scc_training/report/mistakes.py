"""A policy's costliest mistakes, with those that differ only in a counter listed as one."""

import numpy as np

from scc_agents import Evaluation, Mistake, solve
from scc_agents.text.words import describe_mistake, describe_repeated_mistake
from scc_env.arrays import Ints
from scc_env.observations.layout import FIELDS, Observation
from scc_training.report.data import Slip

LISTED = 10


def list_mistakes(result: Evaluation) -> tuple[list[Slip], list[Mistake]]:
    """The list, whose costs add up to the regret, and the costliest mistake of each item."""
    table, wrong = result.table, np.flatnonzero(result.costs > 0)
    if not len(wrong):
        return [], []
    wrong = wrong[np.argsort(-result.costs[wrong], kind="stable")]
    _, firsts, groups, counts = np.unique(
        _group_keys(result, wrong), return_index=True, return_inverse=True, return_counts=True
    )
    costs, visits = (np.bincount(groups, x[wrong]) for x in (result.costs, result.visits))
    order = np.lexsort((firsts, -costs))
    listed, rest = order[:LISTED].tolist(), order[LISTED:]
    examples = result.mistakes_at(wrong[firsts[listed]])
    slips = []
    for group, example in zip(listed, examples, strict=True):
        count, obs = int(counts[group]), example.observation._asdict()
        if count == 1:
            text = describe_mistake(example, table)
        else:
            text = describe_repeated_mistake(example, count, table)
        slips.append(Slip(text, float(costs[group]), obs, float(visits[group]), count))
    if count := int(counts[rest].sum()):
        text = f"makes {count:,} smaller {'mistake' if count == 1 else 'mistakes'}"
        slips.append(Slip(text, float(costs[rest].sum()), count=count))
    return slips, examples


def _group_keys(result: Evaluation, wrong: Ints) -> Ints:
    """Equal where the wrong move and the best are, and every field but the counters."""
    table, best = result.table, solve(result.table, result.gamma)
    rows = table.exact_model.states.rows()[wrong]
    fields = dict(zip(Observation._fields, rows.T[:FIELDS], strict=True))
    if table.variant.lead(table.layout.named(rows[0].tolist())) is not None:
        del fields["point"], fields["leaders"]  # the totals tell what the point would
    if table.layout.has_high:
        fields["high"] = rows[:, -1]
    made = (result.probs[wrong] * best.losses[wrong]).argmax(axis=1)
    columns = [*fields.values(), made, best.policy.array[wrong].argmax(axis=1)]
    return np.asarray(np.ravel_multi_index(columns, [int(each.max()) + 1 for each in columns]))
