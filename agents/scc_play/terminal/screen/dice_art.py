"""Dice, drawn as large as the screen allows."""

from rich.text import Text

from scc_env.game.rules import FULL_CREW, Faces
from scc_env.render.scene import PIPS, ROLES
from scc_play.terminal.screen.style import DIM, GOLD, INK, IVORY, is_ascii

DIE_WIDTH = 9
_GAP = " " * 4  # between the dice set aside and those in hand
_WITH_PLACES, _WITHOUT_PLACES = 76, 52  # the widest that each gets
_LEAST_HEIGHT = 19  # of a screen with large dice


def dice(faces: Faces, captured: int, caption: str, width: int, height: int) -> list[Text]:
    """Ship, captain and crew, and then the loose dice. The lines' count depends on size alone."""
    if width < _WITHOUT_PLACES or height < _LEAST_HEIGHT:
        return [_small(faces, captured, caption)]
    places = FULL_CREW if width >= _WITH_PLACES or not faces else captured
    aside = [_die(faces[i] if i < captured else None, GOLD) for i in range(places)]
    loose = [_die(face, IVORY) for face in faces[captured:]]
    for i, die in enumerate(aside):
        die.append(Text(ROLES[i].center(len(die[0])), f"bold {GOLD}" if i < captured else DIM))
    gap, space = Text(_GAP if aside else ""), Text(" ")
    under = Text(caption.center(len(loose) * (DIE_WIDTH + 1) - 1), "bold")
    rights = [*(space.join(die[row] for die in loose) for row in range(5)), under]
    return [space.join(die[row] for die in aside) + gap + right for row, right in enumerate(rights)]


def _die(face: int | None, colour: str) -> list[Text]:
    """Five lines. No face makes the empty place where a die will go."""
    if face is None:
        return [Text(line, DIM) for line in ("╭─────╮", *["│     │"] * 3, "╰─────╯")]
    rows = [" ".join("●" if (x, y) in PIPS[face] else " " for x in range(3)) for y in range(3)]
    if is_ascii():  # which has no half blocks, and may have no colours
        edge = "+-------+"
        return [Text(line, f"bold {colour}") for line in (edge, *(f"| {r} |" for r in rows), edge)]
    middle = [Text(f"  {row}  ", f"{INK} on {colour}") for row in rows]
    return [Text("▄" * DIE_WIDTH, colour), *middle, Text("▀" * DIE_WIDTH, colour)]


def _small(faces: Faces, captured: int, caption: str) -> Text:
    aside = [(f"[{face}]", f"bold {INK} on {GOLD}") for face in faces[:captured]]
    places = [("[ ]", DIM)] * (FULL_CREW - captured)
    loose = [(f"({face})", f"bold {INK} on {IVORY}") for face in faces[captured:]]
    parts = [*aside, *places, ("", ""), *loose, (caption, "bold")]
    return Text(" ").join(Text(*part) for part in parts if part != ("", "bold"))
