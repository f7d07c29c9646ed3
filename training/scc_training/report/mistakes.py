"""A policy's costliest mistakes, with those that differ only in a counter listed as one."""

from itertools import compress

import numpy as np

from scc_agents import Evaluation, Mistake, solve
from scc_agents.solving.ordering import best_first, first_best, places
from scc_env.arrays import Ints
from scc_env.game.rules import Move
from scc_env.observations.layout import FIELDS, AnyObservation, Observation, flat
from scc_env.observations.replies import read_reply
from scc_env.observations.states import legal_at
from scc_env.table import Table
from scc_training.report.data import Slip

LISTED = 10
SMALLEST_SHOWN = 0.00005  # in the units shown: a smaller cost rounds to 0.0000


def list_mistakes(result: Evaluation) -> tuple[list[Slip], list[Mistake]]:
    """Return the list, whose costs add up to the regret, and each item's costliest state."""
    table, wrong = result.table, np.flatnonzero(result.costs > 0)
    if not len(wrong):
        return [], []
    wrong = wrong[best_first(result.costs[wrong])]
    alike, best = _without_counters(table), solve(table, result.gamma)
    made = first_best(result.probs[wrong] * best.losses[wrong])
    keys = _as_keys([alike[wrong], made, best.policy.array[wrong].argmax(axis=1)])
    _, firsts, groups, counts = np.unique(
        keys, return_index=True, return_inverse=True, return_counts=True
    )
    costs, visits = (np.bincount(groups, x[wrong]) for x in (result.costs, result.visits))
    order = np.lexsort((firsts, places(costs)))
    shown = min(LISTED, int(np.sum(table.variant.units.scale * costs >= SMALLEST_SHOWN)))
    listed, rest = order[:shown].tolist(), order[shown:]
    examples = result.mistakes_at(wrong[firsts[listed]]) if listed else []
    slips = []
    for group, example in zip(listed, examples, strict=True):
        count, obs = int(counts[group]), example.observation._asdict()
        if count == 1:
            text = describe_mistake(example, table)
        else:
            everywhere = count == np.sum(alike == alike[wrong[firsts[group]]])
            text = _describe_repeated_mistake(example, count, everywhere, table)
        said = _exchange(result, example)
        slips.append(Slip(text, float(costs[group]), obs, float(visits[group]), count, *said))
    if count := int(counts[rest].sum()):
        text = f"makes {count:,} {'smaller' if listed else 'tiny'} mistake{'s' * (count > 1)}"
        slips.append(Slip(text, float(costs[rest].sum()), count=count))
    return slips, examples


def _exchange(result: Evaluation, mistake: Mistake) -> tuple[str, str]:
    """Return a language model's prompt at a mistake, and the first reply that made it."""
    if not result.transcript:
        return "", ""
    row, layout = flat(mistake.observation), result.table.layout
    prompt, replies = result.transcript.exchanges.get(row, ("", []))
    [legal] = legal_at(np.array([row]), layout)
    moves = (read_reply(reply, layout.moves)[0] for reply in replies)
    played = (move if legal[move] else Move.ROLL for move in moves)
    return prompt, next(compress(replies, (move == mistake.move for move in played)), "")


def _without_counters(table: Table) -> Ints:
    """Return a key for each state, equal for states that differ only in the variant's counters."""
    rows = table.exact_model.states.rows()
    fields = dict(zip(Observation._fields, rows.T[:FIELDS], strict=True))
    if table.variant.lead(table.layout.named(rows[0].tolist())) is not None:
        del fields["point"], fields["leaders"]  # the totals tell what the point would
    return _as_keys([*fields.values(), *([rows[:, -1]] if table.layout.has_high else [])])


def _as_keys(columns: list[Ints]) -> Ints:
    return np.asarray(np.ravel_multi_index(columns, [int(each.max()) + 1 for each in columns]))


def describe_move(move: Move, obs: AnyObservation) -> str:
    """Such as "keeps 8", or "rerolls 7 (5 and 2)" where it matters how the dice lie."""
    if not obs.cargo:
        return "sits out" if move == Move.SIT_OUT else "stays in"
    high = getattr(obs, "high", 0)
    cargo = f"{obs.cargo} ({high} and {obs.cargo - high})" if high else obs.cargo
    verbs = ("rerolls both dice of" if high else "rerolls", "keeps", "rerolls the lower die of")
    return f"{verbs[move]} {cargo}"


def describe_mistake(mistake: Mistake, table: Table) -> str:
    where = table.variant.position(mistake.observation, table.players)
    return _mistake_at(mistake, f"{where} ({often})" if (often := _often(mistake)) else where)


def _describe_repeated_mistake(
    costliest: Mistake, count: int, everywhere: bool, table: Table
) -> str:
    """Describe a mistake made in `count` states, with an example unless no counter matters."""
    obs, variant = costliest.observation, table.variant
    counters = variant.standing(obs)
    if variant.lead(obs) is not None:  # where scores add up, the point is one more counter
        obs = obs._replace(point=0, leaders=0, before=0)
    where = variant.position(obs).removesuffix(f", {counters}")
    if everywhere and not _often(costliest):
        return _mistake_at(costliest, f"{where}, in all {count:,} such states")
    example = ", ".join(filter(None, [counters, _often(costliest)]))
    return _mistake_at(costliest, f"{where}, in {count:,} states (for example, {example})")


def _often(mistake: Mistake) -> str:
    return f"{mistake.chance:.0%} of the time" if mistake.chance < 1 else ""


def _mistake_at(mistake: Mistake, where: str) -> str:
    obs = mistake.observation
    text = f"{describe_move(mistake.move, obs)} {where}"
    if getattr(obs, "high", 0):  # with three moves, the best one must be named
        text += f", where it should {('reroll both', 'keep', 'reroll the lower')[mistake.best]}"
    return text
