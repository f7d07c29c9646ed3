"""Reading the move out of a language model's reply."""

import re
from typing import Any

from scc_env.game.rules import Move

_NAMES = {  # The first that fits names the move, so the longer phrases come first.
    "ROLL_LOW": r"(?:re-?)?roll[ -]?(?:only )?(?:the )?low(?:er)?",
    "SIT_OUT": r"sit[ -]?out",
    "ROLL": r"(?:re-?)?roll|(?:keep(?: on)?|i'm) (?:re-?)?(?:roll|throw)ing|stay in(?! \w)",
    "KEEP": r"i'm keeping|keep(?! (?:\w+ )?(?:in mind|simple)| (?:an eye|\w+ing|on|track|up)\b)",
}
_NAME = re.compile(rf"\b(?:{'|'.join(f'(?P<{move}>{name})' for move, name in _NAMES.items())})\b")
_THINKING = re.compile(r"\A.*[<[]/think(?:ing)?[]>]|[<[]think(?:ing)?[]>].*\Z", re.DOTALL)
_MARKUP = re.compile(r"\\(?:text|math)\w*|</?answer>|[*`$#>\"“”]")
_MARKED = re.compile(  # The brackets of a formula, as in E[ROLL] = 7, mark nothing.
    r"boxed\s*\{(?P<boxed>(?:[^{}]|\{[^{}]*\})*)\}|(?<![\w\\}])\[(?P<bare>[^][\n]*)\](?! ?[=≈])"
    r"|\b(?:answer|move|choice|decision|action)(?: is:?|:)\s*(?P<stated>[\w -]+)(?=[.!}\n]|\Z)"
)
_RULED_OUT = re.compile(r"(?:\bor|/|\bnot|n't|\bthan|\binstead of)\s*\\?\Z")
_A_THROW = re.compile(
    r"\b(?:a|the|my|your|this|that|each|every|one|another|first|second|third|last|next|new|dice|\d)"
    r" (?:re-?)?roll\b(?![ -]?low)"
)
_IN_PASSING = re.compile(
    r"\b(?:(?P<KEEP>keeping|stand|hold|bank|(?:stay|stick) with)|(?P<SIT_OUT>sitting out)"
    r"|(?P<ROLL>(?:re-?)?rolling|re-?throw\w*|throw(?:ing)? (?:\w+ ){0,3}again))\b"
)
_CLAUSE = re.compile(r"(?<=[.!?;\n])|\b(?:because|since|so|but|therefore|thus)\b")
_DENIAL = re.compile(
    r"n't|\b(?:not|no|never|cannot|nor|avoid|than|instead|against|bad|worse|wrong|mistake|illegal"
    r"|refuse|foolish|unwise)\b"
)
_HEDGE = re.compile(
    r"\?|\b(?:or|either|if|whether|unless|when|can|could|may|might|maybe|perhaps|risk\w*"
    r"|option \d|(?:probability|odds|chances?) to)\b"
)
_RESOLVE = re.compile(
    r"\b(?:i(?:'ll| will| would|'m going to)?(?: choose(?: to)?)?|(?:i|you) should"
    rf"|(?:best|optimal)(?: \w+ is)? to) (?={_NAME.pattern})"
)


def parse(reply: str) -> Move | None:
    r"""The move that a reply makes, or None if that is in doubt.

    Whatever is inside `<think>` is passed over. The last move that is marked as the answer counts:
    `\boxed{KEEP}`, `[KEEP]`, or failing those, "Answer: KEEP". Otherwise the reply must end on its
    choice ("so I keep", or the bare move) or speak of one move alone, and not as a question, a
    condition or a denial.
    """
    text = _THINKING.sub("", reply.lower().replace("’", "'"))  # noqa: RUF001
    text = re.sub(r"[ \t]+", " ", re.sub(r"\\?_", " ", _MARKUP.sub("", text)))
    marks = [m for m in _MARKED.finditer(text) if m.lastgroup == "boxed" or _alone(m) is not None]
    if not marks:
        return _only_move(text)
    last = ([mark for mark in marks if mark.lastgroup != "stated"] or marks)[-1]
    if _RULED_OUT.search(text[: last.start()][-20:]):  # It may only repeat the instructions.
        return None
    return _only_move(last["boxed"]) if last.lastgroup == "boxed" else _alone(last)


def _alone(mark: re.Match[str]) -> Move | None:
    """The move whose name is all that stands between these brackets, or after this label."""
    name = _NAME.fullmatch(mark[mark.lastgroup or 0].strip(" .!'{}").removeprefix("to "))
    return Move[name.lastgroup or ""] if name else None


def _only_move(text: str) -> Move | None:
    """The move that a text ends by resolving on, or else the only one that it speaks of."""
    clauses = [clause for clause in _CLAUSE.split(_A_THROW.sub("", text)) if clause.strip()]
    bare = [_NAME.fullmatch(clause.strip(" \r\n.!,:")) for clause in clauses]
    is_answer = any(bare[-1:]) and len({name.lastgroup for name in bare if name}) == 1  # no list
    if is_answer or any(map(_RESOLVE.search, clauses[-1:])):
        clauses = clauses[-1:]
    naming = [clause for clause in clauses if _NAME.search(clause)]
    text = " ".join(clauses)
    moves = {name.lastgroup or "" for name in (*_NAME.finditer(text), *_IN_PASSING.finditer(text))}
    if len(moves) != 1 or any(map(_DENIAL.search, naming)) or all(map(_HEDGE.search, naming)):
        return None
    return Move[moves.pop()]


def read_reply(reply: Any, moves: int) -> tuple[Any, bool]:
    """The action that a reply stands for at a table of so many moves, and whether it is unreadable.

    An unreadable reply is ROLL. Anything but a string is taken to be an action already.
    """
    if not isinstance(reply, str):
        return reply, False
    move = parse(reply)
    return (Move.ROLL, True) if move is None or move >= moves else (move, False)
