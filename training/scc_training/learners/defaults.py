"""Choosing a run's settings: the defaults, fitted to its tables and to its length."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import joblib
import psutil

from scc_agents.loading.archive import MAX_BYTES
from scc_agents.loading.optional import require_torch
from scc_env.checks import InputError, whole_number
from scc_env.sampling.factory import can_sample
from scc_env.sampling.memory import gigabytes, require_memory
from scc_env.table import Table
from scc_training.learners.footprint import needed_bytes, saved_bytes
from scc_training.learners.hyperparams import (
    ALGORITHMS,
    DQN,
    LARGEST_ROLLOUT,
    PPO,
    ActorCritic,
    Hyperparams,
    NetworkHyperparams,
    QLearning,
    checked,
)
from scc_training.learners.packing import can_pack

FEWEST_ROLLOUTS = 50
SMALLEST_BATCH = 64
LONGEST = 3  # No table's default run is more than this many times as long as a pot's.
STEPS_WITHOUT_MODEL = 20_000_000  # where there is no exact model, and so steps are slower
STEPS_IN_SINGLE_ENVS = 1_000_000  # against an opponent that must be asked move by move


def planned(
    algo: str, given: dict[str, Any], tables: Sequence[Table], seeds: int = 1
) -> Hyperparams:
    """Check the given settings, and choose the others to suit the tables and the run's length.

    Raises `InputError` if they cannot work, or if this many seeds would not fit in memory.
    """
    if tables[0].variant.truncation:
        # The learners learn no values for forced throws, and so cannot bootstrap a truncation.
        raise InputError(
            f"{tables[0].variant.env_id} cuts episodes short, which the built-in learners cannot "
            "handle: it is for checking a learner of your own"
        )
    usual = ALGORITHMS[algo]()
    if isinstance(usual, NetworkHyperparams):
        require_torch(algo, is_learner=True)
    chosen = checked(algo, {"n_timesteps": _usual_steps(usual, tables), **given})
    if "n_envs" not in given:
        chosen = replace(chosen, n_envs=max(_fitting_envs(chosen, usual), len(tables)))
    is_short = chosen.n_timesteps < FEWEST_ROLLOUTS * chosen.rollout
    if isinstance(chosen, PPO) and "n_steps" not in given and is_short:
        chosen = replace(chosen, n_steps=ActorCritic.n_steps)
    if isinstance(chosen, PPO) and "batch_size" not in given:
        scaled = chosen.batch_size * chosen.rollout // usual.rollout
        chosen = replace(chosen, batch_size=min(max(scaled, SMALLEST_BATCH), chosen.rollout))
    if isinstance(chosen, DQN) and "target_update_interval" not in given:
        scaled = chosen.target_update_interval * chosen.n_envs // usual.n_envs
        chosen = replace(chosen, target_update_interval=scaled)
    _require_consistent(chosen, tables)
    _require_room(chosen, tables[-1], together=min(seeds, joblib.cpu_count()))
    return chosen


def _usual_steps(usual: Hyperparams, tables: Sequence[Table]) -> int:
    """Choose the default length of a run at these tables."""
    if not all(map(can_sample, tables)):
        return STEPS_IN_SINGLE_ENVS
    if not all(table.is_exact for table in tables):
        return STEPS_WITHOUT_MODEL
    # Where many rounds decide one reward, each choice affects it less, and needs more samples.
    rounds = max(t.variant.usual_rounds(t) if t.variant.judged_whole else 1 for t in tables)
    return usual.n_timesteps * min(math.ceil(math.sqrt(rounds)), LONGEST)


def _fitting_envs(chosen: Hyperparams, usual: Hyperparams) -> int:
    """Choose n_envs: a power of two that grows with the square root of the run's length."""
    balanced = usual.n_envs * math.sqrt(chosen.n_timesteps / usual.n_timesteps)
    most = chosen.n_timesteps / (FEWEST_ROLLOUTS * chosen.rollout / chosen.n_envs)
    return 1 << max(int(min(balanced, most, 2 * usual.n_envs)).bit_length() - 1, 0)


def _require_consistent(chosen: Hyperparams, tables: Sequence[Table]) -> None:
    whole_number("n_envs (at least one for each table size)", chosen.n_envs, len(tables))
    fewest = 2 if isinstance(chosen, PPO) else 1
    whole_number("n_envs times the steps in a rollout", chosen.rollout, fewest, LARGEST_ROLLOUT)
    if isinstance(chosen, PPO):
        whole_number("batch_size (at most n_envs × n_steps)", chosen.batch_size, 2, chosen.rollout)
    if isinstance(chosen, DQN):
        last = chosen.n_timesteps - 1
        whole_number("learning_starts (before n_timesteps)", chosen.learning_starts, 0, last)
    if isinstance(chosen, QLearning) and not can_pack(tables[0].layout.space()):
        raise InputError("this table has too many observations for a Q table: use ppo, a2c or dqn")


def _require_room(chosen: Hyperparams, table: Table, together: int) -> None:
    """Refuse a model that is too large, or `together` runs at once that may not fit in memory."""
    size = saved_bytes(chosen, table.layout) if isinstance(chosen, NetworkHyperparams) else 0
    if size > MAX_BYTES:
        raise InputError(
            f"this net_arch makes a model of {gigabytes(size)}, and the limit for one is "
            f"{gigabytes(MAX_BYTES)}: use fewer or narrower layers"
        )
    needs = {name: together * each for name, each in needed_bytes(chosen, table).items()}
    what = f"{together} such runs at once" if together > 1 else "this run"
    require_memory(what, needs, free=psutil.virtual_memory().available)
