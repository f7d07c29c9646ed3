"""The base of the Gymnasium envs: a thin adapter over the dealer."""

from collections.abc import Callable
from typing import Any
from weakref import WeakKeyDictionary

import gymnasium
from gymnasium.error import ResetNeeded
from gymnasium.spaces import Discrete

from scc_env.arrays import Floats, Ints
from scc_env.engine.dealer import Dealer, deal
from scc_env.engine.dice import Dice, checked_script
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

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Any, Info]:
        """Start a game. `options={"dice": [...]}` scripts its faces, in throwing order."""
        script = checked_script(options["dice"]) if options and "dice" in options else None
        super().reset(seed=seed)
        dice = self._dice
        if dice is None or dice.generator is not self._np_random:
            dice = self._dice = Dice(self.np_random)
        if script is not None:
            dice.script = script
        elif dice.script:
            dice.script.clear()
        self._dealer, self._paid, self._truncated = deal(self.table, dice), 0.0, False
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
