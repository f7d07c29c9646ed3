"""Solving Ship, Captain, and Crew, and evaluating any policy against the solution."""

from scc_agents.checking.learned.examining import checkup
from scc_agents.checking.result import Checkup
from scc_agents.checking.transitions import TransitionCheck, check_transitions
from scc_agents.checking.updates.loss import check_loss
from scc_agents.checking.updates.recording import record
from scc_agents.checking.updates.result import LossCheck, ReturnsCheck
from scc_agents.checking.updates.returns import check_returns
from scc_agents.evaluation.distribution import Distribution, distribution
from scc_agents.evaluation.exact import Evaluation, Mistake, Seat, evaluate
from scc_agents.evaluation.fixes import Fix
from scc_agents.evaluation.monte_carlo import Estimate, simulate
from scc_agents.evaluation.state_values import Values, values
from scc_agents.language.chat import chat
from scc_agents.language.dataset import prompt_reward, prompts
from scc_agents.loading.loading import load
from scc_agents.solving.nash import Equilibrium, equilibrium, exploitability
from scc_agents.solving.solver import Solution, solve
from scc_env import NoExactModel, PolicyError
from scc_env.checks import PolicyWarning
from scc_env.policies.declared import batched, single

__all__ = [
    "Checkup",
    "Distribution",
    "Equilibrium",
    "Estimate",
    "Evaluation",
    "Fix",
    "LossCheck",
    "Mistake",
    "NoExactModel",
    "PolicyError",
    "PolicyWarning",
    "ReturnsCheck",
    "Seat",
    "Solution",
    "TransitionCheck",
    "Values",
    "batched",
    "chat",
    "check_loss",
    "check_returns",
    "check_transitions",
    "checkup",
    "distribution",
    "equilibrium",
    "evaluate",
    "exploitability",
    "load",
    "prompt_reward",
    "prompts",
    "record",
    "simulate",
    "single",
    "solve",
    "values",
]
