"""Telling whether a resumed run's opponents still play as they did.

A run records its opponents by name, and the file or the object of that name may have changed since.
Where there is an exact model, other play gives another optimal value, which every curve holds.
Elsewhere the run keeps a digest of some seeded games, which no release changes.
"""

import hashlib
import math
from statistics import fmean

from scc_agents import solve
from scc_env.base_env import TableEnv
from scc_env.game.rules import Move
from scc_env.table import Table
from scc_training.runs.record import Run

DIGEST_STEPS = 2000
TOLERANCE = 1e-7  # of the optimal value: a network's probabilities round differently elsewhere


def opponents_digest(tables: list[Table]) -> str | None:
    """None if an exact model makes it needless, or if an opponent is random or has memory."""
    if all(table.is_exact for table in tables) or any(table.impurity for table in tables):
        return None
    digest = hashlib.sha256()
    for table in tables:
        env = TableEnv(table)
        env.reset(seed=0)
        for _ in range(DIGEST_STEPS):
            observation, reward, terminated, *_ = env.step(Move.ROLL)
            digest.update(f"{observation.tolist()} {reward:.6f}".encode())
            if terminated:
                env.reset()
    return digest.hexdigest()


def same_opponents(run: Run, tables: list[Table]) -> bool | None:
    """None if there is no telling."""
    if not run.curve or "opponents" not in run.env_kwargs:  # nothing learnt, or the default bot
        return True
    last = run.curve[-1]
    if last.regret is not None:
        if not all(table.is_exact for table in tables):
            return False
        optimum = fmean(solve(table).value for table in tables)
        return math.isclose(optimum, last.value + last.regret, abs_tol=TOLERANCE)
    if run.opponents_digest is not None:
        return run.opponents_digest == opponents_digest(tables)
    return False if all(table.is_exact for table in tables) else None
