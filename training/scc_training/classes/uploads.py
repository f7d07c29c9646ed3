"""What an item in a class's folder is: whose it is, its own name, and which files its code uses."""

import re
import sys
import zipfile
from collections.abc import Collection, Iterable
from contextlib import suppress
from functools import cached_property
from importlib.machinery import PathFinder
from itertools import chain
from pathlib import Path

from scc_agents.loading.source import CODE, text_of
from scc_training.classes.listing import levels
from scc_training.classes.main_file import imports, provides

GRADABLE = (*CODE, ".zip")
MISNAMED = re.compile(r"(.+)\.(py|ipynb)\.(txt|json)", re.IGNORECASE)  # by Notepad or Safari
_DOWNLOADS = (  # Moodle, Blackboard with its receipts, anonymous Canvas, and Canvas
    r"(?P<student>.+?)_assignsubmission_[a-z]+_(?P<name>.+)",
    r"(?P<student>.+?)_attempt_(?P<attempt>\d{4}(-\d\d){5})(_|(?=\.txt$))(?P<name>.+)",
    r"(LATE_)?(?P<student>anon_[^\W_]{5})_(?P<file_id>\d+)_(?P<name>.+)",
    r"(?P<student>.+?(_\d{1,3})?)(_LATE|_late)?(?P<user_id>_\d+)_(?P<file_id>\d{5,})_(?P<name>.+)",
)
# Canvas adds a number to a name that it has seen before, and a UUID from the ninth upload on.
_REPEAT = re.compile(r"-(\d+|[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12})(?=(\.\w+)*$)")
_COMMENT_STRING_OR_COMMAND = re.compile(
    r"""#.*|(['"])(.*?)\1|(?:^|=)[ \t]*[!%](.*)""", re.MULTILINE
)


class Upload:
    """A file or folder as it was downloaded. `student` is "" unless a course site renamed it."""

    def __init__(self, path: Path, function: str) -> None:
        self.path, self._function = path, function
        matches = (re.fullmatch(scheme, path.name) for scheme in _DOWNLOADS if path.is_file())
        parts = next((match.groupdict() for match in matches if match), {})
        self.user_id, self.file_id = parts.get("user_id", ""), parts.get("file_id", "")
        self.student = parts.get("student", "") + self.user_id
        self.attempt = parts.get("attempt", "")
        uploaded = parts.get("name", path.name)
        self.name = _REPEAT.sub("", uploaded) if self.file_id else uploaded
        self.names = (self.name, uploaded, path.name)  # Code may know it by any of these.
        self.is_code = path.suffix.lower() in CODE

    @cached_property
    def _files(self) -> list[Path]:
        with suppress(OSError):
            return [*chain(*levels(self.path))] if self.path.is_dir() else [self.path]
        return []

    @cached_property
    def _texts(self) -> list[str]:
        return [text_of(file) for file in self._files]

    def has_policy(self, neighbours: Collection[str] = ()) -> bool:
        """Whether it holds a model, or the function unless that is imported from `neighbours`."""
        has_function = any(provides(text, self._function, neighbours) for text in self._texts)
        return has_function or any(map(_holds_work, self._files))

    @cached_property
    def imports(self) -> set[str]:
        """The modules that its code imports. A classmate's random.py is never the one meant."""
        own_folder = self.path.parent.resolve()
        elsewhere = [each for each in sys.path if Path(each).resolve() != own_folder]
        names = imports("\n".join(self._texts)) - sys.stdlib_module_names
        specs = {name: PathFinder.find_spec(name, elsewhere) for name in names}
        return {name for name, spec in specs.items() if not (spec and spec.origin)}

    @cached_property
    def mentions(self) -> set[str]:
        """The names that its code imports, or has in strings and shell commands."""
        found = _COMMENT_STRING_OR_COMMAND.findall("\n".join(self._texts))
        parts = [part for _, text, line in found for part in re.split(r"[/\\]", text or line)]
        words = [word.strip("'\"") for part in parts for word in part.split() if "." in word]
        return {*parts, *words, *self.imports}

    def names_for(self, other: "Upload") -> list[str]:
        """The names by which its code uses another upload.

        Code must be imported or named in full. Other files may be named without their suffix,
        and data may have this file's own stem.
        """
        stems = self.imports if other.is_code else self.mentions
        if self.is_code and other.path.is_file() and not other.name.lower().endswith(GRADABLE):
            stems = stems | {Path(self.name).stem}
        return [name for name in other.names if name in self.mentions or Path(name).stem in stems]


def used_by(users: Iterable[Upload], uploads: Iterable[Upload]) -> dict[str, Upload]:
    """The uploads that the users' code imports or names, directly or not, by those names.

    A name that was uploaded as it stands comes before one that was restored.
    """
    used: dict[str, Upload] = {}
    waiting, left = list(users), sorted(uploads, key=lambda each: each.name != each.names[1])
    while waiting:
        user = waiting.pop()
        for upload in left.copy():
            if upload is not user and (names := user.names_for(upload)):
                used = dict.fromkeys(names, upload) | used
                left.remove(upload)
                waiting.append(upload)
    return used


def _holds_work(file: Path) -> bool:
    """Whether it is a zip of a model or of code, as opposed to one of data."""
    if file.suffix.lower() != ".zip" or not file.is_file():
        return False
    with suppress(Exception), zipfile.ZipFile(file) as archive:  # Grading tells of any damage.
        return any(name == "data" or name.lower().endswith(GRADABLE) for name in archive.namelist())
    return True
