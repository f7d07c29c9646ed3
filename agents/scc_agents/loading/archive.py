"""Reading a saved model without running any of it.

Only the JSON in a zip's `data` is read, and never its pickles. The weights go through
`torch.load(weights_only=True)`.
"""

import io
import json
import pickle
import zipfile
import zlib
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from gymnasium.spaces import MultiDiscrete
from numpy.typing import NDArray

from scc_agents.loading.learned import LearnedPolicy, QTable
from scc_agents.loading.optional import require_torch
from scc_agents.loading.sb3_metadata import (
    class_name,
    is_normalised,
    moves_in,
    require_ours,
    space_in,
)
from scc_env.checks import InputError

FORMAT = 1  # of run folders, Q tables and reports
Q_TABLE = "q_table.npz"
MAX_BYTES = 2**30
SAFE_TORCH = "2.10"  # the first release whose `weights_only` has no known way to run code

_PICKLE = (
    "it is a pickle, and opening one runs code. If it is yours, open it in a file such as "
    "my_agent.py, as `play`, and give my_agent.py:play. A Q table can be saved with numpy.save"
)
_MASKABLE = "sb3_contrib.common.maskable.policies"
_POLICY_MODULES = (
    "stable_baselines3.common.policies",
    "stable_baselines3.dqn.policies",
    "sb3_contrib.qrdqn.policies",
    _MASKABLE,
)
_FLATTEN = "stable_baselines3.common.torch_layers.FlattenExtractor"
_THERMOMETER = "scc_agents.features.ThermometerExtractor"


def require_format(document: Any, source: object) -> None:
    """Raise an `InputError` unless a JSON document is of a format that this version reads."""
    found = document.get("format") if isinstance(document, dict) else None
    if isinstance(found, int) and found > FORMAT:
        raise InputError(
            f"{source} has format {found}, and this version reads up to format {FORMAT}: "
            "upgrade scc-env"
        )
    if found != FORMAT:
        raise InputError(f'{source} was not written by scc-env: it lacks "format": {FORMAT}')


def read_members(path: Path) -> dict[str, bytes]:
    """Unpack a model's zip into memory, as the contents of its files by name."""
    try:
        with zipfile.ZipFile(path) as archive:
            # The weights are zips too, so a file that was cut short can pass for one of them.
            if min((member.header_offset for member in archive.infolist()), default=0):
                raise zipfile.BadZipFile
            if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
                raise InputError("it unpacks to more than 1 GiB, the limit for a model")
            return {short: archive.read(name) for short, name in _unnested(archive).items()}
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        with path.open("rb") as file:
            start = file.read(2)
        cause = "the zip is truncated or damaged" if start == b"PK" else "it is not a zip file"
        cause = _PICKLE if start.startswith(pickle.PROTO) else cause
        raise InputError(cause if path.stat().st_size else "the file is empty") from error


def _unnested(archive: zipfile.ZipFile) -> dict[str, str]:
    """Map each member's original name to its name in the zip.

    A model that was unpacked and zipped again has them in a folder, beside macOS's hidden files.
    """
    names = [
        name
        for name in archive.namelist()
        if not name.endswith("/") and not name.startswith("__MACOSX/")
        if not name.rpartition("/")[2].startswith(".")
    ]
    folders = {name.rpartition("/")[0] for name in names}
    return {name.rpartition("/")[2] if len(folders) == 1 else name: name for name in names}


def read_model(path: Path, only_ours: bool = True) -> LearnedPolicy:
    """Read a network or a Q table. With `only_ours`, refuse one that was trained in wrappers."""
    try:
        members = read_members(path)
        if "data.pkl" in {Path(name).name for name in members}:  # as torch.save writes
            raise InputError(_PICKLE)
        if "data" not in members or not members.keys() & {"policy.pth", Q_TABLE}:
            raise InputError("the zip is not a Stable-Baselines3 or scc-train model")
        data = json.loads(members["data"])
        if Q_TABLE in members:
            return _q_table(path, data, members)
        return _network(path, data, members, only_ours)
    except (ValueError, OSError) as error:
        raise unloadable(path, error) from error
    except (LookupError, TypeError, AttributeError, EOFError, zipfile.BadZipFile) as error:
        raise unloadable(path, f"its contents are damaged ({error!r})") from error


def read_array(path: Path) -> NDArray[Any]:
    """Read a table of actions or of Q values, as `numpy.save` writes it."""
    try:
        with path.open("rb") as file:
            holds_objects = b"'|O'" in file.readline(10_000)  # The header names its dtype.
        if holds_objects:
            raise InputError(_PICKLE)
        return np.array(np.lib.format.open_memmap(path, "r"))  # This checks its size first.
    except (ValueError, OSError, EOFError) as error:
        raise unloadable(path, error) from error


def unloadable(path: Path, cause: object) -> InputError:
    """The error for a model file that cannot be read."""
    return InputError(f"cannot be loaded: {cause}", subject=str(path))


def _q_table(path: Path, data: Any, members: dict[str, bytes]) -> QTable:
    require_format(data, "the Q table")
    if not members[Q_TABLE]:
        raise InputError(f"its {Q_TABLE} is empty")
    arrays = np.load(io.BytesIO(members[Q_TABLE]), allow_pickle=False)
    keys, values = arrays["keys"], arrays["values"]
    table = QTable(str(path), MultiDiscrete(data["nvec"]), keys, values)
    # A table with either of these faults would be evaluated without an error, but wrongly.
    if keys.ndim != 1 or keys.dtype.kind not in "iu" or (keys[1:] <= keys[:-1]).any():
        raise InputError(f"the keys in its {Q_TABLE} are not whole numbers in rising order")
    if values.shape != (len(keys), table.layout.moves) or not np.isfinite(values).all():
        raise InputError(f"its {Q_TABLE} lacks a finite value for each key and move")
    return table


def _network(path: Path, data: Any, members: dict[str, bytes], only_ours: bool) -> LearnedPolicy:
    require_torch("a network")
    import torch

    from scc_agents.loading.network import ACTIVATIONS, network_from

    if torch.__version__ < SAFE_TORCH:
        raise InputError(
            f"under torch {torch.__version__}, a crafted model file can run code "
            f"(GHSA-63cw-57p8-fm3p): install torch {SAFE_TORCH} or later"
        )
    moves, space = moves_in(data), space_in(data)
    if only_ours:
        require_ours(space, moves)
    module = data["policy_class"].get("__module__")
    if module not in _POLICY_MODULES:
        raise InputError(
            f"its policy class from {module} is unknown: load the model yourself, and pass it to "
            "scc_agents.evaluate, or to simulate if it has memory"
        )
    options = data.get("policy_kwargs") or {}
    extractor = class_name(options.get("features_extractor_class", _FLATTEN))
    if extractor not in (_FLATTEN, _THERMOMETER):
        raise InputError(
            f"its features extractor {extractor} is unknown: load the model yourself, "
            "and pass it to scc_agents.evaluate"
        )
    activation = None
    if "activation_fn" in options:
        named = class_name(options["activation_fn"])
        activation = named.removeprefix("torch.nn.modules.activation.")
        if activation not in ACTIVATIONS:
            raise InputError(f"its activation {named} is not one of {', '.join(ACTIVATIONS)}")
    try:
        weights = torch.load(io.BytesIO(members["policy.pth"]), "cpu", weights_only=True)
    except (pickle.UnpicklingError, RuntimeError, EOFError) as error:
        raise InputError("policy.pth is damaged, or holds more than weights") from error
    network = network_from(weights, str(path), space, moves, activation, extractor == _THERMOMETER)
    return replace(network, masked=module == _MASKABLE, normalised=is_normalised(path, data, space))
