"""A benchmark's files: two CSV tables, a report, and the figure and table for a paper."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import astuple, fields
from itertools import combinations
from typing import Any

import numpy as np

import scc_env
from scc_agents.io.descriptions import describe_table
from scc_agents.io.spreadsheets import as_csv
from scc_agents.io.terminal import one_line
from scc_agents.solving.ordering import exceeds
from scc_env import bots
from scc_env.variants import VARIANTS
from scc_env.words import count, listed
from scc_training.benchmarking.results import Benchmark, ResultRow, SummaryRow
from scc_training.benchmarking.store import BenchmarkRun
from scc_training.benchmarking.tasks import ALL, BOTS
from scc_training.report.blocks import (
    Block,
    Bullets,
    Chart,
    Charts,
    Document,
    Grid,
    Heading,
    Paragraph,
    Remark,
    Remarks,
    Series,
)
from scc_training.report.markdown import as_markdown
from scc_training.report.page.html import as_html
from scc_training.report.sections import method
from scc_training.report.sections.cells import NO_FIGURE, span

TABLES = ("results.csv", "summary.csv")
FILES = (*TABLES, "report.html", "report.md", "summary.tex", "curves.pdf", "curves.png")
FOR_A_PAPER = {"curves.pdf": "the curves as a figure", "summary.tex": "the scores as LaTeX"}
SCORE_COLUMNS = 3  # in one table, so that it fits on A4
ENOUGH_SEEDS = 5  # the range of fewer holds their median less than 90% of the time
EARLY = 0.9  # a run that uses less of its budget is remarked on
_LATEX = str.maketrans(
    {letter: rf"\{letter}" for letter in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}
    | {"[": "{[}", "*": "{*}", "–": "--"}
)


def files_of(benchmark: Benchmark, command: str) -> dict[str, bytes | str]:
    document = Document("Benchmark", [*overview(benchmark), *_details(benchmark, command)])
    files = tables_of(benchmark)
    files |= {"report.html": as_html(document), "report.md": as_markdown(document)}
    if benchmark.finished:
        from scc_training.benchmarking.figure import figure_files  # it imports matplotlib

        files |= figure_files(charts(benchmark), benchmark.ranking)
        files["summary.tex"] = "\n".join(map(_as_latex, _scores(benchmark).parts(SCORE_COLUMNS)))
    return files


def tables_of(benchmark: Benchmark) -> dict[str, bytes | str]:
    tables: list[Any] = [(ResultRow, benchmark.results), (SummaryRow, benchmark.summary)]
    return {
        name: as_csv([each.name for each in fields(kind)], [astuple(row) for row in rows])
        for name, (kind, rows) in zip(TABLES, tables, strict=True)
    }


def overview(benchmark: Benchmark) -> Iterator[Block]:
    """The top of the report, which the command prints too."""
    yield Heading("Benchmark", level=1)
    if benchmark.finished:
        run = next(iter(benchmark.tasks.values()))
        scrambled = ", scrambled" if run.scramble else ""
        yield Paragraph(conclusion(benchmark), "verdict")
        yield Paragraph(
            f"A score is the regret after {run.steps:,} steps{scrambled}, divided by random "
            "play's: 0 is optimal and 1 is random. Each is the interquartile mean over seeds, with "
            "its 95% interval, and the best algorithm comes first.",
            "note",
        )
        yield from _scores(benchmark).parts(SCORE_COLUMNS)
    yield from (Paragraph(text, "warning") for text in _cautions(benchmark))
    if benchmark.failures:
        yield Heading("Failed runs")
        yield Bullets(failure_lines(benchmark.failures))


def conclusion(benchmark: Benchmark) -> str:
    """Say which algorithm is best, and how sure that is.

    The one that ranks first is called best only if, against every other, the interval of its
    probability of winning lies above one half.
    """
    if not (scores := benchmark.overall):
        return "No algorithm has finished a run at every task, so none is ranked."
    first, *others = scores
    among = "Of those that finished every task, " if len(scores) < len(benchmark.ranking) else ""
    if not others:
        return f"{among}{first} is the only algorithm, and scores {scores[first]:.3f}."
    odds = {o: c for o in others if (c := benchmark.probability_of_beating(first, o, ALL))}
    rival = min(odds, key=lambda other: odds[other].low)
    if min(each.runs for each in odds.values()) < ENOUGH_SEEDS:
        claim = "ranks first, but there are too few seeds to be sure"
    elif doubts := [other for other in odds if odds[other].low <= 0.5]:
        claim = f"ranks first, but these seeds do not show that it beats {listed(doubts)}"
    else:
        claim = "is best, with 95% confidence"
    if tied := [other for other in others if not exceeds(scores[other], scores[first])]:
        claim = f"shares first place with {listed(tied)}"
    probability, low, high, _ = odds[rival]
    return (
        f"{among}{first} {claim}: its run beats a run of {rival}, its closest rival, with "
        f"probability {probability:.2f} (95% interval {span(low, high)})."
    )


def failure_lines(failures: Sequence[BenchmarkRun]) -> list[str]:
    """One for each algorithm and cause."""
    groups: dict[tuple[str, str | None], dict[str, list[str]]] = {}
    for run in failures:
        tasks = groups.setdefault((run.algorithm, run.error), {})
        tasks.setdefault(run.task, []).append(str(run.seed))
    return [
        f"{algorithm} ({'; '.join(_where(*each) for each in tasks.items())}): {error}"
        for (algorithm, error), tasks in groups.items()
    ]


def _where(task: str, seeds: list[str]) -> str:
    return f"{task}, {'seed' if len(seeds) == 1 else 'seeds'} {', '.join(seeds)}"


def _cautions(benchmark: Benchmark) -> Iterator[str]:
    for seeds in sorted({len(runs) for runs in benchmark.finished.values()}):
        if seeds < ENOUGH_SEEDS:
            gives = "One seed gives no interval"
            gives = gives if seeds == 1 else f"An interval from {seeds} seeds is too narrow"
            yield f"{gives}: use {ENOUGH_SEEDS} or more."
    for algorithm in benchmark.algorithms:
        runs = [run for run in benchmark.runs if run.algorithm == algorithm]
        if failed := sum(bool(run.error) for run in runs):
            yield f"The figures for {algorithm} leave out {count(failed, 'run')} that failed."
        elif len(set(map(len, benchmark.scores(algorithm).values()))) > 1:
            yield f"{algorithm} has more seeds at some tasks, which count for more in '{ALL}'."
        yield from (f"{algorithm}: {remark}." for remark in remarks(runs))


def remarks(runs: Sequence[BenchmarkRun]) -> Iterator[str]:
    """What may be amiss with one algorithm's finished runs."""
    if short := [run.used for run in runs if not run.error and run.used < EARLY * run.steps]:
        yield f"it stopped after {min(short):,} of its {runs[0].steps:,} steps"
    if noted := [run for run in runs if run.notes]:
        yield f"in {count(len(noted), 'run')}, {noted[0].notes[0]}"


def _columns(benchmark: Benchmark) -> list[str]:
    return [ALL, *benchmark.tasks] if len(benchmark.tasks) > 1 else [*benchmark.tasks]


def _scores(benchmark: Benchmark) -> Grid:
    tasks, names = _columns(benchmark), benchmark.ranking
    cells = {(row.algorithm, row.task): _score(row) for row in benchmark.summary}
    rows = [[task, *(cells.get((name, task), NO_FIGURE) for name in names)] for task in tasks]
    if len(names) <= len(tasks):  # the longer side goes down the page
        return Grid(["Task", *names], rows)
    header, *turned = map(list, zip(["Algorithm", *names], *rows, strict=True))
    return Grid(header, turned)


def _score(row: SummaryRow) -> str:
    ends = "" if row.low is None else f" ({row.low:.3f}–{row.high:.3f})"
    return f"{row.iqm:.3f}{ends}"


def _details(benchmark: Benchmark, command: str) -> Iterator[Block]:
    if not benchmark.finished:
        return
    yield Remarks([Remark(name, name, what) for name, what in FOR_A_PAPER.items()])
    yield Heading("Learning curves")
    yield Paragraph(
        "Exact regret: the interquartile mean over seeds, with its 95% interval as a band. "
        "The dashed lines are the bots, down to the first that no curve reaches. "
        "A pp is a percentage point.",
        "note",
    )
    yield Charts([part for chart in charts(benchmark) for part in chart.parts()])
    yield Heading("Steps to pass each bot")
    yield Paragraph("The first checkpoint from which the curve stays below the bot's line.", "note")
    yield _passing(benchmark)
    if pairs := list(combinations(benchmark.ranking, 2)):
        yield Heading("Probability of beating another")
        yield Paragraph(
            "Each cell is the probability that a run of the first ends with less regret than a run "
            "of the second, with Wilson's 95% interval. A tie counts half.",
            "note",
        )
        columns = _columns(benchmark)
        rows = [[f"{a} over {b}", *(_beats(benchmark, a, b, t) for t in columns)] for a, b in pairs]
        yield from Grid(["Algorithms", *columns], rows).parts(SCORE_COLUMNS)
    yield from method.bots(map(bots.get, BOTS))
    yield Heading("Tasks and method")
    yield Bullets(list(map(_task, benchmark.tasks.values())))
    yield Paragraph(
        "A score's interval is from a bootstrap of each task's seeds, widened for few seeds. "
        f"Made by scc-env {scc_env.__version__}{command and ': '}{command}",
        "note",
    )


def charts(benchmark: Benchmark) -> list[Chart]:
    """Return a chart for each task."""
    found = []
    for task, run in benchmark.tasks.items():
        units, series = VARIANTS[run.variant].units, []
        for name in benchmark.ranking:
            if curve := benchmark.curves.get((name, task)):
                band = curve.band and (units.scale * np.array(curve.band)).tolist()
                series.append(Series(name, curve.steps, list(units.scale * curve.regrets), band))
        levels = {bot: units.scale * regret for bot, regret in run.bots.items()}
        found.append(Chart(task, "steps", f"regret, {units.of_gap}", series, True, levels))
    return found


def _passing(benchmark: Benchmark) -> Grid:
    rows = []
    for task, run in benchmark.tasks.items():
        for name in benchmark.ranking:
            if curve := benchmark.curves.get((name, task)):
                seeds = str(len(benchmark.finished[name, task]))
                regret = VARIANTS[run.variant].units.gap(curve.regrets[-1])
                steps = (benchmark.steps_to_pass(name, task, bot) for bot in BOTS)
                passed = ["not reached" if each is None else f"{each:,}" for each in steps]
                rows.append([task, name, seeds, regret, *passed])
    return Grid(["Task", "Algorithm", "Seeds", "Final regret", *BOTS], rows, text_columns=2)


def _beats(benchmark: Benchmark, algorithm: str, other: str, task: str) -> str:
    if not (odds := benchmark.probability_of_beating(algorithm, other, task)):
        return NO_FIGURE
    return f"{odds.probability:.2f} ({span(odds.low, odds.high).replace(' to ', '–')})"


def _task(run: BenchmarkRun) -> str:
    variant = VARIANTS[run.variant]
    return f"{run.task}: {variant.env_id}, {describe_table(variant, json.loads(run.settings))}"


def _as_latex(grid: Grid) -> str:
    header, *rows = (
        " & ".join(one_line(cell).translate(_LATEX) for cell in row) + r" \\"
        for row in (grid.header, *grid.rows)
    )
    lines = [
        r"% Final regret over random play's: IQM and 95% interval. Needs \usepackage{booktabs}.",
        rf"\begin{{tabular}}{{l{'r' * (len(grid.header) - 1)}}}",
        *(r"\toprule", header, r"\midrule", *rows, r"\bottomrule"),
        r"\end{tabular}",
    ]
    return "\n".join(lines) + "\n"
