"""What the results of all the checks have in common."""

import textwrap
import warnings
from collections.abc import Mapping
from dataclasses import asdict
from typing import Any, ClassVar, NamedTuple

from scc_agents.checking.catalog import FAULTS, Fault

WIDTH = 88
ACQUITTALS = ("sound", "undertrained", "inconclusive")


class Wording(NamedTuple):
    """How one check words a verdict that names no fault."""

    words: str
    look_at: str = ""  # completes "Look at ..."


class CheckResult:
    """A verdict, its evidence and the line to look at. Each check's result is a dataclass of it."""

    WORDINGS: ClassVar[Mapping[str, Wording]]  # for its verdicts that are not in `FAULTS`
    REPORTED: ClassVar[tuple[str, ...]] = ()  # its own fields in `to_dict`

    verdict: str  # the first fault, or `sound`, `unexplained`, `inconclusive` or `undertrained`
    other_faults: tuple[str, ...] = ()

    @property
    def faults(self) -> tuple[str, ...]:
        """The names of all the faults that were found."""
        return (self.verdict, *self.other_faults) if self.verdict in FAULTS else ()

    @property
    def is_fault(self) -> bool:
        """Whether a fault was named, or something is wrong that none explains."""
        return self.verdict not in ACQUITTALS

    @property
    def evidence(self) -> tuple[str, ...]:
        """What the verdict rests on, in paragraphs."""
        raise NotImplementedError

    @property
    def look_at(self) -> str:
        """What to look at in the code, and how that line usually reads."""
        if not self.faults:
            place = self._wording().look_at
            return _filled(f"Look at {place}.") if place else ""
        records = (FAULTS[name] for name in self.faults)
        return "\n".join(_filled(f"Look at {f.look_at}.") + f"\n    {f.line}" for f in records)

    def raise_on_fault(self) -> None:
        """Fail a test if `is_fault`. An `inconclusive` result has checked nothing, so it warns."""
        __tracebackhide__ = True  # pytest then points at the caller's line
        if self.is_fault:
            raise AssertionError(repr(self))
        if self.verdict == "inconclusive":
            warnings.warn(repr(self), stacklevel=2)

    def to_dict(self) -> dict[str, Any]:
        """Return the verdict and its evidence, for JSON."""
        names = ("verdict", "faults", "is_fault", "evidence", "look_at", *self.REPORTED)
        records = [asdict(FAULTS[name]) for name in self.faults]
        return {name: getattr(self, name) for name in names} | {"records": records}

    def __repr__(self) -> str:
        headlines = [_headline(FAULTS[name]) for name in self.faults]
        headlines = headlines or [_filled(f"{self.verdict}: {self._wording().words}.")]
        paragraphs = [*headlines, *(_filled(each) for each in self.evidence if each)]
        return "\n".join([*paragraphs, self.look_at]).rstrip()

    def _wording(self) -> Wording:
        return self.WORDINGS[self.verdict]


def _headline(fault: Fault) -> str:
    words = _filled(f"{fault.name}: {fault.words}.")
    return f"{words}\n    {fault.equation}\n    See {fault.source}."


def _filled(text: str) -> str:
    return textwrap.fill(text, WIDTH, break_on_hyphens=False)
