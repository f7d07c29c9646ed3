"""What the reward normalisers around an env have multiplied its rewards by."""

from typing import Any

import numpy as np

from scc_env.checks import InputError


def reward_scales(env: Any) -> set[float]:
    """One scale, or two where the env cannot tell.

    `VecNormalize` keeps its statistics whether or not it normalises rewards, and `norm_reward` is
    often switched off only after training.
    """
    if env is None:
        return {1.0}
    own = vars(env)  # wrappers pass other attributes on
    if "processes" in own:  # each worker has its own wrappers
        call = env.env_method if "remotes" in own else env.call
        if not all(call("has_wrapper_attr", "return_rms")):
            return {1.0}
        pairs = zip(env.get_attr("return_rms"), env.get_attr("epsilon"), strict=True)
        return {float(np.mean([_scale(*pair) for pair in pairs]))}
    if own.get("envs"):
        return {float(np.mean([max(reward_scales(each)) for each in own["envs"]]))}
    statistics = own.get("ret_rms") or own.get("return_rms")
    scales = {1.0} if statistics is None else {_scale(statistics, own["epsilon"])}
    if not own.get("norm_reward", True):
        scales.add(1.0)
    inner = reward_scales(own.get("venv") or own.get("env"))
    return {one * other for one in scales for other in inner}


def _scale(statistics: Any, epsilon: float) -> float:
    if not 0 < statistics.var + epsilon < np.inf:
        raise InputError(
            f"the reward normaliser around this env has a variance of {statistics.var}, so the "
            "learner's rewards were not numbers either: look for what made a reward NaN or infinite"
        )
    return float(1 / np.sqrt(statistics.var + epsilon))
