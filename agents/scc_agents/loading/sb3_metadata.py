"""What a Stable-Baselines3 zip says of its env, read without unpickling anything.

Its `data` holds pickles, each beside a readable account of itself. `pickletools` only lists a
pickle's instructions, and runs none.
"""

import base64
import pickletools
import re
from contextlib import suppress
from itertools import dropwhile
from math import prod
from pathlib import Path
from typing import Any

import numpy as np
from gymnasium.spaces import Box, Discrete, MultiDiscrete, Space

from scc_env.checks import InputError
from scc_env.game.rules import Move
from scc_env.policies.kinds import is_outside
from scc_env.variants.spaces import layout_of

STATISTICS = "vecnormalize.pkl"
_NUMBER = re.compile(r"-?(?:inf|\d+\.?\d*(?:e[-+]?\d+)?)")


def class_name(text: str) -> str:
    return text.removeprefix("<class '").removesuffix("'>")


def _kind(account: Any) -> str:
    return class_name(account[":type:"]).rpartition(".")[2]


def _numbers(text: object) -> Any:
    return np.array(_NUMBER.findall(str(text)), dtype=np.float64)


def _parts(entry: Any) -> list[Any]:
    """The arguments of the instructions in an entry's pickle."""
    return [part for _, part, _ in pickletools.genops(base64.b64decode(entry[":serialized:"]))]


def _arrays(account: Any, *names: str) -> list[Any]:
    """A space's first arrays. NumPy's print options may have cut their readable form short."""
    shape = tuple(account["_shape"])
    if not any("..." in str(account[name]) for name in names):
        return [np.resize(_numbers(account[name]), shape) for name in names]
    dtype = np.dtype(account["dtype"])
    size = prod(shape) * dtype.itemsize
    raw = [part for part in _parts(account) if isinstance(part, bytes | bytearray)]
    whole = [
        np.frombuffer(part, dtype).astype(float).reshape(shape) for part in raw if len(part) == size
    ]
    return whole[:: 2 if dtype.itemsize == 1 else 1][: len(names)]  # bools lie between bounds


def moves_in(data: Any) -> int:
    actions = data["action_space"]
    count = int(actions["n"]) if _kind(actions) == "Discrete" else 0
    if not 2 <= count <= len(Move) or int(actions.get("start", 0)):
        raise InputError(
            f"it was trained on another env: its actions are {_kind(actions)}"
            f"({actions.get('n', '')}), and ours are Discrete(2) to Discrete({len(Move)})"
        )
    return count


def space_in(data: Any) -> Space[Any]:
    account = data["observation_space"]
    kind = _kind(account)
    if kind == "Discrete":
        return Discrete(int(account["n"]), start=int(account.get("start", 0)))
    if kind == "MultiDiscrete":
        return MultiDiscrete(_arrays(account, "nvec")[0].astype(np.int64))
    if kind == "Box" and len(account["_shape"]) < 3:  # or else it is an image
        low, high = _arrays(account, "low", "high")
        return Box(low, high, dtype=np.float64)
    raise InputError(
        f"its observations are {kind}{account.get('_shape') or ''}, which no env of ours gives: "
        "if it was trained under wrappers, load it yourself, and pass it to scc_agents.evaluate"
    )


def require_ours(space: Space[Any], moves: int) -> None:
    """Refuse observations that no bare env of ours can show, as fields or in any other encoding."""
    with suppress(InputError):
        if (
            isinstance(space, MultiDiscrete)
            and layout_of(tuple(space.nvec.tolist())).moves == moves
        ):
            return
    if isinstance(space, Box) and (space.low == 0).all() and (space.high == 1).all():
        return
    if not isinstance(space, Discrete):
        raise InputError(
            f"it was trained on another env: its observations are {space}, not those of Ship, "
            "Captain, and Crew. If that env was ours in wrappers, call load(path, env) with it"
        )


def is_normalised(path: Path, data: Any, space: Space[Any]) -> bool | None:
    """Whether VecNormalize scaled its observations, as it can a Box's. None if it may have."""
    if not isinstance(space, Box):
        return False
    last, had_normaliser = _last_observations(data, space), bool(data.get("_last_original_obs"))
    # Users name the statistics as they like. The second folder is where RL Zoo keeps them.
    pattern = "*.p*k*l*" if had_normaliser and last is None else STATISTICS
    files = (
        file for folder in (path.parent, path.with_suffix("")) for file in folder.glob(pattern)
    )
    flags = {_scales_observations(file) for file in files if file.is_file()} - {None}
    if True in flags or is_outside(last, space):
        return True
    return None if had_normaliser and last is None and not flags else False


def _scales_observations(file: Path) -> bool | None:
    """None for a pickle of anything but a VecNormalize."""
    with suppress(ValueError), file.open("rb") as stream:
        steps = dropwhile(lambda step: step[1] != "norm_obs", pickletools.genops(stream))
        flags = (step[0].name for step in steps if step[0].name in ("NEWTRUE", "NEWFALSE"))
        if flag := next(flags, None):
            return flag == "NEWTRUE"
    if file.name == STATISTICS:
        raise InputError(
            f"the {STATISTICS} beside it is damaged, so its observations may be scaled"
        )
    return None


def _last_observations(data: Any, space: Box) -> Any:
    """The last that it saw in training, if they were floats."""
    with suppress(ValueError, LookupError, TypeError):
        parts = _parts(data["_last_obs"])
        content = max((part for part in parts if isinstance(part, bytes | bytearray)), key=len)
        [dtype] = [part for part in parts if part in ("f4", "f8")]
        return np.frombuffer(content, f"<{dtype}").reshape(-1, *space.shape)
    return None
