"""Bringing a folder's runs up to date. A stored run is reused only on evidence."""

import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace

from scc_training.benchmarking.running import RunOrder
from scc_training.benchmarking.store import BenchmarkRun, RunKey, RunStore

DoRuns = Callable[[str, Sequence[RunOrder]], Iterable[BenchmarkRun]]  # given a label for progress


def update(store: RunStore, orders: Mapping[RunKey, RunOrder], do: DoRuns) -> list[BenchmarkRun]:
    """Do the runs that are missing or out of date, and return the failures that are not stored.

    For each algorithm and task, one stored run is done again. If it repeats, the others stand. If
    not, all are done again as drafts, which replace them once the algorithm has a whole set. An
    algorithm that fails where it has a stored result keeps all of its stored results.
    """
    drafts, failures = store.drafts(), []
    stored = sorted(key for key in orders if store.is_finished(key))
    trials = {key[:2]: orders[key] for key in reversed(stored)}
    changed: set[tuple[str, str]] = set()
    for run in do("Checking stored runs", list(trials.values())):
        if run.error:
            failures.append(run)
            continue
        if not drafts.repeats(run):
            drafts.discard(run.key[:2])
        if not store.repeats(run):
            changed.add(run.key[:2])
            drafts.save(run)
            warnings.warn(
                f"{run.algorithm} no longer repeats its stored run at {run.task}, so all its runs "
                "there are done again: its code, its data or a library has changed, or it does "
                "not follow its seed",
                stacklevel=3,
            )

    broken = {run.algorithm for run in failures}
    for key in stored:  # An algorithm that has only been moved is now named by its new source.
        source = orders[key].algorithm.source
        if key[0] not in broken and key[:2] not in changed and store.runs[key].source != source:
            store.save(replace(store.runs[key], source=source))

    def place(key: RunKey) -> RunStore:
        return drafts if key[:2] in changed else store

    left = [key for key in orders if key[0] not in broken and not place(key).is_finished(key)]
    for run in do("Benchmarking", [orders[key] for key in left]):
        if run.error and store.is_finished(run.key):
            failures.append(run)
        else:
            place(run.key).save(run)

    broken = {run.algorithm for run in failures}
    store.replace_by(drafts, {pair for pair in changed if pair[0] not in broken})
    return [replace(run, error=f"{run.error}. Its earlier results stand") for run in failures]
