"""Ship, Captain, and Crew as Gymnasium environments. Importing this registers their ids."""

from importlib.metadata import PackageNotFoundError, version

import gymnasium

from scc_env import bots
from scc_env.exact import NoExactModel
from scc_env.exact.flat import Tabular, tabular
from scc_env.observation import Action, MatchObservation, Observation, decode
from scc_env.policy import PolicyError
from scc_env.table import ENV_IDS

__all__ = [
    "Action",
    "MatchObservation",
    "NoExactModel",
    "Observation",
    "PolicyError",
    "Tabular",
    "bots",
    "decode",
    "tabular",
]

try:
    __version__ = version("scc-env")
except PackageNotFoundError:  # a clone that was never installed
    __version__ = "unknown"


def _register() -> None:
    # No max_episode_steps: every episode ends by itself, and make_vec would pass it on.
    classes = {"pot": "ShipCaptainCrewEnv", "solo": "SoloEnv", "match": "MatchEnv"}
    for game, env_id in ENV_IDS.items():
        gymnasium.register(
            env_id,
            entry_point=f"scc_env.envs:{classes[game]}",
            vector_entry_point=f"scc_env.vector:make_{game}",
        )


_register()
