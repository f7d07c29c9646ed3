"""What a check-up found, as text and as a plot."""

import base64
import html
import io
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

from scc_agents.checking.base import CheckResult, Wording
from scc_env.arrays import Floats
from scc_env.checks import InputError

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, eq=False, repr=False)
class Checkup(CheckResult):
    """A verdict and its evidence. Each value counts as often as a learner meets it.

    For a policy with no critic, `error`, `bias` and `slope` are None and the arrays are empty.
    """

    REPORTED: ClassVar = ("reason", "error", "bias", "slope", "regret", "hidden")
    WORDINGS: ClassVar = {
        "sound": Wording("what the learner has learned is right"),
        "undertrained": Wording("the learner may be right, but is not there yet"),
        "inconclusive": Wording("the values are right if the learner was meant to differ"),
        "unexplained": Wording(
            "the values are wrong, and no one known fault accounts for them",
            "the gamma, the policy and the reward_scale that you passed, and then at your "
            "targets, with check_returns",
        ),
    }

    verdict: str
    reason: str
    error: float | None  # the root mean square of learned less exact
    bias: float | None  # the mean of that
    slope: float | None  # of learned against exact
    regret: float | None  # in an episode, discounted. None for a V with no policy.
    hidden: tuple[str, ...]  # the faults that this env and discount cannot reveal
    learned: Floats  # these four have one entry for each value that counts
    exact: Floats
    weights: Floats
    faulty: Floats | None  # where the named faults lead
    other_faults: tuple[str, ...] = ()

    @property
    def evidence(self) -> tuple[str, ...]:
        figures = []
        if self.error is not None:
            figures.append(f"error {self.error:.3f}, bias {self.bias:+.3f}, slope {self.slope:.2f}")
        if self.regret is not None:
            figures.append(f"regret {self.regret:.3f}")
        paragraphs = (f"{', '.join(figures).capitalize()}.", self.reason)
        if not self.hidden:
            return paragraphs
        return (
            *paragraphs,
            f"This env and discount cannot reveal {', '.join(self.hidden)}. "
            "ShipCaptainCrewCheckup-v0 can, at a discount of 0.8.",
        )

    def plot(self) -> "Figure":
        """Learned against exact values. A larger dot is met more often."""
        if self.error is None:
            raise InputError("there are no values to plot: checkup was given only a policy")
        from matplotlib.figure import Figure

        figure = Figure(figsize=(5.5, 4.2), layout="constrained")
        axes = figure.subplots()
        sizes = 8 + 250 * self.weights / self.weights.max()
        span = [self.exact.min(), self.exact.max()]
        title = " with ".join(self.faults) or self.verdict
        axes.plot(span, span, color="0.6", linewidth=1, label="a right learner", zorder=0)
        axes.scatter(self.exact, self.learned, sizes, "#0072b2", alpha=0.5, lw=0, label="yours")
        if self.faulty is not None:
            axes.scatter(self.exact, self.faulty, 18, "#d55e00", marker="_", label=title)
        axes.set(xlabel="exact value", ylabel="learned value", title=title)
        axes.spines[["top", "right"]].set_visible(False)
        axes.legend(frameon=False, markerscale=0.8)
        return figure

    def _repr_html_(self) -> str:
        text, image = f"<pre>{html.escape(repr(self))}</pre>", io.BytesIO()
        try:
            self.plot().savefig(image, format="png")
        except (ImportError, InputError):  # no matplotlib, or no values
            return text
        source = f"data:image/png;base64,{base64.b64encode(image.getvalue()).decode()}"
        return f'{text}<img alt="Learned against exact values" src="{source}">'
