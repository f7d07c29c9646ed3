"""The Gymnasium environments: thin adapters over `Episode`."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium.error import ResetNeeded
from gymnasium.spaces import Discrete, MultiDiscrete

from scc_env.arrays import Ints
from scc_env.dice import Dice, checked_script
from scc_env.episode import Episode
from scc_env.observation import Action, action_mask, encode, is_keep, observation_space
from scc_env.render import FPS, RENDER_MODES, Renderer
from scc_env.render.scene import episode_scene
from scc_env.table import Lucks, Opponents, Table, match_table, pot_table, solo_table

Info = dict[str, Any]


class TableEnv(gymnasium.Env[Ints, Any]):
    """One agent at any table."""

    metadata = {"render_modes": list(RENDER_MODES), "render_fps": FPS}  # noqa: RUF012
    observation_space: MultiDiscrete

    def __init__(self, table: Table, render_mode: str | None = None) -> None:
        self.table = table
        self.metadata = dict(self.metadata)  # SyncVectorEnv writes its autoreset mode here
        self.observation_space = observation_space(table.players, table.rounds)
        self.action_space = Discrete(len(Action))
        self._renderer = Renderer(render_mode)
        self.render_mode = self._renderer.mode
        self._dice: Dice | None = None
        self._episode: Episode | None = None

    @property
    def episode(self) -> Episode:
        if self._episode is None:
            raise ResetNeeded("the game has not started: call reset() first")
        return self._episode

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Ints, Info]:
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
        episode = self._episode = Episode(self.table, dice)
        return self._observe(episode)

    def step(self, action: Any) -> tuple[Ints, float, bool, bool, Info]:
        episode = self.episode
        if episode.over:
            raise ResetNeeded("the game is over: call reset() to start another")
        episode.act(is_keep(action))
        observation, info = self._observe(episode)
        return observation, episode.reward, episode.over, False, info

    def action_masks(self) -> Ints:
        """1 for each action that means what it says, as MaskablePPO expects."""
        return action_mask(self.episode.turn.has_choice)

    def render(self) -> Any:
        return self._renderer.render(episode_scene(self.episode))

    def close(self) -> None:
        self._renderer.close()

    def _observe(self, episode: Episode) -> tuple[Ints, Info]:
        if self.render_mode == "human":
            self.render()
        observation: Ints = np.array(episode.turn + episode.situation, np.int64)
        if self.table.rounds:
            observation = encode(observation, self.observation_space.nvec)
        mask = action_mask(episode.turn.has_choice)
        return observation, {"action_mask": mask, "dice": episode.faces}


class ShipCaptainCrewEnv(TableEnv):
    """One pot, through any ties. The reward is the agent's share of it."""

    def __init__(
        self,
        players: int | None = None,
        seat: int | None = None,
        opponents: Opponents = "bar",
        ties: str = "ride",
        luck: float = 0.0,
        opponent_luck: Lucks = 0.0,
        render_mode: str | None = None,
    ) -> None:
        table = pot_table(players, seat, opponents, ties, luck, opponent_luck)
        super().__init__(table, render_mode)


class SoloEnv(TableEnv):
    """One turn alone. The reward is the score."""

    def __init__(self, luck: float = 0.0, render_mode: str | None = None) -> None:
        super().__init__(solo_table(luck), render_mode)


class MatchEnv(TableEnv):
    """Rounds whose scores add up. The reward is 1 for the best total, shared on a tie."""

    def __init__(
        self,
        rounds: int = 5,
        players: int | None = None,
        seat: int | None = None,
        opponents: Opponents = "steady",
        luck: float = 0.0,
        opponent_luck: Lucks = 0.0,
        render_mode: str | None = None,
    ) -> None:
        table = match_table(rounds, players, seat, opponents, luck, opponent_luck)
        super().__init__(table, render_mode)
