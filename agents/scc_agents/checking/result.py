"""What a check-up found, as text and as a plot."""

import base64
import html
import io
import textwrap
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from scc_agents.checking.verdicts import ACQUITTALS, VERDICTS, WIDTH
from scc_env.arrays import Floats

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, eq=False, repr=False)
class Checkup:
    """A verdict and its evidence. Each value counts as often as a learner meets it."""

    verdict: str
    reason: str
    error: float  # the root mean square of learned less exact
    bias: float  # the mean of that
    slope: float  # of learned against exact
    regret: float | None  # in an episode, discounted. None for a V with no policy.
    hidden: tuple[str, ...]  # the faults that this env and discount cannot reveal
    learned: Floats = field(repr=False)  # these four have one entry for each value that counts
    exact: Floats = field(repr=False)
    weights: Floats = field(repr=False)
    faulty: Floats | None = field(repr=False)  # where the named fault leads

    @property
    def is_fault(self) -> bool:
        """Whether the verdict is anything but `sound` or `undertrained`."""
        return self.verdict not in ACQUITTALS

    @property
    def look_at(self) -> str:
        """What to look at in the code, and how that line usually reads."""
        _, place, line = VERDICTS[self.verdict]
        advice = textwrap.fill(f"Look at {place}.", WIDTH) if place else ""
        return f"{advice}\n    {line}" if line else advice

    def __repr__(self) -> str:
        figures = f"Error {self.error:.3f}, bias {self.bias:+.3f}, slope {self.slope:.2f}"
        if self.regret is not None:
            figures += f", regret {self.regret:.3f}"
        parts = [f"{self.verdict}: {VERDICTS[self.verdict].meaning}.", f"{figures}.", self.reason]
        if self.hidden:
            parts.append(
                f"This env and discount cannot reveal {', '.join(self.hidden)}. "
                "ShipCaptainCrewCheckup-v0 can, at a discount of 0.8."
            )
        filled = (textwrap.fill(part, WIDTH, break_on_hyphens=False) for part in parts)
        return "\n".join([*filled, self.look_at]).rstrip()

    def plot(self) -> "Figure":
        """Learned against exact values. A larger dot is met more often."""
        from matplotlib.figure import Figure

        figure = Figure(figsize=(5.5, 4.2), layout="constrained")
        axes = figure.subplots()
        sizes = 8 + 250 * self.weights / self.weights.max()
        span = [self.exact.min(), self.exact.max()]
        axes.plot(span, span, color="0.6", linewidth=1, label="a right learner", zorder=0)
        axes.scatter(self.exact, self.learned, sizes, "#0072b2", alpha=0.5, lw=0, label="yours")
        if self.faulty is not None:
            axes.scatter(self.exact, self.faulty, 18, "#d55e00", marker="_", label=self.verdict)
        axes.set(xlabel="exact value", ylabel="learned value", title=self.verdict)
        axes.spines[["top", "right"]].set_visible(False)
        axes.legend(frameon=False, markerscale=0.8)
        return figure

    def _repr_html_(self) -> str:
        text, image = f"<pre>{html.escape(repr(self))}</pre>", io.BytesIO()
        try:
            self.plot().savefig(image, format="png")
        except ImportError:  # grading does not need matplotlib
            return text
        source = f"data:image/png;base64,{base64.b64encode(image.getvalue()).decode()}"
        return f'{text}<img alt="Learned against exact values" src="{source}">'
