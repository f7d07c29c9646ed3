"""Reading a learning curve: is it still falling, level, noisy or rising?

The reading describes the second half of the curve, by two figures that are shares of its mean
regret. The *trend* is the change along a least-squares line. The *setbacks* are the sum of the
moves between checkpoints that go against the trend. Each is averaged over the seeds.
"""

import numpy as np

from scc_env.arrays import Floats
from scc_env.words import Units

FEWEST, MOST = 5, 11  # checkpoints that are read. More would add up to more setbacks.
TREND, SETBACKS = 0.1, 0.25  # A smaller trend is level, and smaller setbacks are not noise.
SETTLED = 0.01  # A curve whose last quarter spans less is level, whatever came before.
NEGLIGIBLE = 0.01  # Near the optimum, shares are of this much of an unlearned policy's regret.
ADVICE = {
    "still falling": "If the code is right, more steps should help, and so might faster learning "
    "or more exploration.",
    "level": "It has converged, is stuck or learns very slowly. If the regret is high, look for a "
    "bug, or for too little exploration.",
    "noisy": "Updates keep undoing each other: try a smaller step size, or one that decays.",
    "rising": "The agent is getting worse: look for a bug, or for too large a step size.",
}


def shape_of(half: Floats, unlearned: float) -> str:
    """Return a key of `ADVICE` for regrets of shape (checkpoints, seeds)."""
    half = half[np.linspace(0, len(half) - 1, min(len(half), MOST)).round().astype(int)]
    shares = half / max(half.mean(), NEGLIGIBLE * unlearned)
    trend = np.polyfit(np.linspace(0, 1, len(half)), shares.mean(axis=1), 1)[0]
    setbacks = np.maximum(np.diff(shares, axis=0) * (-1 if trend > 0 else 1), 0).sum(axis=0).mean()
    if np.ptp(shares[len(half) // 2 :], axis=0).mean() < SETTLED:
        return "level"
    if setbacks >= max(SETBACKS, abs(trend)):
        return "noisy"
    return "level" if abs(trend) < TREND else "rising" if trend > 0 else "still falling"


def read_curve(regrets: Floats, unlearned: float, units: Units) -> str:
    """Say what a curve of shape (checkpoints, seeds) did in its second half, and what to try."""
    half = regrets[(len(regrets) - 1) // 2 :]
    if len(half) < FEWEST:
        return "The curve has too few checkpoints to say whether it is still falling."
    shape, (start, end) = shape_of(half, unlearned), map(units.gap, half.mean(axis=1)[[0, -1]])
    mean = "mean " if half.shape[1] > 1 else ""
    return (
        f"By its end, the curve is {shape}. In its second half, the {mean}regret went from {start} "
        f"to {end}. {ADVICE[shape]}"
    )
