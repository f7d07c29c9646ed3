"""The `ansi` render mode."""

import unicodedata

from scc_env.render.scene import ROLES, Scene

# Unicode's Bidi_Control characters, which change the order in which the text after them is shown
_REORDERING = "\u061c\u200e\u200f\u202a\u202b\u202c\u202d\u202e\u2066\u2067\u2068\u2069"


def printable(text: str) -> str:
    """Text that cannot move the cursor or change the terminal: control codes are spelled out."""
    hidden = ("Cc", "Cs", "Zl", "Zp")
    return "".join(
        ascii(c)[1:-1] if unicodedata.category(c) in hidden or c in _REORDERING else c for c in text
    )


def as_text(scene: Scene) -> str:
    width = max(len(printable(row.name)) for row in scene.rows)
    rows = [
        f"{'>' if row.throwing else ' '} {printable(row.name):<{width}}  {row.score:>4}"
        f"{' *' if row.leading else '  '}  {row.total}".rstrip()
        for row in scene.rows
    ]
    aside = zip(ROLES[: scene.captured], scene.faces, strict=False)
    dice = [f"{role} [{face}]" for role, face in aside]
    dice.append(" ".join(f"({face})" for face in scene.faces[scene.captured :]))
    lines = [scene.title, *rows, "  ".join(dice), printable(scene.status), printable(scene.outcome)]
    return "\n".join(filter(None, lines)) + "\n"
