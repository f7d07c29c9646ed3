"""Checking for torch and Stable-Baselines3, which are not installed on every platform."""

from importlib.util import find_spec

from scc_env.checks import InputError


def require_torch(subject: str, is_learner: bool = False) -> None:
    """Raise an `InputError` that names the packages that `subject` lacks. Nothing is imported.

    A learner needs Stable-Baselines3 as well as torch.
    """
    needed = ["torch", "stable_baselines3"] if is_learner else ["torch"]
    if missing := " and ".join(name for name in needed if not find_spec(name)):
        cure = "pip install stable-baselines3. Intel Macs and Windows for Arm have no torch 2.10"
        instead = ", so use the learner q there" if is_learner else ""
        raise InputError(f"needs {missing}, which this Python lacks", subject, cure + instead)
