"""Checking that a resumed run's opponents play as they did.

A run records its opponents by name, and the file or the object of that name may have changed since.
A change that is detected is refused. A test can miss a change to a rare choice, so the earlier
evaluations are kept only on proof that nothing has changed.
"""

import hashlib
import math
import os
from itertools import cycle
from statistics import fmean
from typing import Any

from scc_agents import solve
from scc_agents.loading.loading import model_path
from scc_env import bots
from scc_env.base_env import TableEnv
from scc_env.game.rules import Move
from scc_env.policies.tabulated import Tabulated
from scc_env.settings import is_list
from scc_env.table import Table
from scc_training.runs.record import Run

DIGEST_STEPS = 2000
TOLERANCE = 1e-7  # of the optimal value: a network's probabilities round differently elsewhere


def opponents_in(env_kwargs: dict[str, Any]) -> list[Any]:
    """List the opponents as they were given: none, one for all seats, or one for each."""
    given = env_kwargs.get("opponents", [])
    return list(given) if is_list(given) else [given]


def opponents_sha256(env_kwargs: dict[str, Any], tables: list[Table]) -> str | None:
    """Hash all that decides the opponents' play: a bot's name, a table of moves, or a model file.

    The result is None if an opponent is code that cannot be asked about every state.
    """
    digest = hashlib.sha256()
    for table in tables:
        for source, policy in zip(cycle(opponents_in(env_kwargs)), table.opponents):
            if bots.is_built_in(policy):
                digest.update(policy.name.encode())
            elif isinstance(policy, Tabulated):
                digest.update(policy.array.tobytes())
            elif isinstance(source, str | os.PathLike) and (file := model_path(os.fspath(source))):
                digest.update(file.read_bytes())
            else:
                return None
    return digest.hexdigest()


def opponents_digest(tables: list[Table]) -> str | None:
    """Hash some seeded games, unless there is an exact model or an opponent is random."""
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


def has_changed(run: Run, tables: list[Table]) -> bool:
    """Whether the optimal value or the seeded games differ from those that the run recorded."""
    last, is_exact = run.curve[-1], all(table.is_exact for table in tables)
    if is_exact and last.regret is not None:
        optimum = fmean(solve(table).value for table in tables)
        return not math.isclose(optimum, last.value + last.regret, abs_tol=TOLERANCE)
    return run.opponents_digest not in (None, opponents_digest(tables))
