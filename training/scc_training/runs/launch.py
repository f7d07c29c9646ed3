"""Running training jobs: one in this process, or several side by side in workers."""

import signal
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import partial

from scc_agents.io.signals import in_main_thread
from scc_env.checks import InputError
from scc_env.global_generators import global_generators_kept
from scc_training.processes.pool import CannotSend, WorkerLost, run_in_workers, send
from scc_training.runs.record import Point, Run
from scc_training.runs.stopping import listening
from scc_training.runs.trainer import Trainer, TrainingJob

OnEvaluation = Callable[[TrainingJob, Point], None]


def launch(
    jobs: list[TrainingJob], stopping: Callable[[], bool], on_evaluation: OnEvaluation
) -> None:
    """Train to the end, or until `stopping`. However it ends, no record is left as `running`."""
    try:
        # Stable-Baselines3 draws from global generators, which two threads would share.
        if len(jobs) > 1 or not in_main_thread():
            _in_workers(jobs, stopping, on_evaluation)
        else:
            with _globals_kept(with_torch=jobs[0].run.algo != "q"):
                Trainer(jobs[0]).train(stopping, partial(on_evaluation, jobs[0]))
    finally:
        for job in jobs:
            with suppress(OSError, InputError):  # the first error is the one to tell
                if (run := Run.open(job.folder)).status == "running":
                    run.status = "interrupted"
                    run.save(job.folder)


def _in_workers(
    jobs: list[TrainingJob], stopping: Callable[[], bool], on_evaluation: OnEvaluation
) -> None:
    """Train each job in a worker. The first error is raised once every job has ended."""
    errors: list[Exception] = []
    results = run_in_workers(_work, jobs, on_message=on_evaluation, stopping=stopping)
    with closing(results):
        for result in results:
            error = result.error
            if isinstance(error, WorkerLost):
                if not stopping():  # or else it left because it was asked to
                    folder = result.task.folder
                    errors.append(WorkerLost(f"the process that trained {folder} {error}"))
            elif isinstance(error, CannotSend):
                cure = "train one seed at a time, in the main thread"
                errors.append(InputError(f"an opponent {error}: {cure}"))
            elif error:
                errors.append(error)
    if errors:
        raise errors[0]


def _work(job: TrainingJob) -> None:
    with listening() as stop:
        Trainer(job).train(stop.asked, send)
    if stop.asked():
        signal.raise_signal(stop.signal)  # now that the model is saved


@contextmanager
def _globals_kept(with_torch: bool) -> Iterator[None]:
    """Restore the caller's global generators and torch's thread count, which a learner sets."""
    with ExitStack() as after:
        if with_torch:
            import torch

            after.callback(torch.set_num_threads, torch.get_num_threads())
        after.enter_context(global_generators_kept())
        yield
