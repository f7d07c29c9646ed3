"""Finding the table behind an environment, through wrappers that leave the game as it is."""

from typing import Any, Protocol

from gymnasium import Env, Wrapper
from gymnasium.vector import VectorEnv, VectorWrapper

from scc_env.checks import InputError
from scc_env.table import Table

# By package and class name, so that nothing need be imported. A subclass may do anything, and so
# does not count.
HARMLESS_WRAPPERS = {
    "gymnasium": (
        "OrderEnforcing",
        "PassiveEnvChecker",
        "RecordEpisodeStatistics",
        "RecordVideo",
        "RenderCollection",
        "HumanRendering",
    ),
    "stable_baselines3": ("Monitor", "VecMonitor", "VecCheckNan", "VecVideoRecorder"),
}


class VecEnv(Protocol):
    """As Stable-Baselines3 has them."""

    def get_attr(self, attr_name: str) -> list[Any]: ...


AnyEnv = Env[Any, Any] | VectorEnv[Any, Any, Any] | VecEnv | Table
"""One of our envs, single or vector, in Gymnasium's wrappers or in Stable-Baselines3's."""


def table_of(env: Any) -> Table:
    if isinstance(env, Table):
        return env
    kind = type(env)
    if isinstance(env, Wrapper | VectorWrapper) or hasattr(env, "venv"):
        if kind.__name__ not in HARMLESS_WRAPPERS.get(kind.__module__.partition(".")[0], ()):
            raise InputError(
                f"the wrapper {kind.__name__} may change the game, so exact values would not hold "
                "for it: pass the env without it, such as env.unwrapped"
            )
        return table_of(env.venv if hasattr(env, "venv") else env.env)
    if isinstance(getattr(env, "table", None), Table):
        return table_of(env.table)
    if getattr(env, "envs", None):
        first, *others = (table_of(each) for each in env.envs)
        if not all(map(first.same_as, others)):
            raise InputError(f"the envs in this {kind.__name__} differ: pass one of them")
        return first
    raise InputError(
        f"expected a Ship, Captain, and Crew env, as gymnasium.make returns it, not {env!r}"
    )
