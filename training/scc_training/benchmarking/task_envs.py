"""A task's envs: ours, but seeded by the run, counted, and perhaps scrambled."""

from typing import Any, NoReturn, Protocol

import numpy as np
from gymnasium.vector import AutoresetMode
from scipy.sparse import csr_array

from scc_env.arrays import Bools, Floats
from scc_env.base_env import Info, TableEnv
from scc_env.checks import InputError
from scc_env.engine.dealer import Dealer
from scc_env.exact.given_states import state_probs
from scc_env.observations.actions import action_mask, read_move
from scc_env.observations.replies import read_reply
from scc_env.settings import AGENT
from scc_env.table import Table
from scc_env.vector import NativeVectorEnv, Seeds, read_actions
from scc_training.benchmarking.scramble import Scramble, evaluated_encoding


class Meter(Protocol):
    played_illegal: bool

    def spend(self, steps: int, env: Any, actions: Any) -> None:
        """Called before an env takes these steps. It raises if they are over the budget."""

    def seed_for(self, given: Seeds) -> int:
        """The seed that an env is really reset with."""


class TaskEnv(TableEnv):
    def __init__(
        self, table: Table, observation: str, meter: Meter, scramble: Scramble | None
    ) -> None:
        super().__init__(table, observation=observation)
        self._meter, self._scramble, self._plain = meter, scramble, self.encoding
        self.encoding = evaluated_encoding(self._plain, table, scramble)
        self._may_err = bool(table.layout.question)  # Otherwise every move is legal at a choice.
        self.is_under_way = False  # whether its game has had a step
        self.action_space.seed(meter.seed_for(None))

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Any, Info]:
        if options and "dice" in options:
            raise InputError("a task's dice cannot be scripted")
        if seed is not None or self._np_random is None:
            seed = self._meter.seed_for(seed)
        self.is_under_way = False
        return super().reset(seed=seed, options=options)

    def step(self, action: Any) -> tuple[Any, float, bool, bool, Info]:
        self._meter.spend(1, self, action)
        self.is_under_way = True
        if self._may_err and not self._meter.played_illegal:
            mask = self.action_masks()
            move = read_move(read_reply(action, self._moves)[0], self._moves)
            self._meter.played_illegal = not mask[move] and mask.sum() > 1
        return super().step(action)

    def _state_probs(self, given: Any) -> csr_array:
        relabel = self._scramble.relabel if self._scramble else None
        return state_probs(self.table.exact_model, self._plain, given, relabel=relabel)

    def _observe(self, dealer: Dealer) -> tuple[Any, Info]:
        """Give the observation, and an info without the dice, which would reveal a scramble."""
        row, moves, _ = dealer.view(AGENT)
        observation = self._plain.one(row)
        if self._scramble:
            observation = self._scramble.relabel(observation, self._plain)
        return observation, {"action_mask": action_mask(moves, self._moves).copy()}

    def _dynamics(self, name: str) -> NoReturn:
        raise AttributeError(f"a task's env has no {name}: an algorithm learns from its steps")


class TaskVectorEnv(NativeVectorEnv):
    def __init__(
        self,
        table: Table,
        num_envs: int,
        autoreset_mode: AutoresetMode,
        observation: str,
        meter: Meter,
        scramble: Scramble | None,
    ) -> None:
        super().__init__(table, num_envs, autoreset_mode, observation)
        self._meter, self._scramble, self._plain = meter, scramble, self.encoding
        self.encoding = evaluated_encoding(self._plain, table, scramble)
        self._may_err = bool(table.layout.question)  # Otherwise every move is legal at a choice.
        self.action_space.seed(meter.seed_for(None))
        self.single_action_space.seed(meter.seed_for(None))

    def step(self, actions: Any) -> tuple[Any, Floats, Bools, Bools, Info]:
        # In NEXT_STEP mode, a game that has ended only resets.
        self._meter.spend(self.num_envs - int(np.count_nonzero(self._ended)), self, actions)
        if self._may_err and not self._meter.played_illegal:
            masks = self.action_masks()
            moves = read_actions(self, actions, self._ended)[0]
            is_illegal = masks[np.arange(self.num_envs), moves] == 0
            self._meter.played_illegal = (is_illegal & (masks.sum(axis=1) > 1) & ~self._ended).any()
        return super().step(actions)

    def _one_seed(self, seed: Seeds) -> int | None:
        return self._meter.seed_for(seed) if seed is not None or self._np_random is None else None

    def _state_probs(self, given: Any, games: Bools) -> csr_array:
        relabel = self._scramble.relabel if self._scramble else None
        return state_probs(self.table.exact_model, self._plain, given, games, relabel)

    def _observe(self, states: Any) -> Any:
        plain = self._plain(self._sampler.observe(states))
        return self._scramble.relabel(plain, self._plain) if self._scramble else plain
