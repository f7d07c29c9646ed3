"""The envs under `jax.jit`, as gymnax environments. This module needs the `jax` extra.

Importing it registers the ids with gymnax.

No rule is written here. A step draws from the alias tables that the NumPy vector env's
`StagedSampler` makes of a table's exact model.
"""

from functools import partial
from typing import Any

import gymnasium
import gymnax
import jax
import jax.numpy as jnp
import numpy as np
from flax import struct
from gymnax import wrappers
from gymnax.environments import environment, spaces
from jax import Array

from scc_env.checks import InputError, one_of
from scc_env.exact.model import END
from scc_env.game.rules import SCORES, Move
from scc_env.observations.features import thermometer
from scc_env.policies.unwrapping import table_of
from scc_env.sampling.alias import DRAWS, AliasTable
from scc_env.sampling.exact_samplers import StagedSampler
from scc_env.variants import VARIANTS, variant_named

__all__ = ["EnvParams", "EnvState", "GymnaxEnv", "make"]

# These change neither the game nor, since ours are flat already, the observations.
_TRANSPARENT = (
    wrappers.LogWrapper,
    wrappers.LegacyStepAPIWrapper,
    wrappers.FlattenObservationWrapper,
)


@struct.dataclass
class EnvState(environment.EnvState):
    """A situation or question of the exact model, and the agent's turn in it, each by number."""

    situation: Array
    turn: Array


@struct.dataclass
class EnvParams(environment.EnvParams):
    """The parameters that gymnax expects. The table's settings are compiled into the env."""

    # Far beyond a usual episode, but finite: gymnax's `RolloutWrapper` scans this many steps.
    max_steps_in_episode: int = 10_000


def make(env_id: str = "ShipCaptainCrew-v0", **settings: Any) -> tuple["GymnaxEnv", EnvParams]:
    """An env and its parameters, as `gymnax.make` gives them, from `gymnasium.make`'s arguments.

    Raises `NoExactModel` for a table that has none.
    """
    env = GymnaxEnv(env_id, **settings)
    return env, env.default_params


class GymnaxEnv(environment.Environment[EnvState, EnvParams]):
    """Any table with an exact model. Actions, observations and rewards are the Gymnasium env's.

    `info["action_mask"]` belongs to the observation that `step` returns. An illegal action is
    played as ROLL. Compiled code cannot raise, so one outside the space has a reward of NaN.
    """

    def __init__(self, env_id: str, observation: str = "fields", **settings: Any) -> None:
        if "max_episode_steps" in settings:
            raise InputError("in gymnax a time limit is params.replace(max_steps_in_episode=n)")
        self._encoding = one_of("observation", observation, ("fields", "features", "index"))
        self._id = variant_named(env_id).env_id
        self._gymnasium = gymnasium.make(self._id, observation=observation, **settings)
        self._table = table = table_of(self._gymnasium)
        self._model = table.exact_model
        self._tables = tables = StagedSampler(self._model)
        # But for its index, an observation is the sum of its situation's row and its turn's.
        self._rows: tuple[Any, Any] = tables.situation_rows, tables.turn_rows
        if self._encoding == "features":
            weights, offsets = thermometer(table.layout)
            self._rows = tables.situation_rows @ weights + offsets, tables.turn_rows @ weights
        if self._encoding == "index":  # of every pair, though not all can occur
            fields = tables.situation_rows[:, None] + tables.turn_rows
            rows = fields.reshape(-1, fields.shape[2]) + table.layout.lows
            self._indices = table.index.find(rows)

    @property
    def name(self) -> str:
        return self._id

    @property
    def default_params(self) -> EnvParams:
        return EnvParams()

    @property
    def num_actions(self) -> int:
        return self._table.layout.moves

    def action_space(self, params: EnvParams | None = None) -> spaces.Discrete:
        return spaces.Discrete(self.num_actions)

    def observation_space(self, params: EnvParams | None = None) -> spaces.Space:
        """The encoding's space. gymnax has no `MultiDiscrete`, so fields are an integer `Box`."""
        space: Any = self._gymnasium.observation_space
        if self._encoding == "index":
            return spaces.Discrete(int(space.n))
        if self._encoding == "features":
            return spaces.Box(0.0, 1.0, space.shape, jnp.float32)
        return spaces.Box(0, space.nvec - 1, space.shape, jnp.int32)

    def state_space(self, params: EnvParams) -> spaces.Dict:
        sizes = {
            "time": params.max_steps_in_episode,
            "situation": len(self._tables.situation_rows),
            "turn": len(self._tables.turn_rows),
        }
        return spaces.Dict({name: spaces.Discrete(size) for name, size in sizes.items()})

    @partial(jax.jit, static_argnames=("self",))
    def step(
        self, key: Array, state: EnvState, action: Any, params: EnvParams | None = None
    ) -> tuple[Array, EnvState, Array, Array, Array, dict[str, Array]]:
        """Step as gymnax does, but without its two further splits of the key, which are slow."""
        params = self.default_params if params is None else params
        truncation = self._table.variant.truncation
        bits = _random_bits(key, 5 if truncation else 4)
        moved, node, reward = self._move(bits[:2], state, action)
        last = self._follow(bits[2:], moved, node)
        terminated = self.is_terminated(moved, params) & (node == END)
        truncated = self.is_truncated(moved, params)
        if truncation:
            truncated |= ~terminated & (bits[4] < np.uint32(truncation * DRAWS))
        # A new episode takes the bits that would have opened this one's next round.
        done = terminated | truncated
        state = moved.replace(time=jnp.where(done, 0, moved.time))
        state = self._follow(bits[2:], state, jnp.where(done, self._model.nodes, node))
        info = self._info(last, params) | {
            "action_mask": self.action_mask(state),
            "terminated": terminated,
            "truncated": truncated,
            "final_observation": self.get_obs(last),
        }
        return self.get_obs(state), state, reward, terminated, truncated, info

    def step_env(
        self, key: Array, state: EnvState, action: Any, params: EnvParams
    ) -> tuple[Array, EnvState, Array, Array, dict[str, Array]]:
        """One step, with neither truncation nor a reset."""
        bits = _random_bits(key, 4)
        moved, node, reward = self._move(bits[:2], state, action)
        state = self._follow(bits[2:], moved, node)
        terminated = self.is_terminated(state, params)
        return self.get_obs(state), state, reward, terminated, self._info(state, params)

    def reset_env(self, key: Array, params: EnvParams) -> tuple[Array, EnvState]:
        blank = EnvState(*[jnp.int32(0)] * 3)
        state = self._follow(_random_bits(key, 2), blank, self._model.nodes)
        return self.get_obs(state), state

    def get_obs(self, state: EnvState, params: Any = None, key: Any = None) -> Array:
        by_situation, by_turn = self._rows
        if self._encoding == "index":
            return _take(self._indices, state.situation * len(by_turn) + state.turn)
        obs = _take(by_situation, state.situation) + _take(by_turn, state.turn)
        return jnp.clip(obs, 0, 1) if self._encoding == "features" else obs

    def action_mask(self, state: Any) -> Array:
        """True for each legal action, in this env's state or in that of gymnax's wrappers."""
        while not isinstance(state, EnvState):
            state = state.env_state
        return _take(self._tables.steps.masks.astype(bool), state.turn)

    def is_terminated(self, state: EnvState, params: EnvParams) -> Array:
        return state.turn >= self._tables.steps.numbers.finished

    def gymnasium_env(self, wrapped: Any) -> gymnasium.Env[Any, Any]:
        """The same table and encoding, for `evaluate` and `checkup`, which were given `wrapped`."""
        while type(wrapped) in _TRANSPARENT:
            wrapped = wrapped._env
        if type(wrapped) is not GymnaxEnv:
            raise InputError(
                f"{type(wrapped).__name__} may change the game or its observations: pass the env "
                "inside it, and apply any change to the observations in the policy"
            )
        return self._gymnasium

    def _move(self, bits: Array, state: EnvState, action: Any) -> tuple[EnvState, Array, Array]:
        """The state after the agent's move, the model's node that comes next, and the reward.

        The node is `END` if the turn goes on, and if the episode is over.
        """
        tables, model, action = self._tables, self._model, _checked(action)
        in_space = (action >= 0) & (action < self.num_actions)
        row = state.turn * self.num_actions + jnp.where(in_space, action, Move.ROLL.value)
        turn = _draw(tables.steps.table, row, bits[0])
        ending = state.situation * len(SCORES) + _take(tables.steps.numbers.results, turn)
        outcome = _draw(tables.endings, ending, bits[1])

        turn_is_over = turn >= tables.steps.numbers.finished
        reward = jnp.where(turn_is_over, _take(model.rewards, outcome), 0)
        if model.roll_cost:
            reward -= _take(tables.costs.ravel(), row)
        node = jnp.where(turn_is_over, _take(model.leads_to, outcome), END)
        moved = EnvState(time=state.time + 1, situation=state.situation, turn=turn)
        return moved, node, jnp.where(in_space, reward, jnp.nan)

    def _follow(self, bits: Array, state: EnvState, node: Any) -> EnvState:
        """The first decision after a node: a question, or a new situation and the first throw.

        One past the last node starts an episode, and `END` leaves the state as it is.
        """
        tables, numbers = self._tables, self._tables.steps.numbers
        situation = _draw(tables.situations, jnp.maximum(node, 0), bits[0])
        thrown = _draw(tables.steps.table, numbers.finished * self.num_actions, bits[1])
        turn = jnp.where(situation < len(self._model.states.situations), thrown, numbers.ASKED)
        return EnvState(
            time=state.time,
            situation=jnp.where(node == END, state.situation, situation),
            turn=jnp.where(node == END, state.turn, turn),
        )

    def _info(self, state: EnvState, params: EnvParams) -> dict[str, Array]:
        return {"discount": self.discount(state, params), "action_mask": self.action_mask(state)}


def _random_bits(key: Array, count: int) -> Array:
    """Draw at least `count` 32-bit words, by splitting: that gives two words for each hash."""
    return jax.random.key_data(jax.random.split(key, (count + 1) // 2))[:, :2].ravel()


def _take(array: Any, index: Any) -> Array:
    """Look up a NumPy table, in 32 bits, at an index that is known to be in range."""
    dtype = {"f": np.float32, "i": np.int32}.get(array.dtype.kind, array.dtype)
    return jnp.asarray(array, dtype).at[index].get(mode="promise_in_bounds")


def _draw(table: AliasTable, row: Any, bits: Array) -> Array:
    """`AliasTable.draw`, for one row."""
    word = _take(table.rows, row)
    slot = (word >> 5) + (bits >> (word & 31))
    return _take(table.columns, 2 * slot + (bits < _take(table.cuts, slot))).astype(jnp.int32)


def _checked(action: Any) -> Array:
    array = jnp.asarray(action)
    if array.shape or array.dtype.kind not in "biu":
        raise InputError(
            f"the action must be one integer, not {array.dtype} of shape {array.shape}: "
            "use jax.vmap for a batch"
        )
    return array.astype(jnp.int32)


for _variant in VARIANTS.values():
    gymnax.register(_variant.env_id, partial(GymnaxEnv, _variant.env_id))
