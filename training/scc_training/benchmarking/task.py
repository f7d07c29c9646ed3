"""The `Task` that an algorithm is given, its step meter, and running one algorithm on a task."""

import os
import sys
import time
import warnings
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from hashlib import sha256
from itertools import count
from traceback import walk_tb
from types import FrameType
from typing import Any, NamedTuple, NoReturn, Self

import numpy as np
from gymnasium import Env
from gymnasium.vector import AutoresetMode, VectorEnv

from scc_agents import evaluate
from scc_agents.loading.loading import policy_for
from scc_env.arrays import Floats
from scc_env.checks import InputError, PolicyWarning, whole_number
from scc_env.global_generators import global_generators_kept, seed_global_generators
from scc_env.observations.encodings import Fields
from scc_env.policies.adapting import Agent, read_as
from scc_env.policies.showing import View
from scc_env.policies.unwrapping import COMPARED_OBSERVATIONS, AnyEnv, view_of
from scc_env.policies.wrappers import alike
from scc_env.table import Table
from scc_env.vector import Seeds, derive_seeds, vector_env
from scc_training.benchmarking.scramble import Scramble
from scc_training.benchmarking.task_envs import TaskEnv, TaskVectorEnv

_ONE_PROCESS = (
    "a task's envs cannot go to another process, where their steps would not be counted: "
    "use task.make_vec or task.make_sb3"
)
_SUBPROCESS_ENVS = (
    "gymnasium.vector.async_vector_env",
    "stable_baselines3.common.vec_env.subproc_vec_env",
)
_STEPS = ("step", "step_wait")
MOST_OVERRUN = 0.05  # the share of the budget by which a vector env's last step may pass it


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
    """Counts a run's steps, and evaluates its agent as each checkpoint is about to be passed.

    An algorithm may gather the budget in whole games or vector steps, and only then fit. So it may
    finish the game or step in which the budget ends. That counts only if it then returns.
    """

    def __init__(
        self, budget: Budget, seed: int, scramble: Scramble | None, on_step: Callable[[], None]
    ) -> None:
        self.used = 0
        self.overrun = 0  # further steps, taken after the last checkpoint
        self.actions = sha256()  # of those within the budget
        self.played_illegal = False  # If it never does, its agent is read under the action mask.
        self.curve: list[Checkpoint] = []
        self.failure: Exception | None = None  # of an evaluation
        self.notes: list[str] = []  # the last evaluation's warnings
        self.probs: Floats = np.empty(0)  # the agent's, at the last evaluation
        self.read_as = ""
        self.agent: Agent | str | None = None
        self.view: View | None = None  # through which the agent was last evaluated
        self._budget, self._seed, self._scramble, self._on_step = budget, seed, scramble, on_step
        self._due = budget.grid[::-1]
        self._streams = count()
        self._given_env: AnyEnv | None = None
        self._first: Any = None  # the first env that it stepped, in its wrappers
        self._stepped: dict[object, Any] = {}  # those that it has stepped since an evaluation
        self._last: Any = None  # the bare env of its last step, until a step is refused
        self._process = os.getpid()
        self._started = time.perf_counter()

    def __deepcopy__(self, memo: object) -> Self:
        return self  # a planner's copies of an env spend the same budget

    def __reduce__(self) -> NoReturn:
        raise InputError(_ONE_PROCESS)

    def seed_for(self, given: Seeds) -> int:
        """Mix an env's seed with the run's, so that `reset(seed=0)` gives each run other dice."""
        own = [each for each in np.array(given, dtype=object).flat if each is not None]
        stream = (
            [1, *(whole_number("seed", x, 0) for x in own)] if own else [0, next(self._streams)]
        )
        return derive_seeds([self._seed, *stream], 1)[0]

    def watch(self, agent: Agent | str, env: AnyEnv | None) -> None:
        self.agent, self._given_env = agent, env

    def spend(self, steps: int, env: Any, actions: Any) -> None:
        """Count the steps that an env is about to take, or raise `RunOver`."""
        if os.getpid() != self._process:
            raise InputError(_ONE_PROCESS)
        outer = _outermost(env)
        self._first = outer if self._first is None else self._first
        self._stepped[type(env.encoding) if outer is env else id(outer)] = outer
        if steps > self._budget.steps and not self.used:
            cause = f"one step of its {steps:,} envs is over the budget of {self._budget.steps:,}"
            self.failure, self._due = InputError(f"{cause}: use fewer envs, or more steps"), []
        if self._due and self.used + steps > self._due[-1]:
            self.record(self.used + steps)
        if self._due:
            self.used += steps
            self.actions.update(np.asarray(actions).tobytes())
        elif not self.failure and self._may_overrun(steps, env):
            self.overrun += steps
        else:
            self._last = None
            raise RunOver
        self._last = env
        self._on_step()  # not for refused steps: a loop that catches RunOver has hung

    def _may_overrun(self, steps: int, env: Any) -> bool:
        if isinstance(env, TaskEnv):
            return env is self._last and env.is_under_way
        left = self._budget.steps - self.used - self.overrun
        return left > 0 and steps - left <= MOST_OVERRUN * self._budget.steps

    def record(self, before: float) -> None:
        """Evaluate the agent as it is, for each checkpoint that falls before this step."""
        paused = time.perf_counter()
        try:
            with global_generators_kept(), warnings.catch_warnings(record=True) as caught:
                warnings.simplefilter("always", PolicyWarning)
                value, regret = self._evaluate(is_last=before > self._budget.steps)
            doubts = (each for each in caught if issubclass(each.category, PolicyWarning))
            self.notes = list(dict.fromkeys(str(each.message) for each in doubts))
        except Exception as error:  # the algorithm must not be able to catch it
            self.failure, self._due = error, []
        while self._due and self._due[-1] < before:
            self.curve.append(Checkpoint(self._due.pop(), value, regret, paused - self._started))
        self._started += time.perf_counter() - paused

    def record_last(self) -> None:
        """Evaluate the agent that the algorithm has returned with. It stands for the rest."""
        if self.used and not self.failure:
            self._due = self._due or [self.curve.pop().steps]
            self.record(before=np.inf)

    def _evaluate(self, is_last: bool) -> tuple[float | None, float | None]:
        if self.agent is None:
            return None, None
        env = self._given_env
        if env is None:
            env = self._first
            _require_one_view(env, self._stepped.values())
        self._stepped.clear()
        view: Any = replace(view_of(env), masked=not self.played_illegal)
        self.view = view
        if self._scramble:
            policy = self._scramble.true_policy(self.agent, view, _bare_encoding(env))
            result = evaluate(policy, view.table)
            self.read_as = read_as(policy_for(self.agent, view)) if is_last else ""
        else:
            result = evaluate(self.agent, view)
            self.read_as = result.read_as
        self.probs = result.probs
        return result.value, result.regret


class Task:
    """An algorithm's one argument. It makes envs, and is told which agent to evaluate.

    All its envs share one budget of `steps`. A step beyond it ends the algorithm.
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
        It is shown what `env` gives, through its wrappers. Without `env`, all the envs that are
        stepped must give the same observations, and it is shown those.
        """
        self._meter.watch(agent, env)

    @property
    def watched(self) -> tuple[Any, Any]:
        """The watched agent, and the view through which it was last evaluated."""
        return self._meter.agent, self._meter.view


class Outcome(NamedTuple):
    """A finished run, as plain data."""

    curve: list[Checkpoint]
    used: int  # steps
    notes: list[str]  # what may be amiss with the final agent
    actions: str  # a hash of all that it took
    read_as: str  # how the final agent was read
    probs: bytes  # the final agent's, as float64 (states, moves), in the real game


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
    try:
        learn(Task(table, seed, budget.steps, meter, scramble))
        meter.record_last()
    except RunOver:
        pass
    except Exception as error:
        modules = (frame.f_globals.get("__name__") for frame, _ in walk_tb(error.__traceback__))
        if any(module in _SUBPROCESS_ENVS for module in modules):  # Its workers have the cause.
            raise InputError(_ONE_PROCESS) from error
        if not meter.overrun or not meter.probs.size:
            raise
        # A buffer may hold just the budget, and overflow with the step that ends the last game.
        meter.notes.append(f"it was evaluated as its budget ended, and then raised {error!r}")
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
    actions, probs = meter.actions.hexdigest()[:16], np.asarray(meter.probs, np.float64).tobytes()
    return Outcome(meter.curve, meter.used, meter.notes, actions, meter.read_as, probs)


def _outermost(env: Any) -> Any:
    """The env whose `step` the algorithm has called. An env has no link to its wrappers."""
    frame: FrameType | None = sys._getframe(3)  # the caller of the bare env's `step`
    while frame and (code := frame.f_code) is not run_algorithm.__code__:
        if code.co_name in _STEPS:
            caller = frame.f_locals.get("self")
            if isinstance(caller, Env | VectorEnv) or hasattr(type(caller), "step_wait"):
                env = caller
        frame = frame.f_back
    return env


def _require_one_view(first: Any, envs: Iterable[Any]) -> None:
    """Raise unless all these envs show some observations as the first does."""
    cure = "call task.watch(agent, env) with the env that gives the agent's observations"
    try:
        view, others = view_of(first), [view_of(env) for env in envs if env is not first]
    except InputError as error:
        error.advice = f"{cure}, and has no such wrapper"
        raise
    for other in others:
        rows = view.table.index.rows
        fields = view.table.layout.encode(rows[:: len(rows) // COMPARED_OBSERVATIONS + 1])
        if not alike(view.show(fields), other.show(fields)):
            cause = f"it steps envs whose observations differ ({view.words}; {other.words})"
            raise InputError(cause, advice=cure)


def _bare_encoding(env: Any) -> Any:
    """The encoding of the task's env that is inside these wrappers and vector envs."""
    bare = getattr(env, "unwrapped", env)
    if members := vars(bare).get("envs"):
        return _bare_encoding(members[0])
    view = view_of(bare)
    return view.maps[0] if view.maps else Fields(view.table)
