"""Text that is safe to print: on one line, and in whatever the terminal can show."""

import codecs
import re
import sys
import unicodedata

from scc_env.render.text import printable

INTERRUPTED = 130  # the exit code after Ctrl-C
RESPELL = "scc-respell"
_SIGNS = {
    **{"±": "+/-", "×": "x", "−": "-", "–": "-", "—": "-", "…": "...", "≤": "<=", "≥": ">="},
    **{"·": "-", "•": "*", "★": "*", "●": "o", "▶": ">", "→": "->", "“": '"', "”": '"'},
}


def _in_ascii(character: str) -> str:
    """Lines and blocks stay one column wide, so that pictures keep their shape."""
    name = unicodedata.name(character, "")
    if name.startswith("BOX DRAWINGS"):
        straight = "-" if "HORIZONTAL" in name else "|" if "VERTICAL" in name else "+"
        return "+" if " AND " in name else straight
    if "\u2580" <= character <= "\u259f":  # block elements
        return "#"
    # Any other is the user's own, as in a name, and must not be taken for a different one.
    return _SIGNS.get(character) or ascii(character)[1:-1]


def _respell(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeEncodeError)
    return "".join(map(_in_ascii, error.object[error.start : error.end])), error.end


codecs.register_error(RESPELL, _respell)


def legible(text: str) -> str:
    """The text as standard output will show it, for whoever must know its width."""
    encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
    return text.encode(encoding, RESPELL).decode(encoding)


def one_line(error: object) -> str:
    return printable(re.sub(r"\s*\n\s*", " ", str(error)))
