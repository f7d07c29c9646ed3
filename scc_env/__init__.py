"""Ship, Captain, and Crew as Gymnasium environments. Importing this registers their ids."""

from importlib.metadata import PackageNotFoundError, version

import gymnasium

from scc_env import bots, old_pickles, text  # noqa: F401 (it installs its finder)
from scc_env.checks import PolicyError
from scc_env.exact.model import NoExactModel
from scc_env.game.rules import Move
from scc_env.mdp import Tabular, tabular
from scc_env.observations.actions import Action
from scc_env.observations.layout import Observation
from scc_env.policies.protocol import Policy
from scc_env.variants import VARIANTS
from scc_env.variants.match import MatchObservation
from scc_env.variants.spaces import decode, encode

__all__ = [
    "Action",
    "MatchObservation",
    "Move",
    "NoExactModel",
    "Observation",
    "Policy",
    "PolicyError",
    "Tabular",
    "bots",
    "decode",
    "encode",
    "tabular",
    "text",
]

try:
    __version__ = version("scc-env")
except PackageNotFoundError:  # a clone that was never installed
    __version__ = "unknown"


_ENV_CLASSES = {
    "pot": "ShipCaptainCrewEnv",
    "solo": "SoloEnv",
    "match": "MatchEnv",
    "race": "RaceEnv",
    "night": "NightEnv",
    "checkup": "CheckupEnv",
}
for _name, _class in _ENV_CLASSES.items():
    # No max_episode_steps: every episode ends by itself, and make_vec would pass it on.
    gymnasium.register(
        VARIANTS[_name].env_id,
        entry_point=f"scc_env.envs:{_class}",
        vector_entry_point=f"scc_env.vector:make_{_name}",
    )
