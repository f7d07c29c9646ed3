"""What a reader sees first: the table, each policy's value, and what the words in it mean."""

from collections.abc import Iterator

from scc_agents.solving.ordering import exceeds
from scc_env.variants import VARIANTS
from scc_env.words import listed
from scc_training.report.blocks import Block, Heading, Paragraph, Steps
from scc_training.report.data import Entry, Report
from scc_training.report.sections.cells import closed, shown_bots, span
from scc_training.report.sections.method import disagreements

MOST_INTRODUCED = 3  # opponents
HOW_TO_FIX = Paragraph(
    "A fix adds to a policy, and replaces none of it. Put each line at the top of play(o), above "
    "the one before. The file needs: from scc_env import Move",
    "note",
)


def table(report: Report) -> Paragraph:
    """The rules, and who the bots in them are."""
    opponents = set(report.table.get("opponents") or ())
    bots = [e for e in report.policies if e.name in opponents and e.description]
    about = "".join(f" {_introduced(bot)}" for bot in bots[:MOST_INTRODUCED])
    return Paragraph(f"{report.env}: {report.rules}.{about}", "note")


def _introduced(bot: Entry) -> str:
    habit = (bot.description or "").rstrip(".")
    role = "the baseline" if bot.name == "bar" else "a built-in"
    return f"Here {bot.name} is {role} bot ({habit[:1].lower()}{habit[1:]})."


def terms(report: Report) -> Paragraph:
    """What the words of a verdict, and of a ranking, mean."""
    variant = VARIANTS[report.game]
    bar = next(entry for entry in report.policies if entry.name == "bar" and entry.description)
    sentences = [variant.value_note]
    if report.optimal is not None:
        sentences.append("Regret is what a policy gives up against optimal play.")
    else:
        sentences.append(f"Values are simulated, with 95% intervals: {report.no_model}.")
    if variant.units.of_gap == "pp":
        sentences.append("A pp is a percentage point.")
    if any(entry.kind == "sampled" for entry in report.policies) and not report.is_index:
        sentences.append(
            "A network is evaluated on its likeliest moves. The row marked (sampled) is the same "
            "network drawing its moves by their probabilities, as it does in training."
        )
    if "bar" not in (report.table.get("opponents") or ()):
        sentences.append(_introduced(bar))
    return Paragraph(" ".join(filter(None, sentences)), "note")


def verdict(entry: Entry, report: Report) -> Paragraph:
    if entry.error or entry.value is None:
        return Paragraph(f"{entry.name} is broken: {entry.error}", "warning")
    variant = VARIANTS[report.game]
    units = variant.units
    text = f"{entry.name} {variant.achievement.format(units.value(entry.value))}"
    if entry.interval:
        ends = span(*(units.scale * end for end in entry.interval)) + units.of_value
        text += f" in {report.episodes:,} simulated games (95% interval {ends})"
    if report.optimal is None:
        return Paragraph(f"{text}. The optimum at this table is unknown.", "verdict")
    text += f" against an optimum of {units.value(report.optimal)}"
    if entry.regret is not None:
        text += f": a regret of {units.gap(entry.regret)}{_gap(entry.gap_closed)}"
    return Paragraph(f"{text}.", "verdict")


def _gap(share: float | None) -> str:
    if share is None:
        return ""
    if share < -1e-9:
        return f", which widens the gap from bar to optimal by {-share:.1%}"
    return f", which closes {closed(share)} of the gap from bar to optimal"


def against_bots(entry: Entry, report: Report, subject: str = "it") -> Iterator[Block]:
    """Say which bots it beats. An estimate beats another if their 95% intervals do not overlap."""
    if entry.value is None:
        return
    exact = entry.regret is not None
    level = "ties" if exact else "cannot be told from"
    outcomes: dict[str, list[str]] = {"beats": [], level: [], "loses to": []}
    low, high = entry.interval or (entry.value, entry.value)
    for bot in (bot for bot in shown_bots(report) if bot.name != entry.name):
        least, most = bot.interval or (bot.value or 0, bot.value or 0)
        outcome = "beats" if exceeds(low, most) else "loses to" if exceeds(least, high) else level
        outcomes[outcome].append(bot.name)
    clauses = [f"{verb} {listed(names)}" for verb, names in outcomes.items() if names]
    where = "At this table" if exact else "By their 95% intervals at this table,"
    yield Paragraph(f"{where} {subject} {'. It '.join(clauses)}.", "verdict")


def caveats(entry: Entry) -> Iterator[Block]:
    """How it was read, and all that casts doubt on its figures."""
    if entry.read_as and not entry.description:  # a built-in policy has a description
        yield Paragraph(f"Read as {entry.read_as}.", "note")
    if entry.unreadable is not None:
        text = f"{entry.unreadable:.1%} of its replies are unreadable, and count as ROLL."
        yield Paragraph(text, "warning" if entry.unreadable else "note")
    warned = (f"Warning: {text}" for text in entry.warnings)
    for text in filter(None, [entry.reason, *warned, *entry.notes]):
        yield Paragraph(text, "warning")


def fixes(entry: Entry, report: Report, level: int, explained: bool = True) -> Iterator[Block]:
    if not entry.fixes or not entry.regret:
        return
    units = VARIANTS[report.game].units
    saved = closed(sum(fix.saves for fix in entry.fixes) / entry.regret)
    if len(entry.fixes) == 1:
        yield Heading(f"One fix saves {saved} of the regret", level)
    else:
        yield Heading(f"These fixes, made in order, save {saved} of the regret", level)
    yield Steps([(f"{fix.text}: saves {units.gap(fix.saves)}", fix.code) for fix in entry.fixes])
    if explained:
        yield HOW_TO_FIX


def warnings(report: Report) -> Iterator[Block]:
    for warning in [*report.warnings, *disagreements(report)]:
        yield Paragraph(f"Warning: {warning}", "warning")
