"""Creating the folders of a plan. If one cannot be made, no run is left half begun."""

import os
from contextlib import ExitStack
from pathlib import Path

from scc_agents.io.output import (
    ResultsFolder,
    numbered_folder,
    writable_folder,
    write_atomically,
    writing_to,
)
from scc_agents.loading.archive import FORMAT
from scc_agents.loading.loading import MODEL, RUN_RECORD
from scc_env.checks import InputError
from scc_training.runs.plans import Plan
from scc_training.runs.record import BEST_MODEL
from scc_training.runs.request import Request
from scc_training.runs.run_files import REPORT, REPORT_FILES, as_json, refuse_run_folder
from scc_training.runs.trainer import TrainingJob


def claim(request: Request, plan: Plan) -> tuple[Path, list[TrainingJob]]:
    """Write each seed's record, and copy any models that it resumes. Returns the outer folder."""
    first = plan.runs[0]
    runs = {f"seed_{run.seed}" if len(plan.runs) > 1 else "": run for run in plan.runs}
    board = request.tensorboard_log and writable_folder(request.tensorboard_log)
    logs = request.log_folder or Path("logs")
    folder = request.out or numbered_folder(logs / first.algo, first.env)
    with ExitStack() as undo:
        if len(runs) > 1:
            claim_folder(folder, {"format": FORMAT, "runs": list(runs)}, undo)
        for name, run in runs.items():
            claim_folder(folder / name, run.record(), undo)
            for model in (MODEL, BEST_MODEL):
                if run.resumed_from and (old := Path(run.resumed_from, model)).exists():
                    write_atomically(folder / name / model, old.read_bytes())
                    undo.callback((folder / name / model).unlink)
        board = board and numbered_folder(board / first.env, first.algo.upper())
        undo.pop_all()
    return folder, [
        TrainingJob(run, plan.tables, folder / name, board and board / name, request.eval_freq)
        for name, run in runs.items()
    ]


def claim_folder(folder: Path, record: object, undo: ExitStack) -> None:
    """Write a folder's first run.json. If two processes try at once, one of them is refused."""
    refuse_run_folder(folder)
    for name in (BEST_MODEL, *REPORT_FILES):
        if os.path.lexists(folder / name):
            raise InputError(f"{folder} already holds {name}: move it, or name another folder")
    ResultsFolder(folder, REPORT).check(REPORT_FILES)
    with writing_to(folder):
        try:
            (folder / RUN_RECORD).touch(exist_ok=False)
        except FileExistsError:
            refuse_run_folder(folder)
            raise
    undo.callback((folder / RUN_RECORD).unlink)
    write_atomically(folder / RUN_RECORD, as_json(record))
