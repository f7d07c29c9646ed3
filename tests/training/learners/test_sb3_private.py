"""The private members of Stable-Baselines3 that we rely on are there, and do what they did."""

import ast
import inspect
from pathlib import Path

import pytest
import stable_baselines3 as sb3
import torch
from gymnasium.spaces import Discrete

from scc_training.learners import sb3_private

MOVED = f"has moved in Stable-Baselines3 {sb3.__version__}: mend learners/sb3_private.py"


def private_members(path):
    """Those of any object but `self`."""
    nodes = list(ast.walk(ast.parse(path.read_text())))
    used = {
        n.attr for n in nodes if isinstance(n, ast.Attribute) and ast.unparse(n.value) != "self"
    }
    used |= {n.arg for n in nodes if isinstance(n, ast.keyword) and n.arg}
    return {name for name in used if name[0] == "_" and name[1] != "_" and name != "_make"}


def dqn(**options):
    return sb3_private.model_without_env(
        sb3.DQN, "MlpPolicy", Discrete(2), Discrete(2), 4, buffer_size=8, **options
    )


def test_no_other_learner_module_uses_one():
    modules = Path(sb3_private.__file__).parent.glob("*.py")
    assert [path.name for path in modules if private_members(path)] == ["sb3_private.py"]


@pytest.mark.parametrize("name", sorted(private_members(Path(sb3_private.__file__))))
def test_each_is_still_there(name):
    stock = sb3.DQN("MlpPolicy", "CartPole-v1", buffer_size=8)
    assert hasattr(stock, name) or name in inspect.signature(sb3.DQN).parameters, f"{name} {MOVED}"


def test_schedules_read_the_progress_that_is_set():
    model = dqn(exploration_fraction=1, exploration_final_eps=0)
    model.set_logger(sb3.common.logger.Logger(None, []))
    sb3_private.set_progress(model, 0.25, 100)
    sb3_private.update_target_if_due(model)
    assert model.exploration_rate == 0.25, f"the progress of a run {MOVED}"


def test_the_target_network_is_updated_when_due():
    model, copied = dqn(target_update_interval=8), []
    model.set_logger(sb3.common.logger.Logger(None, []))
    torch.nn.init.ones_(next(model.q_net.parameters()))
    for _ in range(2):
        sb3_private.update_target_if_due(model)
        copied.append(bool((next(model.q_net_target.parameters()) == 1).all()))
    assert copied == [False, True], f"DQN's target update {MOVED}"
