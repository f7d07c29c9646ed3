"""The vector environments. `NativeVectorEnv` plays all its games at once, through a sampler."""

from collections.abc import Callable, Sequence
from copy import deepcopy
from functools import partial
from itertools import compress
from typing import Any

import numpy as np
from gymnasium import Env
from gymnasium.error import ResetNeeded
from gymnasium.spaces import Discrete, Text
from gymnasium.vector import AutoresetMode, SyncVectorEnv, VectorEnv
from gymnasium.vector.utils import batch_space
from gymnasium.wrappers import TimeLimit
from scipy.sparse import csr_array

from scc_env.arrays import Bools, Floats, Ints
from scc_env.base_env import Info, TableEnv, model_of_states, warn_of_unknown
from scc_env.checks import InputError, one_of, whole_number
from scc_env.envs import CheckupEnv, MatchEnv, NightEnv, RaceEnv, ShipCaptainCrewEnv, SoloEnv
from scc_env.exact.given_states import as_batch, draw_states, state_probs
from scc_env.game.rules import DICE
from scc_env.observations.actions import spell_moves
from scc_env.observations.encodings import encoding_named
from scc_env.observations.replies import read_reply
from scc_env.sampling.factory import can_sample, sampler_for
from scc_env.sampling.memory import bytes_each, require_memory
from scc_env.specs import PlainSpec
from scc_env.table import Table

Seeds = int | Sequence[int | None] | None
AnyVectorEnv = VectorEnv[Any, Any, Any]
_SOME_ARE_OVER = "some games are over: reset them with options={'reset_mask': ...}"


class NativeVectorEnv(PlainSpec, AnyVectorEnv):
    """Any number of games at one table, stepped together from one generator."""

    def __init__(
        self,
        table: Table,
        num_envs: int,
        autoreset_mode: AutoresetMode,
        observation: str = "fields",
        max_episode_steps: int | None = None,
    ) -> None:
        self.num_envs, self.max_episode_steps = num_envs, max_episode_steps
        self.autoreset_mode = autoreset_mode
        self.metadata = {"render_modes": [], "autoreset_mode": autoreset_mode}
        self.encoding = encoding_named(observation, table)
        self.single_observation_space = self.encoding.space()
        self.single_action_space = Discrete(table.layout.moves)
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)
        self._states: Any = None  # in the sampler's own form
        self._ended = np.zeros(num_envs, dtype=bool)  # and not yet started again
        self._every = np.ones(num_envs, dtype=bool)
        self._lengths = np.zeros(num_envs, dtype=np.int64)  # kept up only under a limit
        self.move_to(table)

    def move_to(self, table: Table) -> None:
        """Go on at a table that differs only in how its opponents play."""
        self.table = table
        self._sampler = sampler_for(table)

    @property
    def states(self) -> Any:
        if self._states is None:
            raise ResetNeeded("the games have not started: call reset() first")
        return self._states

    def reset(self, *, seed: Seeds = None, options: Info | None = None) -> tuple[Any, Info]:
        """Start every game, or those in `options["reset_mask"]`.

        `options["state"]` has the observation to start from: one for each env, or one for all.
        A list of seeds acts as one seed, so they must differ.
        """
        if "dice" in (options := options or {}):
            raise InputError(
                "the native vector env's dice cannot be scripted: "
                "use gymnasium.make, or make_vec with vectorization_mode='sync'"
            )
        warn_of_unknown(options, "state", "reset_mask")
        chosen = _reset_mask(options, self.num_envs)
        states = self._sampler.blank(self.num_envs) if chosen.all() else self.states
        start = self._state_probs(options["state"], chosen) if "state" in options else None
        super().reset(seed=self._one_seed(_distinct_seeds(seed, chosen)))
        self._states = states
        self._start(chosen, start)
        return self._observe(states), {"action_mask": self.action_masks(), "_action_mask": chosen}

    def step(self, actions: Any) -> tuple[Any, Floats, Bools, Bools, Info]:
        states, sampler = self.states, self._sampler
        actions, of_replies = read_actions(self, actions, self._ended)
        if self.autoreset_mode is AutoresetMode.DISABLED and self._ended.any():
            raise ResetNeeded(_SOME_ARE_OVER)
        self._states, rewards = sampler.step(states, actions, self.np_random)
        truncated = self._cut_short(rewards)
        states = self._states
        over = sampler.over(states)
        self._ended = ended = over | truncated
        info: Info = {}
        if self.autoreset_mode is AutoresetMode.SAME_STEP and ended.any():
            info = {
                "final_obs": self._observe(states),
                "_final_obs": ended.copy(),
                "final_info": {"action_mask": sampler.masks(states), "_action_mask": ended.copy()},
                "_final_info": ended.copy(),
            }
            self._start(ended)
        info["action_mask"] = sampler.masks(states)
        info["_action_mask"] = self._every.copy()
        return self._observe(states), rewards, over, truncated, info | of_replies

    def action_masks(self) -> Ints:
        return self._sampler.masks(self.states)

    def _cut_short(self, rewards: Floats) -> Bools:
        """A mask of the games that the latest step truncates."""
        truncation, limit = self.table.variant.truncation, self.max_episode_steps
        truncated = np.zeros(self.num_envs, dtype=bool)
        if limit is None and not truncation:
            return truncated
        if truncation:
            truncated = self.np_random.random(self.num_envs) < truncation
            truncated &= ~(self._ended | self._sampler.over(self.states))
        # The sampler restarts only the games that it saw end, and has played on with the others.
        self._lengths += 1
        rewards[self._ended] = 0
        self._start(self._ended)
        return truncated if limit is None else truncated | (self._lengths >= limit)

    def _one_seed(self, seed: Seeds) -> int | None:
        if not isinstance(seed, Sequence):
            return seed
        given = [each for each in seed if each is not None]
        return derive_seeds(given, 1)[0] if given else None

    def _state_probs(self, given: Any, games: Bools) -> csr_array:
        return state_probs(model_of_states(self.table), self.encoding, given, games)

    def _start(self, games: Bools, start: csr_array | None = None) -> None:
        if start is None:
            self._sampler.restart(self.states, games, self.np_random)
        else:
            self._sampler.put(self.states, games, draw_states(start, self.np_random))
        self._ended = self._ended & ~games
        if self.max_episode_steps is not None:
            self._lengths *= ~games

    def _observe(self, states: Any) -> Any:
        return self.encoding(self._sampler.observe(states))


class SteppedVectorEnv(PlainSpec, SyncVectorEnv):
    """Single envs in a loop, for rendering and for tables that cannot be played in batches."""

    def __init__(
        self,
        table: Table,
        num_envs: int,
        autoreset_mode: AutoresetMode,
        render_mode: str | None,
        observation: str = "fields",
        max_episode_steps: int | None = None,
    ) -> None:
        make = partial(_single, table, render_mode, observation, max_episode_steps)
        super().__init__([partial(make, n) for n in range(num_envs)], autoreset_mode=autoreset_mode)
        self.table, self.max_episode_steps = table, max_episode_steps
        self.encoding = encoding_named(observation, table)

    def move_to(self, table: Table) -> None:
        """Play at another table from each env's next episode."""
        self.table = table
        self.set_attr("table", table)

    def reset(self, *, seed: Seeds = None, options: Info | None = None) -> tuple[Any, Info]:
        given = _checked_seeds(seed, self.num_envs)
        seeds: Any = derive_seeds(given, self.num_envs) if isinstance(given, int) else given
        chosen, options = _reset_mask(options, self.num_envs), dict(options or {})
        options.pop("reset_mask", None)
        if "state" in options:  # It is checked before any env moves.
            state_probs(model_of_states(self.table), self.encoding, options["state"], chosen)
            options["state"] = as_batch(options["state"], self.encoding)
        if chosen.all():
            return super().reset(seed=seeds, options=options)
        masks = self.action_masks()  # which raises if the others have not started
        if not chosen.any():
            return deepcopy(self._observations), {"action_mask": masks, "_action_mask": chosen}
        return super().reset(seed=seeds, options=options | {"reset_mask": chosen})

    def step(self, actions: Any) -> tuple[Any, Any, Any, Any, Info]:
        # Both checks come before any env moves.
        is_filler = self._autoreset_envs & (self.autoreset_mode is AutoresetMode.NEXT_STEP)
        actions, of_replies = read_actions(self, actions, is_filler)
        if self.autoreset_mode is AutoresetMode.DISABLED and self._autoreset_envs.any():
            raise ResetNeeded(_SOME_ARE_OVER)
        observations, rewards, over, truncated, info = super().step(actions)
        if "final_obs" in info:  # one batch, as the native env gives
            each = zip(info["final_obs"], observations, strict=True)
            finals = [now if final is None else final for final, now in each]
            info["final_obs"] = tuple(finals) if isinstance(finals[0], str) else np.array(finals)
        return observations, rewards, over, truncated, info | of_replies

    def action_masks(self) -> Ints:
        return np.stack(self.call("action_masks"))

    def _add_info(self, vector_infos: Info, env_info: Info, env_num: int) -> Info:
        if "dice" in env_info:  # tuples would make an array of objects, which no tensor can hold
            faces = env_info["dice"]
            env_info = env_info | {"dice": np.array(faces + (0,) * (DICE - len(faces)))}
        return super()._add_info(vector_infos, env_info, env_num)


class MemberEnv(TableEnv):
    """An env of a `SteppedVectorEnv`, which takes its own state from a batch."""

    number = 0

    def _state_probs(self, given: Any) -> csr_array:
        return super()._state_probs(given[self.number % len(given)])


def _single(
    table: Table, render_mode: str | None, observation: str, limit: int | None, number: int
) -> Env[Any, Any]:
    env = MemberEnv(table, render_mode, observation)
    env.number = number
    return env if limit is None else TimeLimit(env, limit)


def _reset_mask(options: Info | None, num_envs: int) -> Bools:
    chosen = np.array((options or {}).get("reset_mask", np.ones(num_envs, dtype=bool)))
    if chosen.dtype != bool or chosen.shape != (num_envs,):
        raise InputError(f"reset_mask must be {num_envs} bools, not {chosen!r}")
    return chosen


def read_actions(
    envs: NativeVectorEnv | SteppedVectorEnv, actions: Any, ignored: Bools
) -> tuple[Ints, Info]:
    """Check a step's actions. In a text env they may be replies, which the info then tells of."""
    count, moves = envs.num_envs, envs.table.layout.moves
    if not isinstance(envs.single_observation_space, Text):
        return checked_actions(actions, count, moves), {}
    given = np.array(actions, dtype=object)
    read = [read_reply(each, moves) for each in given.flat]
    checked = checked_actions(np.reshape([move for move, _ in read], given.shape), count, moves)
    unreadable = np.array([failed for _, failed in read]) & ~ignored
    return checked, {"unreadable": unreadable, "_unreadable": np.ones(count, dtype=bool)}


def checked_actions(actions: Any, num_envs: int, moves: int) -> Ints:
    array = np.asarray(actions)
    if array.shape != (num_envs,):
        raise InputError(f"expected {num_envs} actions, not an array of {array.shape}")
    if array.dtype.kind not in "biu":
        raise InputError(f"actions must be the integers {spell_moves(moves)}, not {array!r}")
    array = array.astype(np.int64, copy=False)
    if np.maximum.reduce(array.view(np.uint64)) >= moves:  # unsigned, a negative one is large
        wrong = array[(array < 0) | (array >= moves)][0]
        raise InputError(f"actions must be {spell_moves(moves)}, not {wrong}")
    return array


def derive_seeds(entropy: int | Sequence[int], count: int) -> list[int]:
    """Derive unrelated seeds. With Gymnasium's seed + i, runs 0 and 1 would share streams."""
    seeds: list[int] = np.random.SeedSequence(entropy).generate_state(count, np.uint64).tolist()
    return seeds


def _checked_seeds(seed: Seeds, num_envs: int) -> int | list[int | None] | None:
    if seed is None or not isinstance(seed, Sequence | np.ndarray):
        return None if seed is None else whole_number("seed", seed, 0)
    if len(seed) != num_envs:
        raise InputError(f"expected one seed or a list of {num_envs}, not a list of {len(seed)}")
    return [None if each is None else whole_number("seed", each, 0) for each in seed]


def _distinct_seeds(seed: Seeds, games: Bools) -> Seeds:
    """Check the seeds. Equal ones promise equal games, which one generator cannot give."""
    if isinstance(seeds := _checked_seeds(seed, len(games)), list):
        given = [each for each in compress(seeds, games) if each is not None]
        if len(set(given)) < len(given):
            raise InputError(
                "the native vector env has one generator, so equal seeds cannot give equal games",
                advice="for one start with fresh dice, pass options={'state': observation}. "
                "For equal dice too, use make_vec with vectorization_mode='sync'",
            )
    return seeds


def vector_env(
    table: Table,
    num_envs: int,
    autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
    render_mode: str | None = None,
    observation: str = "fields",
    max_episode_steps: int | None = None,
) -> NativeVectorEnv | SteppedVectorEnv:
    if max_episode_steps is not None:
        max_episode_steps = whole_number("max_episode_steps", max_episode_steps, 1)
    num_envs = whole_number("num_envs", num_envs, 1)
    if not isinstance(autoreset_mode, AutoresetMode):
        modes = [str(mode.value) for mode in AutoresetMode]
        autoreset_mode = AutoresetMode(one_of("autoreset_mode", autoreset_mode, modes))
    native = render_mode is None and can_sample(table)
    each = bytes_each(table, encoding_named(observation, table).space(), native)
    require_memory(f"{num_envs:,} envs of {each:,} bytes each", {"num_envs": num_envs * each})
    if native:
        return NativeVectorEnv(table, num_envs, autoreset_mode, observation, max_episode_steps)
    return SteppedVectorEnv(
        table, num_envs, autoreset_mode, render_mode, observation, max_episode_steps
    )


def make_vector(
    single: Callable[..., TableEnv],
    num_envs: int = 1,
    autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
    render_mode: str | None = None,
    observation: str = "fields",
    max_episode_steps: int | None = None,
    **settings: Any,
) -> AnyVectorEnv:
    """The vector entry point of a single env's class."""
    table = single(**settings, observation=observation).table
    return vector_env(table, num_envs, autoreset_mode, render_mode, observation, max_episode_steps)


make_pot = partial(make_vector, ShipCaptainCrewEnv)
make_solo = partial(make_vector, SoloEnv)
make_match = partial(make_vector, MatchEnv)
make_race = partial(make_vector, RaceEnv)
make_night = partial(make_vector, NightEnv)
make_checkup = partial(make_vector, CheckupEnv)
