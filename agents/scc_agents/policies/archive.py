"""Reading a saved model without running any of it.

Stable-Baselines3 stores pickles in a zip's `data`, each beside a readable account of itself. We
read only those accounts, and take the weights through `torch.load(weights_only=True)`.
"""

import io
import json
import pickle
import re
import zipfile
import zlib
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from gymnasium.spaces import MultiDiscrete

from scc_agents.policies.learned import LearnedPolicy, QTable
from scc_env.checks import InputError
from scc_env.spaces import layout_of

FORMAT = 1  # of run folders, Q tables and reports
Q_TABLE = "q_table.npz"
MAX_BYTES = 2**30

_POLICY_MODULES = (
    "stable_baselines3.common.policies",
    "stable_baselines3.dqn.policies",
    "sb3_contrib.common.maskable.policies",
)
_FLATTEN = "stable_baselines3.common.torch_layers.FlattenExtractor"
_THERMOMETER = "scc_agents.features.ThermometerExtractor"


def require_format(document: Any, source: object) -> None:
    found = document.get("format") if isinstance(document, dict) else None
    if isinstance(found, int) and found > FORMAT:
        raise InputError(
            f"{source} has format {found}, and this version reads up to format {FORMAT}: "
            "upgrade scc-env"
        )
    if found != FORMAT:
        raise InputError(f'{source} was not written by scc-env: it lacks "format": {FORMAT}')


def read_members(path: Path) -> dict[str, bytes]:
    try:
        with zipfile.ZipFile(path) as archive:
            # The weights are zips too, so a file that was cut short can pass for one of them.
            if min((member.header_offset for member in archive.infolist()), default=0):
                raise zipfile.BadZipFile
            if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
                raise InputError("it unpacks to more than 1 GiB, the limit for a model")
            return {name: archive.read(name) for name in archive.namelist()}
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        with path.open("rb") as file:
            began_well = file.read(2) == b"PK"
        cause = "the zip is truncated or damaged" if began_well else "it is not a zip file"
        raise InputError(cause if path.stat().st_size else "the file is empty") from error


def read_model(path: Path) -> LearnedPolicy:
    try:
        members = read_members(path)
        if "data" not in members or not members.keys() & {"policy.pth", Q_TABLE}:
            raise InputError("the zip is not a Stable-Baselines3 or scc-train model")
        data = json.loads(members["data"])
        return (
            _q_table(path, data, members) if Q_TABLE in members else _network(path, data, members)
        )
    except (ValueError, OSError) as error:
        raise InputError(f"cannot load {path}: {error}") from error
    except (KeyError, TypeError, AttributeError, IndexError, zipfile.BadZipFile) as error:
        raise InputError(f"cannot load {path}: its contents are damaged ({error!r})") from error


def _q_table(path: Path, data: Any, members: dict[str, bytes]) -> QTable:
    require_format(data, "the Q table")
    arrays = np.load(io.BytesIO(members[Q_TABLE]), allow_pickle=False)
    return QTable(str(path), MultiDiscrete(data["nvec"]), arrays["keys"], arrays["values"])


def _network(path: Path, data: Any, members: dict[str, bytes]) -> LearnedPolicy:
    import torch

    from scc_agents.policies.network import ACTIVATIONS, network_from

    space = _space(data)
    _refuse_normalised(path, data)
    module = data["policy_class"].get("__module__")
    if module not in _POLICY_MODULES:
        raise InputError(f"its policy class from {module} is unknown: use PPO, A2C or DQN's own")
    options = data.get("policy_kwargs") or {}
    extractor = _class_name(options.get("features_extractor_class", _FLATTEN))
    if extractor not in (_FLATTEN, _THERMOMETER):
        raise InputError(
            f"its features extractor {extractor} is unknown: load the model yourself, "
            "and pass it to scc_agents.evaluate"
        )
    activation = None
    if "activation_fn" in options:
        named = _class_name(options["activation_fn"])
        activation = named.removeprefix("torch.nn.modules.activation.")
        if activation not in ACTIVATIONS:
            raise InputError(f"its activation {named} is not one of {', '.join(ACTIVATIONS)}")
    try:
        weights = torch.load(io.BytesIO(members["policy.pth"]), "cpu", weights_only=True)
    except (pickle.UnpicklingError, RuntimeError, EOFError) as error:
        raise InputError("policy.pth is damaged, or holds more than weights") from error
    return network_from(weights, str(path), space, activation, extractor == _THERMOMETER)


def _class_name(text: str) -> str:
    return text.removeprefix("<class '").removesuffix("'>")


def _space(data: Any) -> MultiDiscrete:
    observations, actions = data["observation_space"], data["action_space"]
    sizes = [int(size) for size in re.findall(r"\d+", str(observations.get("nvec", "")))]
    with suppress(InputError):
        if str(actions.get("n")) == str(layout_of(tuple(sizes)).moves):
            return MultiDiscrete(sizes)
    kind = _class_name(observations[":type:"]).rpartition(".")[2]
    raise InputError(
        f"it was trained on another env: its observations are {kind}"
        f"{sizes or observations.get('_shape') or ''}, not those of Ship, Captain, and Crew"
    )


def _refuse_normalised(path: Path, data: Any) -> None:
    # SB3 records the raw observation only under VecNormalize, though DQN always does.
    recorded = data.get("_last_original_obs") is not None and "buffer_size" not in data
    folders = (path.parent, path.with_suffix(""))  # the second is where RL Zoo keeps it
    if recorded or any((folder / "vecnormalize.pkl").exists() for folder in folders):
        raise InputError("it was trained under VecNormalize, whose statistics are a pickle")
