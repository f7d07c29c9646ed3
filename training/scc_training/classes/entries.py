"""Sorting all that is in a class's folder into entries, and items that are not graded.

A file joins another's entry only if that entry imports or names it, or if the name that a course
site gave it shows that they are one student's. So no student is lost in a merge.
"""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from scc_agents.io.output import MANIFEST
from scc_env.checks import InputError
from scc_training.classes.listing import contents, is_hidden, is_system_file
from scc_training.classes.main_file import HANDED_OUT
from scc_training.classes.uploads import GRADABLE, MISNAMED, Upload, used_by
from scc_training.report.files import GRADES
from scc_training.report.roster import PAGES

# An entry's name, the uploads that it uses (its main one first), and its `HandedIn.files`
_Found = tuple[str, list[Upload], dict[str, Path]]


@dataclass(frozen=True)
class HandedIn:
    """One student's file or folder, or else their `files` from a course site, by their own names.

    `shared` holds the helpers and data from the class's folder that the entry's code uses.
    """

    path: Path
    files: dict[str, Path] = field(default_factory=dict)
    shared: dict[str, Path] = field(default_factory=dict)


def find_entries(
    folder: Path, out: Path | None = None, function: str = "play"
) -> tuple[dict[str, HandedIn], dict[str, str]]:
    """The entries by name, and for each item that no entry uses the reason why it is not graded."""
    if not folder.is_dir():
        hint = ": unpack it first" if folder.suffix.lower() == ".zip" and folder.exists() else ""
        raise InputError(f"{folder} is not a folder{hint}")
    reasons, by_student = _sort_by_student(folder, out, function)
    loose, found = by_student.pop("", []), list[_Found]()
    for uploads in by_student.values():
        if own := list(_student_entries(uploads)):
            found += own
        else:  # Data such as q_1_100000_steps.npy is no student's.
            loose += uploads
    shareable = [upload for upload in loose if not upload.has_policy()]
    everyone = [*loose, *(upload for _, users, _ in found for upload in users)]
    helpers = {upload.path for upload in used_by(everyone, shareable).values()}
    gradable = [upload for upload in loose if _is_gradable(upload.path)]
    found += [(_name(each.path), [each], {}) for each in gradable if each.path not in helpers]
    if not found:
        raise InputError(f"{folder} holds no .py file, notebook, model or folder to grade")

    entries: dict[Path, HandedIn] = {}
    zips = [each for each in gradable if each.path.suffix.lower() == ".zip"]
    names = {users[0].path: name for name, users, _ in found}
    for name, users, files in found:
        # Of the other entries, only a model that begins with the student's name may be used.
        models = [u for u in zips if re.match(rf"{re.escape(name)}[-_. ]", u.name)]
        shared = used_by(users, [u for u in (*shareable, *models) if u not in users])
        entries[users[0].path] = HandedIn(users[0].path, files, _paths(shared))
        for upload in (*users, *shared.values()):
            reasons.pop(upload.path, None)
    for path in filter(_is_gradable, sorted(helpers)):  # It might be a student's broken work.
        reasons[path] = f"it has no {function!r}, and is a helper or data that other code uses"
    while clashes := {name for name, uses in Counter(names.values()).items() if uses > 1}:
        names |= {path: path.name for path, name in names.items() if name in clashes}
    not_graded = {path.name: reason for path, reason in reasons.items()}
    return {names[path]: entries[path] for path in sorted(entries)}, not_graded


def _sort_by_student(
    folder: Path, out: Path | None, function: str
) -> tuple[dict[Path, str], dict[str, list[Upload]]]:
    """Return each item's reason for going ungraded, and the uploads by their student's prefix."""
    reasons, by_student = {}, defaultdict(list)
    for path in sorted(path for path in folder.iterdir() if not is_system_file(path)):
        if out and path.resolve() == out.resolve():
            if path.is_dir() and contents(path) and not _holds_results(path):
                reasons[path] = "the results are written to this folder"
        elif reason := _why_passed_over(path):
            reasons[path] = reason
        else:
            upload = Upload(path, function)
            by_student[upload.student].append(upload)
            reasons[path] = "it is not the work to grade, and no graded code imports or names it"
    return reasons, by_student


def _student_entries(uploads: list[Upload]) -> Iterator[_Found]:
    """The entries among the files that have one prefix.

    Canvas's names prove nothing, since a class may choose hw_1_20260101_moss.py for itself. They
    are believed only if there is at most one policy, and the user's id is longer than a course's.
    """
    first, ids = uploads[0], dict.fromkeys(upload.file_id for upload in uploads)
    if first.user_id and 1 < len(ids) < len(uploads):  # Canvas would not repeat a file's number.
        for number in ids:
            for _, users, files in _student_entries([u for u in uploads if u.file_id == number]):
                yield _name(users[0].path), users, files
        return
    latest = max(upload.attempt for upload in uploads)
    uploads = [upload for upload in uploads if upload.attempt == latest]
    stems = {Path(name).stem for upload in uploads for name in upload.names}
    policies = [upload for upload in uploads if upload.has_policy(stems)]
    mains = _outermost([u for u in policies if not HANDED_OUT.search(u.name)] or policies)
    is_real_id = first.student == first.student.lower() and len(first.user_id) > len("_101")
    if not first.user_id or (is_real_id and len(mains) < 2):
        mains = mains or [u for u in uploads if _is_gradable(u.path)] or uploads
        used = used_by(mains, uploads)
        yield first.student, [*mains, *used.values()], _by_name(uploads, used)
        return
    others = [upload for upload in uploads if upload not in policies]
    taken = [*policies, *used_by(policies, others).values()]
    mains += _outermost([u for u in others if _is_gradable(u.path) and u not in taken])
    for main in mains:
        used = used_by([main], [upload for upload in uploads if upload not in mains])
        name = first.student if used and len(mains) == 1 else _name(main.path)
        yield name, [main, *used.values()], _by_name([main], used) if used else {}


def _outermost(uploads: list[Upload]) -> list[Upload]:
    """The uploads without the code that another of them imports, and the models that one names."""

    def uses(user: Upload, other: Upload) -> bool:
        stems = {Path(name).stem for name in user.names_for(other)}
        return user is not other and bool(stems & user.imports if other.is_code else stems)

    return [each for each in uploads if not any(uses(user, each) for user in uploads)] or uploads


def _by_name(uploads: list[Upload], used: dict[str, Upload]) -> dict[str, Path]:
    """Each upload under the names that code uses for it, or else under its first free name."""
    files = _paths(used)
    for upload in uploads:
        free = [name for name in upload.names if name not in files]
        if not _is_gradable(upload.path):  # Data may have had its number all along.
            files |= dict.fromkeys({*free} - {upload.path.name}, upload.path)
        elif upload not in used.values():
            files |= dict.fromkeys(free[:1], upload.path)
    return files


def _paths(uploads: dict[str, Upload]) -> dict[str, Path]:
    return {name: upload.path for name, upload in uploads.items()}


def _name(path: Path) -> str:
    misnamed = MISNAMED.fullmatch(path.name)
    return path.name if path.is_dir() else misnamed[1] if misnamed else path.stem


def _is_gradable(path: Path) -> bool:
    is_work = path.suffix.lower() in GRADABLE or bool(MISNAMED.fullmatch(path.name))
    return path.is_dir() or (is_work and path.name != "__init__.py")


def _why_passed_over(path: Path) -> str | None:
    """The reason why an item can be no part of any entry, if there is one."""
    if is_hidden(path):
        return "a hidden file or folder, or an editor's backup"
    if not path.is_dir() or not os.access(path, os.R_OK | os.X_OK):
        return None  # Grading gives the reason for a folder that cannot be read.
    if "_assignsubmission_onlinetext" in path.name:
        return "it holds text that was typed into Moodle"
    inside = contents(path)
    if not inside and (path / "pyvenv.cfg").exists():
        return "a virtual environment, with nothing else in it"
    if _holds_results(path) or (path.name == "reports" and any(map(_holds_results, inside))):
        return "it holds results that scc-env wrote"
    return None


def _holds_results(folder: Path) -> bool:
    """Whether it holds scc-env's results and no work. A student's folder may hold both."""
    if not folder.is_dir() or any(path.suffix.lower() in GRADABLE for path in contents(folder)):
        return False
    is_class = (folder / GRADES).exists() and (folder / PAGES).exists()
    return is_class or (folder / MANIFEST).exists() or folder.name.startswith("ShipCaptainCrew")
