"""Checking for torch and Stable-Baselines3, which are not installed on every platform."""

from importlib.util import find_spec

from scc_env.checks import InputError


def require_torch(subject: str, instead: str = "", with_sb3: bool = False) -> None:
    """Raise an `InputError` that names the packages that `subject` lacks. Nothing is imported.

    `instead` is advice on what works without them.
    """
    needed = ["torch", "stable_baselines3"] if with_sb3 else ["torch"]
    if missing := " and ".join(name for name in needed if not find_spec(name)):
        cause = f"needs {missing}, which this Python lacks"
        cure = "pip install stable-baselines3, except on Intel Macs and Windows for Arm"
        raise InputError(cause, subject, f"{cure}, which have no torch 2.10. {instead}".strip())
