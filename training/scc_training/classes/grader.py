"""Grading one entry after another, here or as a process of its own."""

import pickle
import shutil
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from traceback import format_exc
from typing import Any

from scc_env.checks import InputError
from scc_env.engine.seating import make_table
from scc_env.variants import VARIANTS
from scc_training.classes import workers
from scc_training.classes.hosting import Host
from scc_training.classes.job import Limits
from scc_training.classes.named import enter_code
from scc_training.classes.source import CODE
from scc_training.classes.workspace import lay_out
from scc_training.report.data import Entry
from scc_training.report.entrants import Entrant, enter_model
from scc_training.report.evaluating import broken, evaluate_entrant
from scc_training.report.reference import Reference
from scc_training.report.roster import student_page

Marked = tuple[Entry, str, str]  # with its page, and what it printed


def mark(name: str, path: Path, function: str, host: Host, reference: Reference) -> Marked:
    """Grade an entry. Even a bug of ours that it brings out leaves the others their grades."""
    try:
        entry, printed = _grade(name, path, function, host, reference)
        return entry, student_page(entry, reference), printed
    except Exception as error:
        return unmarked(name, f"scc-env failed on it, with {error!r}", reference, format_exc())


def unmarked(name: str, cause: str, reference: Reference, printed: str = "") -> Marked:
    entry = broken(name, cause)
    return entry, student_page(entry, reference), printed


def _grade(
    name: str, path: Path, function: str, host: Host, reference: Reference
) -> tuple[Entry, str]:
    with ExitStack() as stack:
        scratch, guest = host.new_folder(), None
        stack.callback(shutil.rmtree, scratch, ignore_errors=True)
        try:
            file = lay_out(path, function, scratch)
            if file.suffix.lower() in CODE:
                guest = host.open(file, function, file.parent, reference.table)
                stack.callback(guest.close)
                entrant = enter_code(name, guest)
            else:
                entrant = _without_folder(enter_model(name, file, reference.table), file.parent)
        except InputError as error:
            entrant = Entrant(name, error=str(error))
        except OSError as error:
            what = Path(error.filename or path).name
            entrant = Entrant(name, error=f"cannot read {what}: {error.strerror or error}")
        return evaluate_entrant(entrant, reference), guest.printed() if guest else ""


def _without_folder(entrant: Entrant, folder: Path) -> Entrant:
    """A student has no use for the teacher's paths."""

    def short(text: str) -> str:
        return text.replace(str(folder / "_")[:-1], "")

    error = entrant.error and short(entrant.error)
    return replace(entrant, error=error, notes=tuple(map(short, entrant.notes)))


def pack(function: str, limits: Limits, reference: Reference) -> bytes | None:
    """What another process needs to grade as this one would. None if it cannot be sent."""
    # A pickled table has only its opponents' answers, which do not serve at other sizes.
    table, rest = reference.table, (reference.command, reference.seed, reference.episodes)
    try:
        return pickle.dumps((function, limits, table.variant.name, dict(table.values), rest))
    except (pickle.PicklingError, AttributeError, TypeError):
        return None


def main() -> None:
    """The first call gives what `pack` made, and each of the rest an entry."""
    given: list[tuple[str, Host, Reference]] = []

    def answer(*request: Any) -> Marked | bool:
        if given:
            name, path = request
            return mark(name, path, *given[0])
        try:
            function, limits, variant, values, rest = pickle.loads(request[0])
        except (ImportError, AttributeError):  # an opponent that only the caller can import
            return False
        reference = Reference(make_table(VARIANTS[variant], **values), *rest)
        given.append((function, stack.enter_context(Host(limits, reference.seed)), reference))
        return True

    with ExitStack() as stack:
        workers.serve(answer)


if __name__ == "__main__":
    main()
