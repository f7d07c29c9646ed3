"""The base of the Gymnasium envs: a thin adapter over the dealer."""

import warnings
from collections.abc import Callable
from typing import Any
from weakref import WeakKeyDictionary

import gymnasium
import numpy as np
from gymnasium.error import ResetNeeded
from gymnasium.spaces import Discrete
from scipy.sparse import csr_array

from scc_env.arrays import Floats, Ints
from scc_env.engine.dealer import Dealer, deal
from scc_env.engine.dice import Dice, checked_script
from scc_env.engine.resuming import resume
from scc_env.exact.given_states import draw_states, state_probs
from scc_env.exact.model import ExactModel, NoExactModel
from scc_env.exact.toy_text import Dynamics
from scc_env.observations.actions import action_mask, read_move
from scc_env.observations.encodings import Indexed, Worded, encoding_named
from scc_env.observations.index import Index
from scc_env.observations.layout import AnyObservation
from scc_env.observations.replies import read_reply
from scc_env.render import FPS, RENDER_MODES, Renderer
from scc_env.render.scene import make_scene
from scc_env.settings import AGENT
from scc_env.specs import PlainSpec
from scc_env.table import Table
from scc_env.words import name_of

Info = dict[str, Any]
_DYNAMICS: WeakKeyDictionary[Table, Dynamics] = WeakKeyDictionary()


class TableEnv(PlainSpec, gymnasium.Env[Any, Any]):
    """One agent at any table."""

    metadata = {"render_modes": list(RENDER_MODES), "render_fps": FPS}  # noqa: RUF012

    def __init__(
        self, table: Table, render_mode: str | None = None, observation: str = "fields"
    ) -> None:
        self.table, self.encoding = table, encoding_named(observation, table)
        self.metadata = dict(self.metadata)  # SyncVectorEnv writes its autoreset mode here
        self.observation_space = self.encoding.space()
        self.action_space = Discrete(table.layout.moves)
        self._moves, self._in_text = table.layout.moves, isinstance(self.encoding, Worded)
        self._renderer = Renderer(render_mode)
        self.render_mode = self._renderer.mode
        self._dice: Dice | None = None
        self._dealer: Dealer | None = None
        self._paid, self._truncated = 0.0, False

    @property
    def dealer(self) -> Dealer:
        if self._dealer is None:
            raise ResetNeeded("the game has not started: call reset() first")
        return self._dealer

    @property
    def np_random(self) -> np.random.Generator:
        """The generator of the dice. A new one takes effect at once, in mid-game too."""
        return super().np_random

    @np_random.setter
    def np_random(self, value: np.random.Generator) -> None:
        self._np_random, self._np_random_seed = value, -1
        if self._dealer is not None:  # Its dice were drawn ahead, from the old generator.
            self._dice = self._dealer.dice = Dice(value, self._dealer.dice.script)

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Any, Info]:
        """Start a game.

        `options={"state": observation}` starts it from there, with fresh dice.
        `options={"dice": [...]}` scripts the faces to come, in throwing order.
        """
        script = start = None
        if options:
            warn_of_unknown(options, "state", "dice")
            script = checked_script(options["dice"]) if "dice" in options else None
            start = self._state_probs(options["state"]) if "state" in options else None
        super().reset(seed=seed)
        dice = self._dice
        if dice is None or dice.generator is not self._np_random:
            dice = self._dice = Dice(self.np_random)
        dice.script.clear()
        dealer = None
        if start is not None:
            dealer = resume(self.table, int(draw_states(start, self.np_random)[0]), dice)
        if script is not None:
            dice.script = script
        self._paid, self._truncated = dealer.payoff(AGENT) if dealer else 0.0, False
        self._dealer = dealer or deal(self.table, dice)
        return self._observe(self._dealer)

    def step(self, action: Any) -> tuple[Any, float, bool, bool, Info]:
        """Make one move, and play on until the agent must act again or the game is over."""
        dealer, truncation = self._dealer or self.dealer, self.table.variant.truncation
        if self._truncated:
            raise ResetNeeded(
                "the last step was truncated, which ends an episode too: "
                "call reset() when `terminated or truncated`"
            )
        if dealer.stage.player is None:
            raise ResetNeeded("the game is over: call reset() to start another")
        if self._in_text:
            action, unreadable = read_reply(action, self._moves)
        dealer.act(read_move(action, self._moves))
        dealer.play_on()
        payoff, over = dealer.payoff(AGENT), dealer.stage.player is None
        if truncation and not over:
            self._truncated = dealer.dice.fraction() < truncation
        reward, self._paid = payoff - self._paid, payoff
        observation, info = self._observe(dealer)
        if self._in_text:
            info["unreadable"] = unreadable
        return observation, reward, over, self._truncated, info

    def action_masks(self) -> Ints:
        """1 for each legal action, and always for ROLL, as MaskablePPO expects."""
        return action_mask(self.dealer.view(AGENT)[1], self._moves).copy()

    @property
    def P(self) -> Dynamics:
        """With `observation="index"`: `P[s][a]` lists `(prob, next, reward, terminated)`."""
        return self._dynamics("P")

    @property
    def initial_state_distrib(self) -> Floats:
        """With `observation="index"`: the probability of each observation after a reset."""
        return self._dynamics("initial_state_distrib").start()

    def decode(self, state: int) -> AnyObservation:
        """With `observation="index"`: the named observation that has this number."""
        return self._numbered("decode").decode(state)

    def render(self) -> Any:
        opponents = enumerate(self.table.opponents, 1)
        names = ["Agent", *(f"{name_of(policy)} {number}" for number, policy in opponents)]
        return self._renderer.render(make_scene(self.table.variant, names, self.dealer, AGENT))

    def close(self) -> None:
        self._renderer.close()

    def _state_probs(self, given: Any) -> csr_array:
        return state_probs(model_of_states(self.table), self.encoding, given)

    def _numbered(self, name: str) -> Index:
        if not isinstance(self.encoding, Indexed):
            raise AttributeError(f"{name} needs an env that was made with observation='index'")
        return self.encoding.index

    def _dynamics(self, name: str) -> Dynamics:
        index = self._numbered(name)
        if self.table not in _DYNAMICS:
            _DYNAMICS[self.table] = Dynamics(self.table.exact_model, index)
        return _DYNAMICS[self.table]

    def _apply(self, function: Callable[..., Any], *args: Any) -> Any:
        """Call a function on this env. A vector env can call this in the worker that has it."""
        return function(self, *args)

    def _observe(self, dealer: Dealer) -> tuple[Any, Info]:
        if self.render_mode == "human":
            self.render()
        row, moves, throw = dealer.view(AGENT)
        return self.encoding.one(row), {
            "action_mask": action_mask(moves, self._moves).copy(),
            "dice": throw.faces,
        }


def warn_of_unknown(options: Info, *known: str) -> None:
    """Warn of each option of `reset` that is not among the known ones."""
    for name in options:
        if name not in known:
            message = f"reset ignores the option {name!r}: its options are {', '.join(known)}"
            warnings.warn(message, stacklevel=3)


def model_of_states(table: Table) -> ExactModel:
    """The exact model, which setting a state needs. Raises `NoExactModel` if there is none."""
    if reason := table.variant.why_inexact(table):
        raise NoExactModel(f"setting a state needs an exact model, but {reason}")
    return table.exact_model
