"""The Gymnasium environments: one thin adapter over the dealer, and a class for each variant."""

from collections.abc import Callable
from inspect import Parameter, Signature
from typing import Any

import gymnasium
from gymnasium.error import ResetNeeded
from gymnasium.spaces import Discrete

from scc_env.adapting import seat_opponents
from scc_env.arrays import Floats, Ints
from scc_env.dealer import Dealer
from scc_env.dice import Dice, checked_script
from scc_env.exact.toy_text import Dynamics
from scc_env.forms import Numbered, form_named
from scc_env.index import Index
from scc_env.observation import AnyObservation, action_mask, read_move
from scc_env.policy import name_of
from scc_env.render import FPS, RENDER_MODES, Renderer
from scc_env.render.scene import make_scene
from scc_env.specs import PlainSpec
from scc_env.table import AGENT, Table
from scc_env.variants import VARIANTS, Variant

Info = dict[str, Any]


class TableEnv(PlainSpec, gymnasium.Env[Any, Any]):
    """One agent at any table."""

    metadata = {"render_modes": list(RENDER_MODES), "render_fps": FPS}  # noqa: RUF012

    def __init__(
        self, table: Table, render_mode: str | None = None, observation: str = "fields"
    ) -> None:
        self.table, self._form = table, form_named(observation, table)
        self.metadata = dict(self.metadata)  # SyncVectorEnv writes its autoreset mode here
        self.observation_space = self._form.space()
        self.action_space = Discrete(table.layout.moves)
        self._moves = table.layout.moves
        self._renderer = Renderer(render_mode)
        self.render_mode = self._renderer.mode
        self._dice: Dice | None = None
        self._dealer: Dealer | None = None
        self._paid, self._truncated = 0.0, False
        self._written: Dynamics | None = None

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
        self._dealer, self._paid, self._truncated = self.table.deal(dice), 0.0, False
        return self._observe(self._dealer)

    def step(self, action: Any) -> tuple[Any, float, bool, bool, Info]:
        """Make one move, and play on until the agent must act again or the game is over."""
        dealer, variant = self.dealer, self.table.variant
        if dealer.stage.player is None or self._truncated:
            raise ResetNeeded("the game is over: call reset() to start another")
        dealer.act(read_move(action, self._moves))
        dealer.play_on()
        worth, over = dealer.stage.contest.worth(AGENT), dealer.stage.player is None
        if variant.roll_cost:
            worth -= variant.roll_cost * dealer.rerolls
        if variant.truncation and not over:
            self._truncated = dealer.dice.fraction() < variant.truncation
        reward, self._paid = worth - self._paid, worth
        observation, info = self._observe(dealer)
        return observation, reward, over, self._truncated, info

    def action_masks(self) -> Ints:
        """1 for each action that means what it says, as MaskablePPO expects."""
        return action_mask(self.dealer.view(AGENT)[1], self._moves).copy()

    @property
    def P(self) -> Dynamics:
        """With `observation="index"`: `P[s][a]` lists `(chance, next, reward, terminated)`."""
        return self._dynamics("P")

    @property
    def initial_state_distrib(self) -> Floats:
        """With `observation="index"`: the chance of each observation after a reset."""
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
        if not isinstance(self._form, Numbered):
            raise AttributeError(f"{name} needs an env that was made with observation='index'")
        return self._form.index

    def _dynamics(self, name: str) -> Dynamics:
        self._numbered(name)
        if self._written is None or self._written.table is not self.table:
            self._written = Dynamics(self.table)
        return self._written

    def _apply(self, function: Callable[..., Any], *args: Any) -> Any:
        """How grading reaches an env that lives in a vector env's worker."""
        return function(self, *args)

    def _observe(self, dealer: Dealer) -> tuple[Any, Info]:
        if self.render_mode == "human":
            self.render()
        row, moves, throw = dealer.view(AGENT)
        return self._form.one(row), {
            "action_mask": action_mask(moves, self._moves).copy(),
            "dice": throw.faces,
        }


def _env_class(variant: Variant) -> type[TableEnv]:
    """The env whose arguments are the variant's settings, the house rules and those of any env."""
    ordered = [*((each.name, each.default) for each in variant.settings), ("render_mode", None)]
    signature = Signature(
        [Parameter(name, Parameter.POSITIONAL_OR_KEYWORD, default=usual) for name, usual in ordered]
        + [
            Parameter(each.name, Parameter.KEYWORD_ONLY, default=each.default)
            for each in variant.house_rules
        ]
        + [Parameter("observation", Parameter.KEYWORD_ONLY, default="fields")]
    )

    def __init__(self: TableEnv, *args: Any, **kwargs: Any) -> None:
        settings = signature.bind(*args, **kwargs).arguments
        render_mode, form = settings.pop("render_mode", None), settings.pop("observation", "fields")
        TableEnv.__init__(self, seat_opponents(variant, settings, form), render_mode, form)

    members = {"__init__": __init__, "__signature__": signature, "__doc__": variant.__doc__}
    return type(variant.env_class, (TableEnv,), {**members, "__module__": __name__})


ENV_CLASSES = {name: _env_class(variant) for name, variant in VARIANTS.items()}
globals().update({each.__name__: each for each in ENV_CLASSES.values()})  # the entry points
