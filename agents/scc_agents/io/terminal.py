"""Text for a terminal: on one line, in characters that it can show, or quoted for its shell."""

import codecs
import re
import shlex
import subprocess
import sys
import unicodedata
from collections.abc import Sequence

from scc_env.render.text import printable

INTERRUPTED = 130  # the exit code after Ctrl-C
RESPELL = "scc-respell"
_PLAIN_WORD = re.compile(r"[\w./:=+-]+")  # which no shell needs in quotes
_SIGNS = {
    **{"±": "+/-", "×": "x", "−": "-", "–": "-", "—": "-", "…": "...", "≤": "<=", "≥": ">="},
    **{"·": "-", "•": "*", "★": "*", "●": "o", "▶": ">", "→": "->", "“": '"', "”": '"'},
}


def _in_ascii(character: str) -> str:
    """Spell a character in ASCII. Lines and blocks stay one column wide, to keep drawings whole."""
    name = unicodedata.name(character, "")
    if name.startswith("BOX DRAWINGS"):
        straight = "-" if "HORIZONTAL" in name else "|" if "VERTICAL" in name else "+"
        return "+" if " AND " in name else straight
    if "\u2580" <= character <= "\u259f":  # block elements
        return "#"
    # Any other character may be part of a name, so it is escaped and stays distinct.
    return _SIGNS.get(character) or ascii(character)[1:-1]


def _respell(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeEncodeError)
    return "".join(map(_in_ascii, error.object[error.start : error.end])), error.end


codecs.register_error(RESPELL, _respell)


def legible(text: str) -> str:
    """Return the text as standard output will show it, so that its width can be measured."""
    encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
    return text.encode(encoding, RESPELL).decode(encoding)


def one_line(error: object) -> str:
    """Return an error or other object as one line of text with no control characters."""
    return printable(re.sub(r"\s*\n\s*", " ", str(error)))


def command_line(words: Sequence[str]) -> str:
    """Join words into a command that POSIX shells, cmd.exe and PowerShell all read alike.

    Double quotes serve them all, unless a word has a character such as `$`. Then the line is for
    this system's shell, and on Windows it is for cmd.exe, with PowerShell's form after it.
    """
    line = " ".join(map(_quoted, words))
    if sys.platform == "win32" and re.search("[$`]", line):
        return f"{line} (in PowerShell: {' '.join(map(_quoted_for_powershell, words))})"
    return line


def _quoted(word: str) -> str:
    if _PLAIN_WORD.fullmatch(word):
        return word
    if sys.platform == "win32":
        return '"' + subprocess.list2cmdline([f" {word}"])[2:]  # The space forces the quotes.
    return shlex.quote(word) if re.search(r'[$`"!\\]', word) else f'"{word}"'


def _quoted_for_powershell(word: str) -> str:
    return word if _PLAIN_WORD.fullmatch(word) else "'" + word.replace("'", "''") + "'"
