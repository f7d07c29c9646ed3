"""The parts of the full-screen game, as Rich text. Names go in as text, never as markup."""

from rich.table import Table
from rich.text import Text

from scc_agents.play.narrator import Narrator
from scc_env.game.rules import FULL_CREW, Faces
from scc_env.render.scene import PIPS, ROLES
from scc_env.words import count

GOLD, IVORY, DIM = "#f4c552", "#f7f2e4", "#8fb3a4"
DIE_WIDTH = 9
_GAP = 4  # between the dice set aside and those in hand


def _die(face: int | None, colour: str) -> list[Text]:
    """Five lines. No face makes the empty place where a die will go."""
    if face is None:
        return [Text(line, DIM) for line in ("╭─────╮", *["│     │"] * 3, "╰─────╯")]
    rows = (" ".join("●" if (x, y) in PIPS[face] else " " for x in range(3)) for y in range(3))
    faces = [Text(f"  {row}  ", f"#1d1d1d on {colour}") for row in rows]
    return [Text("▄" * DIE_WIDTH, colour), *faces, Text("▀" * DIE_WIDTH, colour)]


def dice(faces: Faces, captured: int, caption: str) -> Text:
    """Three places for ship, captain and crew, and then the loose dice."""
    aside = [_die(faces[i] if i < captured else None, GOLD) for i in range(FULL_CREW)]
    loose = [_die(face, IVORY) for face in faces[captured:]]
    gap, space = Text(" " * _GAP), Text(" ")
    lines = [
        space.join(die[row] for die in aside) + gap + space.join(die[row] for die in loose)
        for row in range(5)
    ]
    labels = space.join(
        Text(role.center(len(aside[i][0])), f"bold {GOLD}" if i < captured else DIM)
        for i, role in enumerate(ROLES)
    )
    under = Text(caption.center(len(loose) * (DIE_WIDTH + 1) - 1), "bold")
    return Text("\n", no_wrap=True).join([*lines, labels + gap + under])


def header(narrator: Narrator) -> Table:
    stakes = "best total wins"
    if not narrator.match:
        money = narrator.setup.stakes
        stakes = f"{count(narrator.night.chips, 'chip')} · ante {money.ante} · ties: {money.ties}"
    return _ends(Text("Ship, Captain, and Crew", "bold"), Text(f"{narrator.stage} · {stakes}"))


def standing(narrator: Narrator) -> Table:
    thrower = "" if narrator.active is None else f"{narrator.players[narrator.active].name} · "
    rolls = Text(f"{thrower}rolls left: {narrator.turn.rolls_left}", "bold")
    return _ends(Text(narrator.standing(), f"bold {GOLD}"), rolls)


def _ends(left: Text, right: Text) -> Table:
    line = Table.grid(expand=True, padding=(0, 1))
    line.add_column(no_wrap=True, overflow="ellipsis", ratio=1)
    line.add_column(no_wrap=True, justify="right")
    line.add_row(left, right)
    return line


def roster(narrator: Narrator, height: int, width: int) -> Table:
    """Everyone, in one column or several. If they do not fit, the page with the thrower."""
    everyone = range(len(narrator.players))
    rows = max(height - 1, 1)
    columns = min(-(-len(everyone) // rows), max(width // 38, 1))
    page = rows * columns
    if len(everyone) > page:
        rows = max(rows - 1, 1)  # make room to say so
        page = rows * columns
    first = (narrator.round.order[0] if narrator.active is None else narrator.active) // page * page
    shown = everyone[first : first + page]
    each = -(-len(shown) // columns)
    sheet = Table.grid(expand=True, padding=(0, 2))
    parts = [
        _roster_column(narrator, shown[i : i + each], columns) for i in range(0, len(shown), each)
    ]
    for _ in parts:
        sheet.add_column(ratio=1)
    sheet.add_row(*parts)
    if len(shown) < len(everyone):
        sheet.add_row(Text(f"  players {first + 1} to {shown[-1] + 1} of {len(everyone)}", DIM))
    return sheet


def _roster_column(narrator: Narrator, players: range, columns: int) -> Table:
    table = Table(box=None, expand=True, padding=(0, 0, 0, 1), pad_edge=False, header_style=DIM)
    table.add_column("  player", no_wrap=True, overflow="ellipsis", ratio=4)
    table.add_column("style", no_wrap=True, overflow="ellipsis", ratio=3, min_width=8)
    for title in ("luck", "total" if narrator.match else "chips", "score"):
        table.add_column(title, justify="right", no_wrap=True, min_width=5 if columns > 1 else 7)
    scores = dict(zip(*narrator.round, strict=False))
    leaders, tallies = narrator.round.leaders, narrator.tallies
    for index in players:
        player, playing = narrator.players[index], index in narrator.round.order
        if index in scores:
            score = f"{'★' * (index in leaders)}{scores[index] or 'bust'}"
        else:
            score = "" if playing else "out" if narrator.night.can_pay(index) else "broke"
        style = GOLD if index in leaders else "" if playing else DIM
        cells = [
            f"{'▶' if index == narrator.active else ' '} {player.name}",
            player.style,
            f"{player.luck:+.2g}" if player.luck else "0",
            str(tallies[index]),
            score,
        ]
        table.add_row(
            *map(Text, cells), style=f"{style} bold" if index == narrator.active else style
        )
    return table


def keys(live: set[str], riding: bool) -> Text:
    """Every key, with those that do something now lit up."""
    first = [("Y", "pay in"), ("N", "sit out")] if riding else []
    labels = [("Z", "roll"), ("X", "keep"), *first, ("Enter", "continue"), ("C", "coach")]
    labels += [("Q", "quit")] if riding else [("A", "animation"), ("Q", "quit")]
    parts = (
        Text.assemble((f" {key} ", f"bold #1d1d1d on {GOLD}"), f" {label}")
        if key in live
        else Text(f" {key}  {label}", DIM)
        for key, label in labels
    )
    return Text(" ", no_wrap=True).join(parts) if riding else Text("  ", no_wrap=True).join(parts)
