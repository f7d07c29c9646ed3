"""Gathering the figures of a report."""

from collections.abc import Sequence

from scc_agents import PolicyError, evaluate, solve
from scc_agents.grading.simulation import Record, play_same_dice
from scc_agents.text.words import describe_mistake, describe_table
from scc_env import bots
from scc_env.policy import Policy
from scc_env.table import Table
from scc_env.words import count
from scc_training.report.comparisons import across_sizes, figure, head_to_head
from scc_training.report.data import Entry, Report, SimulatedSeat, Slip
from scc_training.report.entrants import Entrant, named_error
from scc_training.report.history import learning_curves, run_warnings
from scc_training.report.strategy import strategy_charts
from scc_training.runs.record import versions

LISTED_MISTAKES = 10
SIMULATED_TURNS = 40_000  # for each policy, which sets the default number of episodes


def build_report(
    entrants: Sequence[Entrant], table: Table, command: str, seed: int, episodes: int | None = None
) -> Report:
    turns = table.players * table.variant.usual_rounds(table)
    episodes = episodes or min(max(SIMULATED_TURNS // turns, 100), 10_000)
    exact = table.is_exact
    entries, players = _lineup(entrants, table, exact)
    if exact:
        _grade_exactly(entries, players, table)
    _grade_by_dice(entries, players, table, episodes, seed, exact)

    working = [entrant for entrant in entrants if not entries[entrant.name].error]
    rivals = {entrant.name: entrant.policy for entrant in working}
    for entrant in working:
        entries[entrant.name].strategy = strategy_charts(entrant.ready, table)
    for name, sizes in across_sizes(rivals, table).items():
        entries[name].sizes = sizes
    everyone = rivals | {bot.name: bot for bot in bots.CHARACTERS}
    matrix, exploitabilities = head_to_head(everyone, table, max(episodes // 5, 20), seed)
    for name, gain in exploitabilities.items():
        entries[name].exploitability = gain
    return Report(
        env=table.variant.env_id,
        game=table.variant.name,
        table=table.settings(),
        rules=describe_table(table.variant, table.settings()),
        optimal=solve(table).value if exact else None,
        policies=list(entries.values()),
        head_to_head=matrix,
        curves=learning_curves(working),
        warnings=run_warnings(working, table),
        command=command,
        seed=seed,
        episodes=episodes,
        versions=versions(),
    )


def _lineup(
    entrants: Sequence[Entrant], table: Table, exact: bool
) -> tuple[dict[str, Entry], dict[str, Policy]]:
    """The policies asked about, then their sampled play, the bots and the optimum."""
    entries = {e.name: Entry(e.name, "policy", error=e.error, sha256=e.sha256) for e in entrants}
    players = {entrant.name: entrant.ready for entrant in entrants if not entrant.error}
    for entrant in entrants:
        if sampled := getattr(entrant.policy, "sampled", None):
            name = f"{entrant.name} (sampled)"
            entries[name] = Entry(name, "sampled")
            players[name] = table.prepare(sampled)
    for bot in map(bots.get, bots.NAMES):
        entries.setdefault(bot.name, Entry(bot.name, "bot")).description = bot.description
        players[bot.name] = bot
    if exact:
        entries.setdefault("optimal", Entry("optimal", "optimal"))
        players["optimal"] = solve(table).policy
    return entries, players


def _grade_exactly(entries: dict[str, Entry], players: dict[str, Policy], table: Table) -> None:
    gap = evaluate(bots.bar, table).regret
    for name, policy in players.items():
        entry, result = entries[name], evaluate(policy, table)
        entry.value, entry.regret = result.value, result.regret
        entry.gap_closed = 1 - result.regret / gap if gap > 1e-12 else None
        if entry.kind != "policy":
            continue
        entry.seats = result.seats
        entry.mistakes = [
            Slip(describe_mistake(m, table), m.cost, m.observation._asdict(), m.visits)
            for m in result.costliest(LISTED_MISTAKES)
        ]
        if rest := int((result.costs > 0).sum()) - len(entry.mistakes):
            cost = float(result.costs.sum()) - sum(slip.cost for slip in entry.mistakes)
            entry.mistakes.append(Slip(f"makes {count(rest, 'smaller mistake')}", cost))


def _grade_by_dice(
    entries: dict[str, Entry],
    players: dict[str, Policy],
    table: Table,
    episodes: int,
    seed: int,
    exact: bool,
) -> None:
    """Check the exact values of the policies asked about, or stand in if there are none."""
    names = [
        name
        for name in players
        if not exact or entries[name].kind in ("policy", "optimal") or name == "bar"
    ]
    failures: dict[int, PolicyError] = {}
    played = play_same_dice([players[name] for name in names], table, episodes, seed, failures)
    baseline = played[names.index("bar")].rewards
    for index, (name, record) in enumerate(zip(names, played, strict=True)):
        entry = entries[name]
        if index in failures:
            entry.error = named_error(name, failures[index])
            continue
        entry.simulated = figure(record.rewards)
        entry.over_bar = figure(record.rewards - baseline)
        if not exact:
            entry.value, entry.interval = entry.simulated.value, entry.simulated.interval
            entry.simulated_seats = _seats(record, table) if entry.kind == "policy" else []


def _seats(record: Record, table: Table) -> list[SimulatedSeat]:
    seats = []
    for seat in table.seats:
        here = record.seats == seat
        if here.sum() > 1:
            samples = (record.rewards, record.wins, record.ties, record.busts, record.chips)
            value, win, tie, bust, chips = (figure(each[here]) for each in samples)
            seats.append(
                SimulatedSeat(
                    seat,
                    value,
                    win,
                    tie,
                    bust,
                    None if table.variant.chips(table, 0, 1) is None else chips,
                )
            )
    return seats
