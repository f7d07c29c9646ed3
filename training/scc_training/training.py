"""The function `train`, which the command `scc-train` calls."""

import os
import signal
import warnings
from collections.abc import Callable, Mapping
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from scc_agents.io.parsing import int_if_whole
from scc_agents.io.progress import progress_of
from scc_agents.io.terminal import one_line
from scc_agents.loading.loading import load_table
from scc_env.checks import InputError
from scc_env.table import Table
from scc_training.report.entrants import is_built_in
from scc_training.report.headline import show
from scc_training.report.writing import write_report
from scc_training.runs.folders import claim
from scc_training.runs.launch import launch
from scc_training.runs.plans import Plan, plan_for, warnings_for
from scc_training.runs.record import Point
from scc_training.runs.request import Request, as_data
from scc_training.runs.result import TrainedRun
from scc_training.runs.run_files import REPORT_FILES
from scc_training.runs.stopping import listening
from scc_training.runs.trainer import TrainingJob

Folder = str | os.PathLike[str]


def train(
    algo: str | None = None,
    env: str | None = None,
    *,
    env_kwargs: Mapping[str, Any] | None = None,
    n_timesteps: float | None = None,
    hyperparams: Mapping[str, Any] | None = None,
    self_play: bool = False,
    seed: int | None = None,
    seeds: int | None = None,
    resume: Folder | None = None,
    out: Folder | None = None,
    log_folder: Folder | None = None,
    tensorboard_log: Folder | None = None,
    device: str | None = None,
    report: bool = True,
    verbose: bool = True,
    command: str | None = None,
    eval_freq: float | None = None,
    callback: Callable[[Point], object] | None = None,
) -> TrainedRun:
    """Train a learner, save the run in a folder, and write its report there.

    >>> run = train("ppo", env_kwargs={"players": 3}, out="run", n_timesteps=100_000)
    >>> run.policy, run.evaluation.regret, run.folder

    Bad arguments raise `ValueError` before anything is written. Ctrl-C saves the run, says how to
    resume it and raises `KeyboardInterrupt`; SIGTERM does the same and raises `SystemExit`.

    :param algo: `"ppo"` (the default), `"a2c"`, `"dqn"` or `"q"`
    :param env: an env id, or its short name such as `"match"`; by default the pot
    :param env_kwargs: the env's arguments. An opponent is a policy, or any text that `load`
        takes. `players` may be a range, such as `"2-10"`.
    :param n_timesteps: rounded up to whole rollouts; with `resume`, the number of further steps
    :param hyperparams: changes to the learner's tuned settings, such as `{"ent_coef": 0.01}`
    :param self_play: train against the learner's own snapshots
    :param seed: 0 by default
    :param seeds: train this many seeds from `seed` up, side by side
    :param resume: a run folder to go on from, in a new folder and with its own settings
    :param out: the run folder; by default a new one under `log_folder`, which is `logs`
    :param tensorboard_log: a folder to log each evaluation and each update's diagnostics to
    :param device: for torch; `"cpu"` by default
    :param report: whether to write the report. `train(resume=folder)` writes one that is missing.
    :param verbose: whether to show progress and the report's summary
    :param command: a command line to record in place of this call. Messages then name flags.
    :param eval_freq: evaluate after the first update at or past each multiple of this many steps
    :param callback: is given each evaluation once training has begun, with its `steps`, `value`
        and `regret`. If it returns `False` or raises, the run stops, saved and ready to resume.
    """
    request = Request(
        algo=algo,
        env=env,
        env_kwargs=_named("env_kwargs", env_kwargs),
        n_timesteps=as_data(n_timesteps),
        hyperparams=as_data(_named("hyperparams", hyperparams)),
        self_play=self_play,
        seed=seed,
        seeds=seeds,
        resume=_path("resume", resume),
        out=_path("out", out),
        log_folder=_path("log_folder", log_folder),
        tensorboard_log=_path("tensorboard_log", tensorboard_log),
        device=None if device is None else str(device),
        command=command,
        eval_freq=int_if_whole(as_data(eval_freq)),
        callback=callback,
    )
    plan = plan_for(request)
    if plan.done and all((plan.done / name).exists() for name in REPORT_FILES):
        more = request.name("n_timesteps")
        raise InputError(f"{plan.done} has finished: give {more} to train it for more steps")
    for warning in warnings_for(request, plan):
        warnings.warn(warning, stacklevel=2)
    return _carry_out(request, plan, report, verbose)


def _carry_out(request: Request, plan: Plan, report: bool, verbose: bool) -> TrainedRun:
    """Train and write the report. If either is cut short, say how to resume."""
    table = _report_table(plan)
    with listening() as stop:
        folder, jobs = (plan.done, []) if plan.done else claim(request, plan)
        again = one_line(request.resuming(folder))
        advice = f"To go on: {again}"
        try:
            if jobs:
                _train(jobs, folder, stop.asked, request.callback, verbose)
            stop.patient = False  # there is nothing left to save
            if stop.asked():
                raise KeyboardInterrupt
            advice = f"Training has finished. To write its report: {again}"
            if report:
                _report(request, plan, table, folder, verbose)
        except KeyboardInterrupt:
            print(f"Stopped{' at the last checkpoint' if stop.patient else ' and saved'}. {advice}")
            if stop.signal in (0, signal.SIGINT):
                raise KeyboardInterrupt from None
            raise SystemExit(128 + stop.signal) from None
        except OSError as error:
            raise OSError(f"{error}. What was saved is intact. {advice}") from error
    return TrainedRun(folder, table)


def _train(
    jobs: list[TrainingJob],
    folder: Path,
    interrupted: Callable[[], bool],
    callback: Callable[[Point], object] | None,
    verbose: bool,
) -> None:
    """Run the jobs with a progress display, and pass each evaluation to `callback`."""
    run, units = jobs[0].run, jobs[0].tables[0].variant.units
    start, stopped = run.timesteps, False
    if verbose:
        print(f"Training {run.algo} on {run.env}, saving to {one_line(folder)}", flush=True)

    def on_evaluation(job: TrainingJob, point: Point) -> None:
        nonlocal stopped
        show_progress(job.label, point.steps, point.describe(units))
        if callback and point.steps > start and not (stopped or interrupted()):
            answer = callback(point)
            stopped = answer is not None and not answer

    totals = {job.label: job.run.hyperparams["n_timesteps"] for job in jobs}
    with progress_of(totals) if verbose else nullcontext(lambda *_: None) as show_progress:
        launch(jobs, lambda: stopped or interrupted(), on_evaluation)


def _report(request: Request, plan: Plan, table: Table, folder: Path, verbose: bool) -> None:
    source = f"{os.curdir}{os.sep}{folder}" if is_built_in(str(folder)) else str(folder)
    report = write_report(source, table, folder, seed=plan.runs[0].seed, command=request.typed())
    if verbose:
        show(report, folder)


def _report_table(plan: Plan) -> Table:
    """The report's table: the size nearest to four, and against `nash` after self-play."""
    table = min(plan.tables, key=lambda each: abs(each.players - 4))
    if plan.runs[0].self_play:
        return load_table(table.variant, {**table.settings(), "opponents": "nash"})
    return table


def _named(name: str, given: object) -> dict[str, Any]:
    if given is not None and not isinstance(given, Mapping):
        raise InputError(f"{name} must be a dict of names and values, not {given!r}")
    return dict(given or {})


def _path(name: str, given: object) -> Path | None:
    if given is None:
        return None
    if not isinstance(given, str | os.PathLike):
        raise InputError(f"{name} must be a folder's path, not {given!r}")
    return Path(os.path.expanduser(given))  # noqa: PTH111 (Path.expanduser raises on "~nobody")
