"""Seeing jobs through: one in this process, or several side by side in workers."""

import random
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial

import numpy as np

from scc_env.checks import InputError
from scc_training.runs.pool import in_workers
from scc_training.runs.record import Run
from scc_training.runs.signals import in_main_thread
from scc_training.runs.trainer import Show, TrainingJob, do_job


def launch(jobs: list[TrainingJob], stopping: Callable[[], bool], show: Show) -> None:
    """Train to the end, or until `stopping`. However it ends, no record is left as `running`."""
    try:
        # Stable-Baselines3 draws from global generators, which two threads would share.
        if len(jobs) > 1 or not in_main_thread():
            in_workers(jobs, stopping, show)
        else:
            with _globals_kept(with_torch=jobs[0].run.algo != "q"):
                do_job(jobs[0], stopping, partial(show, jobs[0]))
    finally:
        for job in jobs:
            with suppress(OSError, InputError):  # the first error is the one to tell
                if (run := Run.open(job.folder)).status == "running":
                    run.status = "interrupted"
                    run.save(job.folder)


@contextmanager
def _globals_kept(with_torch: bool) -> Iterator[None]:
    """A learner seeds the global generators and sets torch's threads. They are the caller's."""
    with ExitStack() as after:
        after.callback(random.setstate, random.getstate())
        after.callback(np.random.set_state, np.random.get_state())  # noqa: NPY002
        if with_torch:
            import torch

            after.callback(torch.set_rng_state, torch.get_rng_state())
            after.callback(torch.set_num_threads, torch.get_num_threads())
        yield
