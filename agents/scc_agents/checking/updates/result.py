"""What `check_returns` or `check_loss` found."""

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal, NamedTuple, Self

from scc_agents.checking.base import CheckResult, Wording
from scc_agents.checking.catalog import FAULTS
from scc_env.arrays import Bools

ONE_ROW = "There is only one row: do not standardise it, since its standard deviation is NaN"


@dataclass(frozen=True, eq=False, repr=False)
class UpdateCheck(CheckResult):
    REPORTED: ClassVar = ("hidden",)

    verdict: str
    reasons: tuple[str, ...]  # sentences of evidence
    other_faults: tuple[str, ...] = ()
    hidden: tuple[str, ...] = ()  # the faults that this batch cannot show

    @classmethod
    def naming(cls, faults: Collection[str], *reasons: str, **fields: Any) -> Self:
        """Make the result that names these faults in the catalog's order, or is `sound`."""
        verdict, *others = [name for name in FAULTS if name in faults] or ["sound"]
        return cls(verdict, reasons, tuple(others), **fields)

    @property
    def evidence(self) -> tuple[str, ...]:
        text = " ".join(filter(None, self.reasons))
        if not self.hidden:
            return (text,)
        return text, f"This batch cannot show {', '.join(self.hidden)}."


@dataclass(frozen=True, eq=False, repr=False)
class ReturnsCheck(UpdateCheck):
    """Whether a learner's targets follow from the recorded steps and its own critic."""

    WORDINGS: ClassVar = {
        "sound": Wording("the targets are right"),
        "inconclusive": Wording("these targets cannot be judged"),
        "unexplained": Wording(
            "the targets are wrong, and no known faults account for them",
            "that row. If it is right, see that these are the last steps in order, that the critic "
            "has not been updated since, and that your loop leaves the rewards as they are",
        ),
    }

    wrong: Bools | None = field(default=None, repr=False)  # the rows that bring in an error


def inconclusive(*reasons: str) -> ReturnsCheck:
    return ReturnsCheck("inconclusive", reasons)


class Term(NamedTuple):
    """What was found in one term of a loss."""

    reason: str = ""
    faults: frozenset[str] = frozenset()
    hidden: tuple[str, ...] = ()
    doubt: Literal["", "unexplained", "inconclusive"] = ""

    @classmethod
    def naming(cls, fault: str, reason: str) -> "Term":
        return cls(reason, frozenset([fault]))

    @classmethod
    def doubting(cls, reason: str) -> "Term":
        return cls(reason, doubt="inconclusive")


@dataclass(frozen=True, eq=False, repr=False)
class LossCheck(UpdateCheck):
    """Whether a loss's gradient is that of REINFORCE, A2C or PPO."""

    WORDINGS: ClassVar = {
        "sound": Wording("the loss's gradient is right"),
        "inconclusive": Wording("this loss cannot be judged"),
        "unexplained": Wording(
            "the loss's gradient is wrong, and no known faults account for it",
            "that term, and at whether the tensors that you passed are the ones that it uses",
        ),
    }
