"""A policy's choices over cargo and point, beside the optimal ones."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from scc_agents import Evaluation, Mistake, solve
from scc_agents.io.descriptions import throws_left
from scc_agents.solving.ordering import first_best
from scc_env.arrays import Floats, Ints
from scc_env.game.rules import FULL_CREW, SCORES, Move
from scc_env.observations.layout import FIELDS, TURN_FIELDS, AnyObservation, Row, flat
from scc_env.observations.states import States, hands, rows_of
from scc_env.policies.protocol import Policy
from scc_env.policies.tabulated import probs_of
from scc_env.table import Table
from scc_env.words import spelled
from scc_training.report.data import Strategy

MOST_POSITIONS = 6
NOTICEABLE = 0.01  # a probability of the wrong move below this is not marked
POINT, LEADERS, BEFORE, AFTER, ADDED = range(5)  # the columns of a situation


class Grids(NamedTuple):
    """What the cells of a chart hold, or of several. The first is (..., moves), the rest (...)."""

    probs: Floats
    best: Ints | None = None
    marks: Ints | None = None

    def at(self, index: Any) -> "Grids":
        return Grids(*(None if grid is None else grid[index] for grid in self))  # type: ignore


def exact_charts(result: Evaluation, listed: Sequence[Mistake]) -> tuple[list[Strategy], str]:
    """Return the charts, and a note on what they leave out.

    A *position* is a situation but for the point. If there are many, those of the listed
    mistakes come first, and then those of the first round. Of positions that differ only in a
    counter, one is shown for each phase of the game.
    """
    table, states = result.table, result.table.exact_model.states
    situations, best = states.situations, solve(table)
    keys = np.ravel_multi_index(
        tuple((situations - situations.min(axis=0))[:, BEFORE:].T),
        tuple(np.ptp(situations, axis=0)[BEFORE:] + 1),
    )  # (situations,): equal within a position
    total = len(np.unique(keys))

    def numbers(some: Ints) -> Ints:
        rows = rows_of(states.turns[:1], some, table.house).tolist()
        return np.array([states.number(tuple(row)) // len(states.turns) for row in rows])

    def grids(state: Ints) -> Grids:
        probs = result.probs[state]
        wrong = (probs * (best.losses[state] > 0)).sum(axis=-1) > NOTICEABLE
        return Grids(probs, best.policy.array[state].argmax(axis=-1), 2 * wrong)

    costly = [_situation(m, table) for m in listed if m.observation.cargo]
    wanted = numbers(np.array(costly)).tolist() if costly else []
    groups: dict[object, Ints] = {}
    for number in wanted:
        groups.setdefault(_kind(situations[number], table), np.flatnonzero(keys == keys[number]))
    faulty = len(groups)
    for opening in map(numbers, map(np.array, _first_round(table))):
        position = np.flatnonzero(keys == keys[opening[0]])
        moves_with_point = not np.isin(opening, position).all()  # as a match's lead does
        kind = _kind(situations[opening[0]], table)
        groups.setdefault(kind, opening if moves_with_point else position)
    chosen = list(groups.values())[:MOST_POSITIONS]
    if total <= MOST_POSITIONS:
        chosen = [np.flatnonzero(keys == key) for key in np.unique(keys)]
    by_turn = states.by_turn(np.arange(len(states)))[:, :, FULL_CREW:]
    charts: list[Strategy] = []
    for group in sorted(chosen, key=lambda group: _order(situations[group[0]], table)):
        here, cells = situations[group], grids(by_turn[group])
        alone = here[:, LEADERS] <= 1
        assert cells.marks is not None
        for row in np.flatnonzero(alone):  # a dot, if it errs only when the point is shared
            shared = cells.marks[here[:, POINT] == here[row, POINT]].any(axis=0)
            cells.marks[row] = np.maximum(cells.marks[row], shared)
        order = np.flatnonzero(alone)[here[alone, POINT].argsort()]
        charts += _turn_charts(here[order], cells.at(order), table)
    notes = []
    if total > MOST_POSITIONS:
        parts = {"its costliest mistakes": faulty, "the first round": faulty < len(chosen)}
        which = " and from ".join(part for part, shown in parts.items() if shown)
        notes.append(f"The charts show a few positions, from {which}. The rest are left out.")
    if len(states.questions):
        cells = grids(np.arange(states.in_turns, len(states)))
        assert cells.marks is not None
        to_see = np.maximum(cells.marks, cells.probs[:, Move.SIT_OUT] > NOTICEABLE)
        if to_see.any():
            worst = first_best(to_see + result.costs[states.in_turns :])
            charts.append(_question_chart(states.questions, worst, cells, table))
        else:
            notes.append("Asked to stay in after a tie, it does, and that is never a mistake here.")
    return charts, " ".join(notes)


def plain_charts(policy: Policy, table: Table) -> tuple[list[Strategy], str]:
    """Chart the first round of a table with no exact model, with a sentence that says so."""
    positions = [np.array(each) for each in _first_round(table)]
    states = States(table.layout, np.vstack(positions))
    probs = states.by_turn(probs_of(policy, states))[:, :, FULL_CREW:]
    parts = np.split(probs, np.cumsum([len(each) for each in positions])[:-1])
    charts = [
        chart
        for here, part in zip(positions, parts, strict=True)
        for chart in _turn_charts(here, Grids(part), table)
    ]
    shown = ""
    if len(positions) < len(table.seats):
        shown += f", in {len(positions)} of the {len(table.seats)} seats"
    if Move.SIT_OUT in table.layout.question:
        shown += ", and not when it sits out"
    return charts, f"The charts show the first round{shown}."


def _situation(mistake: Mistake, table: Table) -> Row:
    row = flat(mistake.observation)
    return row[TURN_FIELDS : len(row) - table.layout.has_high]


def _observation(situation: Ints, table: Table) -> AnyObservation:
    [row] = rows_of(hands(table.house)[-1:], situation[None], table.house).tolist()
    return table.layout.named(row)


def _kind(situation: Ints, table: Table) -> tuple[int, int, str]:
    """Equal for positions that differ only in a counter."""
    obs = _observation(situation, table)
    return obs.before, obs.after, table.variant.phase(table, obs)


def _order(situation: Ints, table: Table) -> tuple[int, ...]:
    """Full rounds before playoffs, and then in throwing order."""
    return (table.players - situation[BEFORE] - situation[AFTER], *situation[BEFORE:])


def _first_round(table: Table) -> Iterator[list[Row]]:
    """For a few seats, the situation that each score of the starter makes, if the rest bust."""
    seats = table.seats
    if len(seats) > MOST_POSITIONS:
        seats = (*seats[:2], seats[len(seats) // 2], *seats[-3:])
    for seat in seats:
        heads = dict.fromkeys((score, *[0] * seat)[:seat] for score in SCORES)
        yield [table.game(seat, head).situation for head in heads]


def _turn_charts(situations: Ints, cells: Grids, table: Table) -> Iterator[Strategy]:
    """One for each throw. The cells are (situations, throws - 1, full crews)."""
    crews = hands(table.house)[FULL_CREW:]
    if table.layout.has_high:
        dice = [sorted(hand.loose, reverse=True) for hand in crews]
        order = sorted(range(len(crews)), key=dice.__getitem__)
        columns, name = [f"{dice[i][0]}+{dice[i][1]}" for i in order], "cargo dice"
    else:
        order, columns, name = list(range(len(crews))), [str(h.cargo) for h in crews], "cargo"
    moves = [Move.ROLL_LOW] if table.layout.has_high else []
    for throw, rolls_left in enumerate(range(table.house.throws - 1, 0, -1)):
        yield Strategy(
            seat=int(situations[0, BEFORE]),
            rolls_left=rolls_left,
            points=situations[:, POINT].tolist(),
            title=_title(situations, rolls_left, table),
            columns=columns,
            axes=("point", name),
            **_listed(cells.at(np.s_[:, throw, order]), moves),
        )


def _title(situations: Ints, rolls_left: int, table: Table) -> str:
    """In the words of the mistakes."""
    _, _, before, after, *added = situations[0].tolist()
    text = throws_left(rolls_left).capitalize()
    if table.opponents:
        text += f" and {spelled(after, 'player')} to come"
    if before + 1 + after < table.players:
        text += f" in a playoff of {before + 1 + after}"
    if (situations[:, ADDED:] != added).any():
        return f"{text}, in the first round"
    standing = table.variant.standing(_observation(situations[0], table))
    return f"{text}, {standing}" if standing else text


def _question_chart(questions: Ints, worst: int, cells: Grids, table: Table) -> Strategy:
    """Chart sitting out by seat and the first added field, with the rest as in question `worst`."""
    held = questions[worst, ADDED + 1 :]
    here = np.flatnonzero((questions[:, ADDED + 1 :] == held).all(axis=1))
    here = here[np.lexsort((questions[here, BEFORE], questions[here, ADDED]))]
    grid = here.reshape(len(np.unique(questions[here, ADDED])), -1)
    first = table.layout.kind._fields[FIELDS]
    when = table.variant.standing(_observation(questions[here[0]], table)._replace(**{first: 0}))
    return Strategy(
        seat=int(questions[grid[0, 0], BEFORE]),
        rolls_left=table.house.throws,
        points=questions[grid[:, 0], ADDED].tolist(),
        title=f"Asked to stay in, {when}",
        columns=[str(after) for after in questions[grid[0], AFTER]],
        axes=(first, "players to come"),
        **_listed(cells.at(grid), [Move.SIT_OUT]),
    )


def _listed(cells: Grids, others: list[Move]) -> dict[str, Any]:
    """The grids of one chart, as `Strategy` holds them."""
    probs = cells.probs.round(4)
    return {
        "keep": probs[..., Move.KEEP].tolist(),
        "other_moves": {move.name: probs[..., move].tolist() for move in others},
        "optimal": None if cells.best is None else cells.best.tolist(),
        "marks": None if cells.marks is None else cells.marks.tolist(),
    }
