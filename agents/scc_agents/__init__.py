"""Solving Ship, Captain, and Crew, and grading any policy against the solution."""

from scc_agents.evaluation import Evaluation, Mistake, Seat, evaluate
from scc_agents.loading import load
from scc_agents.nash import Equilibrium, equilibrium, exploitability
from scc_agents.simulation import Estimate, simulate
from scc_agents.solver import Solution, solve
from scc_env import NoExactModel, PolicyError

__all__ = [
    "Equilibrium",
    "Estimate",
    "Evaluation",
    "Mistake",
    "NoExactModel",
    "PolicyError",
    "Seat",
    "Solution",
    "equilibrium",
    "evaluate",
    "exploitability",
    "load",
    "simulate",
    "solve",
]
