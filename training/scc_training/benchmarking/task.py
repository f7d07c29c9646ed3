"""The `Task` that an algorithm is given, its step meter, and running one algorithm on a task."""

import os
import time
import warnings
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import count
from traceback import walk_stack
from typing import Any, NamedTuple, NoReturn, Self

import numpy as np
from gymnasium import Env
from gymnasium.vector import AutoresetMode, VectorEnv

from scc_agents import evaluate
from scc_env.checks import InputError, PolicyWarning, whole_number
from scc_env.global_generators import global_generators_kept, seed_global_generators
from scc_env.policies.adapting import Agent
from scc_env.policies.showing import View
from scc_env.policies.unwrapping import AnyEnv, view_of
from scc_env.table import Table
from scc_env.vector import Seeds, derive_seeds, vector_env
from scc_training.benchmarking.scramble import Scramble
from scc_training.benchmarking.task_envs import TaskEnv, TaskVectorEnv

_ONE_PROCESS = (
    "a task's envs cannot go to another process, where their steps would not be counted: "
    "use task.make_vec or task.make_sb3"
)


@dataclass(frozen=True)
class Budget:
    steps: int
    checkpoints: int

    @property
    def grid(self) -> list[int]:
        return [self.steps * k // self.checkpoints for k in range(1, self.checkpoints + 1)]


class Checkpoint(NamedTuple):
    """An evaluation during a run. Value and regret are None until the algorithm calls `watch`."""

    steps: int
    value: float | None
    regret: float | None
    seconds: float  # on the clock since the run began, less the evaluations


class RunOver(BaseException):
    """Ends an algorithm from inside `step`. It is no `Exception`, so that no loop catches it."""


class StepMeter:
    """Counts a run's steps, and evaluates its agent as each checkpoint is about to be passed."""

    def __init__(
        self, budget: Budget, seed: int, scramble: Scramble | None, on_step: Callable[[], None]
    ) -> None:
        self.used = 0
        self.played_illegal = False  # If it never does, its agent is read under the action mask.
        self.curve: list[Checkpoint] = []
        self.failure: Exception | None = None  # of an evaluation
        self.notes: list[str] = []  # the last evaluation's warnings
        self.agent: Agent | str | None = None
        self.view: View | None = None  # through which the agent was last evaluated
        self._seed, self._scramble, self._on_step = seed, scramble, on_step
        self._due = budget.grid[::-1]
        self._streams = count()
        self._given_env: AnyEnv | None = None
        self._stepped: tuple[Any, Any] | None = None  # a task's env, and its outermost wrapper
        self._look_again = True
        self._process = os.getpid()
        self._started = time.perf_counter()

    def __deepcopy__(self, memo: object) -> Self:
        return self  # a planner's copies of an env spend the same budget

    def __reduce__(self) -> NoReturn:
        raise InputError(_ONE_PROCESS)

    def seed_for(self, given: Seeds) -> int:
        """Mix an env's seed with the run's, so that `reset(seed=0)` gives each run other dice."""
        if os.getpid() != self._process:
            raise InputError(_ONE_PROCESS)
        self._look_again = True
        own = [each for each in np.array(given, dtype=object).flat if each is not None]
        stream = (
            [1, *(whole_number("seed", x, 0) for x in own)] if own else [0, next(self._streams)]
        )
        return derive_seeds([self._seed, *stream], 1)[0]

    def watch(self, agent: Agent | str, env: AnyEnv | None) -> None:
        self.agent, self._given_env, self._look_again = agent, env, True

    def spend(self, steps: int, env: Any, actions: Any) -> None:
        is_due = not self._due or self.used + steps > self._due[-1]
        if is_due or self._look_again:
            self._stepped, self._look_again = (env, _outermost(env)), False
        if is_due:
            self.record(self.used + steps)
            if not self._due:
                raise RunOver
        self.used += steps
        self._on_step()  # not for refused steps: a loop that catches RunOver has hung

    def record(self, before: float) -> None:
        """Evaluate the agent as it is, for each checkpoint that falls before this step."""
        if not self._due:
            return
        paused = time.perf_counter()
        try:
            with global_generators_kept(), warnings.catch_warnings(record=True) as caught:
                warnings.simplefilter("always", PolicyWarning)
                value, regret = self._evaluate()
            doubts = (each for each in caught if issubclass(each.category, PolicyWarning))
            self.notes = list(dict.fromkeys(str(each.message) for each in doubts))
        except Exception as error:  # the algorithm must not be able to catch it
            self.failure, self._due = error, []
        while self._due and self._due[-1] < before:
            self.curve.append(Checkpoint(self._due.pop(), value, regret, paused - self._started))
        self._started += time.perf_counter() - paused

    def _evaluate(self) -> tuple[float | None, float | None]:
        if self.agent is None or self._stepped is None:
            return None, None
        bare, outermost = self._stepped
        given = self._given_env
        view: Any = _view_through(outermost) if given is None else view_of(given)
        self.view = view = replace(view, masked=not self.played_illegal)
        if self._scramble:
            policy = self._scramble.true_policy(self.agent, view, bare.encoding)
            result = evaluate(policy, view.table)
        else:
            result = evaluate(self.agent, view)
        return result.value, result.regret


class Task:
    """An algorithm's one argument. It makes envs, and is told which agent to evaluate.

    All its envs share one budget of `steps`. The step that would pass it ends the algorithm.
    `seed` is for the algorithm's own generators, and `gamma` is the discount that is evaluated.
    """

    gamma = 1.0

    def __init__(
        self, table: Table, seed: int, steps: int, meter: StepMeter, scramble: Scramble | None
    ) -> None:
        self.seed, self.steps = seed, steps
        self._table, self._meter, self._scramble = table, meter, scramble

    def make(self, observation: str = "fields") -> Env[Any, Any]:
        """One Gymnasium env."""
        return TaskEnv(self._table, observation, self._meter, self._scramble)

    def make_vec(
        self,
        num_envs: int = 1,
        observation: str = "fields",
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
    ) -> VectorEnv[Any, Any, Any]:
        """A Gymnasium vector env. A step that only resets a game is not counted."""
        checked = vector_env(self._table, num_envs, autoreset_mode, observation=observation)
        size, mode = checked.num_envs, checked.autoreset_mode
        return TaskVectorEnv(self._table, size, mode, observation, self._meter, self._scramble)

    def make_sb3(self, n_envs: int = 1, observation: str = "fields") -> Any:
        """A Stable-Baselines3 `VecEnv`."""
        from scc_training.learners.sb3_env import SB3VecEnv  # it imports torch

        games = self.make_vec(n_envs, observation, AutoresetMode.SAME_STEP)
        return SB3VecEnv(games, lambda: self.make(observation))

    def watch(self, agent: Agent | str, env: AnyEnv | None = None) -> None:
        """Name the agent to evaluate at each checkpoint: anything that `evaluate` takes.

        It is read as it then stands, so call this before training, and again only to replace it.
        It is shown what the stepped env gives, through its wrappers, or else what `env` gives.
        """
        self._meter.watch(agent, env)

    @property
    def watched(self) -> tuple[Any, Any]:
        """The watched agent, and the view through which it was last evaluated."""
        return self._meter.agent, self._meter.view


class Outcome(NamedTuple):
    curve: list[Checkpoint]
    used: int  # steps
    notes: list[str]  # signs that the final agent may have been misread


def run_algorithm(
    learn: Callable[[Task], object],
    table: Table,
    seed: int,
    budget: Budget,
    scramble: Scramble | None = None,
    on_step: Callable[[], None] = lambda: None,
) -> Outcome:
    """Run an algorithm until its budget is spent.

    Raises what `learn` raises, and `InputError` if it leaves nothing to evaluate.
    """
    seed_global_generators(seed)
    meter = StepMeter(budget, seed, scramble, on_step)
    with suppress(RunOver):
        learn(Task(table, seed, budget.steps, meter, scramble))
    meter.record(before=np.inf)  # if it returned early, its last agent stands for the rest
    if meter.failure:
        raise meter.failure
    if not meter.used:
        raise InputError(
            "it never steps an env of the task within the budget: "
            "make one with task.make, task.make_vec or task.make_sb3"
        )
    if meter.curve[-1].value is None:
        raise InputError(
            "it never calls task.watch(agent) within the budget: call that before training"
        )
    return Outcome(meter.curve, meter.used, meter.notes)


def run_as_plain_data(*arguments: Any) -> tuple[list[tuple[Any, ...]], int, list[str]]:
    """Call `run_algorithm`, and return plain data that a student's process can send back."""
    curve, used, notes = run_algorithm(*arguments)
    return list(map(tuple, curve)), used, notes


def _outermost(env: Any) -> Any:
    """The env whose `step` the algorithm has called. An env has no link to its wrappers."""
    for frame, _ in walk_stack(None):
        if frame.f_code.co_name in ("step", "step_wait"):
            caller = frame.f_locals.get("self")
            if isinstance(caller, Env | VectorEnv) or hasattr(type(caller), "step_wait"):
                env = caller
    return env


def _view_through(env: Any) -> View:
    try:
        return view_of(env)
    except InputError as error:
        error.advice = (
            "call task.watch(agent, env) with an env that gives the agent's observations, "
            "and has no such wrapper"
        )
        raise
