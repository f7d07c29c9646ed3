"""Ship, Captain, and Crew as Gymnasium environments. Importing this registers their ids."""

from importlib.metadata import PackageNotFoundError, version

import gymnasium

from scc_env import bots
from scc_env.exact.flat import Tabular, tabular
from scc_env.exact.model import NoExactModel
from scc_env.game.rules import Move
from scc_env.observation import Action, Observation
from scc_env.policy import Policy, PolicyError
from scc_env.spaces import decode, encode
from scc_env.variants import VARIANTS
from scc_env.variants.match import MatchObservation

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
]

try:
    __version__ = version("scc-env")
except PackageNotFoundError:  # a clone that was never installed
    __version__ = "unknown"


for _variant in VARIANTS.values():
    # No max_episode_steps: every episode ends by itself, and make_vec would pass it on.
    gymnasium.register(
        _variant.env_id,
        entry_point=f"scc_env.envs:{_variant.env_class}",
        vector_entry_point=f"scc_env.vector:make_{_variant.name}",
    )
