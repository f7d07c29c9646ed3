"""One pot as a PettingZoo AEC environment, with every seat an agent."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium.error import DependencyNotInstalled
from gymnasium.spaces import Discrete, Space
from gymnasium.utils import seeding

from scc_env.checks import InputError, WrongTable, luck_score
from scc_env.engine.dealer import Dealer, Seated
from scc_env.engine.dice import Dice, checked_script
from scc_env.engine.table_setup import plain_pot
from scc_env.engine.transition_cache import stage_of, throw_of
from scc_env.game.rules import Turn
from scc_env.observations.actions import action_mask, read_move
from scc_env.observations.encodings import Worded, encoding_named
from scc_env.observations.replies import read_reply
from scc_env.render import FPS, RENDER_MODES, Renderer
from scc_env.render.scene import make_scene
from scc_env.settings import TIES, one_each
from scc_env.variants.pot import POT

try:
    from pettingzoo import AECEnv
    from pettingzoo.utils import OrderEnforcingWrapper
except ImportError as error:
    raise DependencyNotInstalled("scc_env.multiagent needs: pip install pettingzoo") from error

__all__ = ["env", "raw_env"]


class MultiAgentEnv(AECEnv):  # type: ignore[misc]  # PettingZoo ships no types
    """`player_0` throws first. Each step is one move, as in the Gymnasium env.

    `luck` is one score for all or one each, and `house` takes `throws` and `reroll`.
    """

    metadata = {  # noqa: RUF012
        "name": "ship_captain_crew_v0",
        "is_parallelizable": False,
        "render_modes": list(RENDER_MODES),
        "render_fps": FPS,
    }

    def __init__(
        self,
        players: int = 4,
        ties: str = "ride",
        luck: float | Sequence[float] = 0.0,
        render_mode: str | None = None,
        *,
        observation: str = "fields",
        **house: Any,
    ) -> None:
        super().__init__()
        self._table = table = plain_pot("the PettingZoo env", players, ties, house)
        self._encoding = encoding_named(observation, table)
        self.metadata = dict(self.metadata)
        self.ties = table[TIES]
        self.luck = [
            luck_score("luck", x) for x in one_each("luck", luck, table.players, "players")
        ]
        self.possible_agents = agents = [f"player_{seat}" for seat in range(table.players)]
        self.observation_spaces = {agent: self._encoding.space() for agent in agents}
        self.action_spaces = {agent: Discrete(table.layout.moves) for agent in agents}
        self._renderer = Renderer(render_mode)
        self.render_mode = self._renderer.mode
        self._dice: Dice | None = None

    def observation_space(self, agent: str) -> Space[Any]:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> Any:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        """Start a pot. `options={"dice": [...]}` scripts its faces, in throwing order."""
        if "state" in (options := options or {}):
            raise InputError("the PettingZoo env cannot start from a state: use a Gymnasium env")
        script = checked_script(options.get("dice", ()))
        if seed is not None or self._dice is None:
            self._dice = Dice(seeding.np_random(seed)[0])
        self._dice.script = script
        self.agents = list(self.possible_agents)
        self.rewards = dict.fromkeys(self.agents, 0.0)
        self._cumulative_rewards = dict.fromkeys(self.agents, 0.0)
        self.terminations = dict.fromkeys(self.agents, False)
        self.truncations = dict.fromkeys(self.agents, False)
        self._of_replies: dict[str, dict[str, bool]] = {}  # the info of each player's latest reply
        stages = [stage_of(self._table.game(0, (0,) * seat)) for seat in range(len(self.agents))]
        self._dealer = Dealer(stages[0], [Seated(None, luck) for luck in self.luck], self._dice)
        # Until they have thrown, players see their own place and no dice.
        no_dice = throw_of(Turn(0), self._table.house)
        self._dealer.finished = {seat: (stage, no_dice) for seat, stage in enumerate(stages)}
        self._play_on()

    def observe(self, agent: str) -> Any:
        row = self._dealer.view(self.possible_agents.index(agent))[0]
        try:
            observation = self._encoding.one(row)
        except WrongTable:  # The index has no number for some of what a waiting player sees.
            observation = 0
        return np.int64(observation) if isinstance(observation, int) else observation

    def step(self, action: Any) -> None:
        if self.truncations[self.agent_selection]:  # a pot cannot go on without one of its players
            self.truncations = dict.fromkeys(self.agents, True)
        if self.terminations[self.agent_selection] or self.truncations[self.agent_selection]:
            self._was_dead_step(action)
            return
        if isinstance(self._encoding, Worded):
            action, unreadable = read_reply(action, self._table.layout.moves)
            self._of_replies[self.agent_selection] = {"unreadable": unreadable}
        self._dealer.act(read_move(action, self._table.layout.moves))
        self._play_on()

    def render(self) -> Any:
        return self._renderer.render(
            make_scene(POT, self.possible_agents, self._dealer, self._seat)
        )

    def close(self) -> None:
        self._renderer.close()

    def _play_on(self) -> None:
        dealer = self._dealer
        dealer.play_on()
        if dealer.stage.player is None:
            self.rewards = {a: dealer.game.contest.payoff(i) for i, a in enumerate(self.agents)}
            self.terminations = dict.fromkeys(self.agents, True)
            self._accumulate_rewards()
        else:
            self._seat = dealer.stage.player
            self.agent_selection = self.possible_agents[self._seat]
        self.infos = {
            agent: {
                "action_mask": action_mask(moves, self._table.layout.moves).copy(),
                "dice": dice.faces,
                **self._of_replies.get(agent, {}),
            }
            for seat, agent in enumerate(self.agents)
            for _, moves, dice in [dealer.view(seat)]
        }
        if self.render_mode == "human":
            self.render()


raw_env = MultiAgentEnv


def env(
    players: int = 4,
    ties: str = "ride",
    luck: float | Sequence[float] = 0.0,
    render_mode: str | None = None,
    *,
    observation: str = "fields",
    **house: Any,
) -> Any:
    """The AEC environment, wrapped to catch calls that come out of order."""
    bare = MultiAgentEnv(players, ties, luck, render_mode, observation=observation, **house)
    return OrderEnforcingWrapper(bare)
