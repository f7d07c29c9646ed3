"""The vector environments. The native one samples the exact model, and throws no dice."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
from gymnasium.error import ResetNeeded
from gymnasium.spaces import Discrete
from gymnasium.vector import AutoresetMode, SyncVectorEnv, VectorEnv
from gymnasium.vector.utils import batch_space

from scc_env.arrays import Bools, Floats, Ints
from scc_env.checks import InputError, one_of, whole_number
from scc_env.envs import ENV_CLASSES, Info, TableEnv
from scc_env.observation import spell_moves
from scc_env.sampling.sampler import sampler_for
from scc_env.table import Table

Seeds = int | Sequence[int | None] | None
AnyVectorEnv = VectorEnv[Any, Any, Any]


class NativeVectorEnv(AnyVectorEnv):
    """Any number of games at one table, stepped together from one generator."""

    def __init__(self, table: Table, num_envs: int, autoreset_mode: AutoresetMode) -> None:
        self.num_envs = num_envs
        self.autoreset_mode = autoreset_mode
        self.metadata = {"render_modes": [], "autoreset_mode": autoreset_mode}
        self.single_observation_space = table.layout.space()
        self.single_action_space = Discrete(table.layout.moves)
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)
        self._states: Ints | None = None
        self.move_to(table)

    def move_to(self, table: Table) -> None:
        """Go on at a table that differs only in how its opponents play."""
        self.table = table
        self._sampler = sampler_for(table.exact_model)

    @property
    def states(self) -> Ints:
        if self._states is None:
            raise ResetNeeded("the games have not started: call reset() first")
        return self._states

    def reset(self, *, seed: Seeds = None, options: Info | None = None) -> tuple[Ints, Info]:
        """Start every game, or those in `options["reset_mask"]`. A list of seeds acts as one."""
        options = options or {}
        if "dice" in options:
            raise InputError(
                "the native vector env throws no dice, so they cannot be scripted: "
                "use gymnasium.make, or make_vec with vectorization_mode='sync'"
            )
        chosen = np.ones(self.num_envs, dtype=bool)
        if "reset_mask" in options:
            chosen = np.array(options["reset_mask"])
            if chosen.dtype != bool or chosen.shape != (self.num_envs,):
                raise InputError(f"reset_mask must be {self.num_envs} bools, not {chosen!r}")
        states = np.zeros(self.num_envs, dtype=np.int64) if chosen.all() else self.states
        super().reset(seed=_one_seed(seed, self.num_envs))
        states[chosen] = self._sampler.start(int(chosen.sum()), self.np_random)
        self._states = states
        info = {"action_mask": self.action_masks(), "_action_mask": chosen}
        return self._sampler.observe(states), info

    def step(self, actions: Any) -> tuple[Ints, Floats, Bools, Bools, Info]:
        states, sampler = self.states, self._sampler
        actions = _checked(actions, self.num_envs, self.table.layout.moves)
        if self.autoreset_mode is AutoresetMode.DISABLED and sampler.over(states).any():
            raise ResetNeeded("some games are over: reset them with options={'reset_mask': ...}")
        states, rewards = sampler.step(states, actions, self.np_random)
        self._states = states
        over = sampler.over(states)
        info: Info = {}
        if self.autoreset_mode is AutoresetMode.SAME_STEP and over.any():
            info = {
                "final_obs": sampler.observe(states),
                "_final_obs": over.copy(),
                "final_info": {"action_mask": sampler.masks(states), "_action_mask": over.copy()},
                "_final_info": over.copy(),
            }
            ended = over.nonzero()[0]
            states[ended] = sampler.start(len(ended), self.np_random)
        truncated = np.zeros(self.num_envs, dtype=bool)
        info["action_mask"] = sampler.masks(states)
        info["_action_mask"] = ~truncated
        return sampler.observe(states), rewards, over, truncated, info

    def action_masks(self) -> Ints:
        return self._sampler.masks(self.states)


class SteppedVectorEnv(SyncVectorEnv):
    """Single envs in a loop, for tables with no exact model and for rendering."""

    def __init__(
        self, table: Table, num_envs: int, autoreset_mode: AutoresetMode, render_mode: str | None
    ) -> None:
        make = partial(TableEnv, table, render_mode)
        super().__init__([make] * num_envs, autoreset_mode=autoreset_mode)
        self.table = table

    def move_to(self, table: Table) -> None:
        """Play at another table from each env's next episode."""
        self.table = table
        self.set_attr("table", table)

    def reset(self, *, seed: Seeds = None, options: Info | None = None) -> tuple[Any, Info]:
        given = _checked_seeds(seed, self.num_envs)
        seeds: Any = derive_seeds(given, self.num_envs) if isinstance(given, int) else given
        return super().reset(seed=seeds, options=options and dict(options))

    def step(self, actions: Any) -> tuple[Any, Any, Any, Any, Info]:
        return super().step(
            _checked(actions, self.num_envs, self.table.layout.moves)
        )  # all, before any env moves

    def action_masks(self) -> Ints:
        return np.stack(self.call("action_masks"))


def _checked(actions: Any, num_envs: int, moves: int) -> Ints:
    array = np.asarray(actions)
    if array.shape != (num_envs,):
        raise InputError(f"expected {num_envs} actions, not an array of {array.shape}")
    if array.dtype.kind not in "biu":
        raise InputError(f"actions must be the integers {spell_moves(moves)}, not {array!r}")
    array = array.astype(np.int64, copy=False)
    if array.view(np.uint64).max() >= moves:  # unsigned, a negative action is a large one
        wrong = array[(array < 0) | (array >= moves)][0]
        raise InputError(f"actions must be {spell_moves(moves)}, not {wrong}")
    return array


def derive_seeds(entropy: int | Sequence[int], count: int) -> list[int]:
    """Unrelated seeds. Gymnasium's seed + i would make runs 0 and 1 share streams."""
    seeds: list[int] = np.random.SeedSequence(entropy).generate_state(count, np.uint64).tolist()
    return seeds


def _checked_seeds(seed: Seeds, num_envs: int) -> int | list[int | None] | None:
    if seed is None or not isinstance(seed, Sequence | np.ndarray):
        return None if seed is None else whole_number("seed", seed, 0)
    if len(seed) != num_envs:
        raise InputError(f"expected one seed or a list of {num_envs}, not a list of {len(seed)}")
    return [None if each is None else whole_number("seed", each, 0) for each in seed]


def _one_seed(seed: Seeds, num_envs: int) -> int | None:
    seeds = _checked_seeds(seed, num_envs)
    if not isinstance(seeds, list):
        return seeds
    given = [each for each in seeds if each is not None]
    return derive_seeds(given, 1)[0] if given else None


def vector_env(
    table: Table,
    num_envs: int,
    autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
    render_mode: str | None = None,
) -> NativeVectorEnv | SteppedVectorEnv:
    num_envs = whole_number("num_envs", num_envs, 1)
    if not isinstance(autoreset_mode, AutoresetMode):
        modes = [str(mode.value) for mode in AutoresetMode]
        autoreset_mode = AutoresetMode(one_of("autoreset_mode", autoreset_mode, modes))
    if render_mode is None and table.is_exact:
        return NativeVectorEnv(table, num_envs, autoreset_mode)
    return SteppedVectorEnv(table, num_envs, autoreset_mode, render_mode)


def _entry_point(
    single: Callable[..., TableEnv],
    num_envs: int = 1,
    autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
    render_mode: str | None = None,
    **settings: Any,
) -> AnyVectorEnv:
    return vector_env(single(**settings).table, num_envs, autoreset_mode, render_mode)


globals().update({f"make_{name}": partial(_entry_point, env) for name, env in ENV_CLASSES.items()})
