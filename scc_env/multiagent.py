"""One pot as a PettingZoo AEC environment, with every seat an agent."""

from typing import Any

import numpy as np
from gymnasium.error import DependencyNotInstalled, ResetNeeded
from gymnasium.spaces import Discrete, MultiDiscrete
from gymnasium.utils import seeding

from scc_env.arrays import Ints
from scc_env.checks import luck_score, one_of, whole_number
from scc_env.dice import Dice, checked_script
from scc_env.game import rules
from scc_env.game.rules import Faces, Pot, Round, Turn
from scc_env.observation import (
    MAX_PLAYERS,
    Action,
    action_mask,
    is_keep,
    observation_space,
    situation_of,
)
from scc_env.render import FPS, RENDER_MODES, Renderer
from scc_env.render.scene import make_scene
from scc_env.table import Lucks, one_each

try:
    from pettingzoo import AECEnv
    from pettingzoo.utils import OrderEnforcingWrapper
except ImportError as error:
    raise DependencyNotInstalled("scc_env.multiagent needs: pip install pettingzoo") from error

__all__ = ["env", "raw_env"]


class MultiAgentEnv(AECEnv):  # type: ignore[misc]  # PettingZoo ships no types
    """`player_0` throws first. Each step is one keep or one throw, as in the Gymnasium env."""

    def __init__(
        self,
        players: int = 4,
        ties: str = "ride",
        luck: Lucks = 0.0,
        render_mode: str | None = None,
    ) -> None:
        super().__init__()
        players = whole_number("players", players, 2, MAX_PLAYERS)
        self.metadata = {
            "name": "ship_captain_crew_v0",
            "is_parallelizable": False,
            "render_modes": list(RENDER_MODES),
            "render_fps": FPS,
        }
        self.ties = one_of("ties", ties, rules.TIE_RULES)
        self.luck = [
            luck_score("luck", each) for each in one_each("luck", luck, players, "players")
        ]
        self.possible_agents = [f"player_{seat}" for seat in range(players)]
        self.observation_spaces = {agent: observation_space() for agent in self.possible_agents}
        self.action_spaces = {agent: Discrete(len(Action)) for agent in self.possible_agents}
        self._renderer = Renderer(render_mode)
        self.render_mode = self._renderer.mode
        self._dice: Dice | None = None

    def observation_space(self, agent: str) -> MultiDiscrete:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> Any:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        """Start a pot. `options={"dice": [...]}` scripts its faces, in throwing order."""
        script = checked_script((options or {}).get("dice", ()))
        if seed is not None or self._dice is None:
            self._dice = Dice(seeding.np_random(seed)[0])
        self._dice.script = script
        self.agents = list(self.possible_agents)
        self.rewards = dict.fromkeys(self.agents, 0.0)
        self._cumulative_rewards = dict.fromkeys(self.agents, 0.0)
        self.terminations = dict.fromkeys(self.agents, False)
        self.truncations = dict.fromkeys(self.agents, False)
        self.pot = Pot(tuple(range(len(self.agents))), self.ties)
        self.round = Round(self.pot.order)
        self.finished_rounds: list[Round] = []
        # Each player's latest turn, and the situation in which it was played.
        self._turns = [Turn(rolls_left=0) for _ in self.agents]
        order = self.pot.order
        self._situations = [situation_of(self.pot, Round(order, (0,) * seat)) for seat in order]
        self._faces: list[Faces] = [() for _ in self.agents]
        self._start_turn()
        self._publish()

    def observe(self, agent: str) -> Ints:
        seat = self.possible_agents.index(agent)
        return np.array(self._turns[seat] + self._situations[seat], dtype=np.int64)

    def step(self, action: Any) -> None:
        if self.terminations[self.agent_selection]:
            self._was_dead_step(action)
            return
        turn = self._turns[self._seat]
        if is_keep(action) and turn.has_choice:
            self._turns[self._seat] = rules.keep(turn)
        else:
            self._throw(turn)
        if not self._turns[self._seat].rolls_left:
            self._end_turn()
        self._publish()

    def render(self) -> Any:
        turn, faces = self._turns[self._seat], self._faces[self._seat]
        state = (self.pot, self.round, self.finished_rounds)
        return self._renderer.render(
            make_scene(self.possible_agents, *state, self._seat, turn, faces)
        )

    def close(self) -> None:
        self._renderer.close()

    def _throw(self, turn: Turn) -> None:
        if self._dice is None:
            raise ResetNeeded("the game has not started: call reset() first")
        faces = self._dice.throw(turn.dice_in_hand, self.luck[self._seat])
        self._turns[self._seat] = rules.throw(turn, faces)
        self._faces[self._seat] = rules.showing(turn.captured, faces)

    def _start_turn(self) -> None:
        self._seat: int = self.round.thrower
        self.agent_selection = self.possible_agents[self._seat]
        self._situations[self._seat] = situation_of(self.pot, self.round)
        self._throw(Turn())

    def _end_turn(self) -> None:
        self.round = self.round.after_turn(self._turns[self._seat].cargo)
        if self.round.over:
            self.finished_rounds.append(self.round)
            self.pot = self.pot.after_round(self.round.scores)
            if self.pot.winners:
                for seat, agent in enumerate(self.agents):
                    self.rewards[agent] = rules.share(self.pot.winners, seat)
                    self.terminations[agent] = True
                self._accumulate_rewards()
                return
            self.round = Round(self.pot.order)
        self._start_turn()

    def _publish(self) -> None:
        self.infos = {
            agent: {"action_mask": action_mask(turn.has_choice), "dice": faces}
            for agent, turn, faces in zip(self.agents, self._turns, self._faces, strict=True)
        }
        if self.render_mode == "human":
            self.render()


raw_env = MultiAgentEnv


def env(
    players: int = 4, ties: str = "ride", luck: Lucks = 0.0, render_mode: str | None = None
) -> Any:
    """The AEC environment, wrapped to catch calls that come out of order."""
    return OrderEnforcingWrapper(MultiAgentEnv(players, ties, luck, render_mode))
