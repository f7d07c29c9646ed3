"""Laying out the folder of a plan: all of it, or none."""

from contextlib import ExitStack, suppress
from pathlib import Path

from scc_agents.io.output import numbered_folder, writable_folder, write_atomically
from scc_agents.loading.loading import MODEL, RUN_RECORD
from scc_training.runs import run_files
from scc_training.runs.plans import Plan
from scc_training.runs.record import BEST_MODEL, group_record
from scc_training.runs.request import Request
from scc_training.runs.trainer import TrainingJob


def claim(request: Request, plan: Plan) -> tuple[Path, list[TrainingJob]]:
    """Write every seed's record and the models that it resumes, so that each can be resumed."""
    first = plan.runs[0]
    names = [f"seed_{run.seed}" for run in plan.runs] if len(plan.runs) > 1 else [""]
    if request.tensorboard_log:
        writable_folder(request.tensorboard_log)
    logs = request.log_folder or Path("logs")
    folder = request.out or numbered_folder(logs / first.algo, first.env)
    with ExitStack() as undo:
        if len(names) > 1:
            _claim(folder, group_record(names), undo)
        for name, run in zip(names, plan.runs, strict=True):
            _claim(folder / name, run.record(), undo)
            if run.resumed_from:
                _copy_models(Path(run.resumed_from), folder / name, undo)
        board = request.tensorboard_log
        board = board and numbered_folder(board / first.env, first.algo.upper())
        undo.pop_all()
    pairs = zip(names, plan.runs, strict=True)
    return folder, [
        TrainingJob(run, plan.tables, folder / n, board and board / n, request.eval_freq)
        for n, run in pairs
    ]


def _claim(folder: Path, record: object, undo: ExitStack) -> None:
    run_files.claim_for_run(folder, record)
    undo.callback(_remove, folder / RUN_RECORD)


def _copy_models(source: Path, folder: Path, undo: ExitStack) -> None:
    for name in (MODEL, BEST_MODEL):
        if (source / name).exists():
            write_atomically(folder / name, (source / name).read_bytes())
            undo.callback(_remove, folder / name)


def _remove(path: Path) -> None:
    with suppress(OSError):
        path.unlink()
