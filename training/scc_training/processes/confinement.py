"""Keeping a student's code away from the teacher's files, variables and network, with Landlock."""

import os
import sys
import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path

from scc_env.checks import InputError

LEAST_ABI = 4  # Landlock has covered TCP since this version, which came with Linux 6.7.
_VARIABLES = (
    *("PATH", "LANG", "LC_ALL", "LC_CTYPE", "TZ", "PYTHONHOME", "LD_LIBRARY_PATH"),
    *("CUDA_VISIBLE_DEVICES", "SYSTEMROOT", "WINDIR", "COMSPEC", "PATHEXT"),
)
_PROGRAMS = ("bin", "sbin", "lib", "lib32", "lib64", "libexec", "etc")
_PARTS_OF_A_PREFIX = (*_PROGRAMS, "share", "include", "ssl", "pyvenv.cfg")
# The rest of /proc is left out, because it shows the teacher's command line, with the scramble.
_SYSTEM = (*_PROGRAMS, "nix/store", "sys", "proc/cpuinfo", "proc/meminfo", "proc/stat")
_OURS = ("scc_env", "scc_agents", "scc_training")
_DEVICES = ("/dev/null", "/dev/zero", "/dev/random", "/dev/urandom")


@dataclass(frozen=True)
class Confinement:
    """What a student's code may use besides its own folder."""

    enforced: bool  # by Landlock. Otherwise the code only gets its own home and variables.
    variables: dict[str, str]
    import_path: list[str]
    modules: list[Path]  # from folders that cannot be opened whole
    software: list[Path]

    def enter(self, own: Path, output: Path) -> None:
        """Confine this process and all that it starts, for good. It must have only one thread."""
        home, temporary, links = (own / name for name in ("home", "tmp", "modules"))
        for folder in home, temporary, links:
            folder.mkdir()
        if self.enforced:
            for module in self.modules:
                (links / module.name).symlink_to(module)
            sys.path[:] = [*self.import_path, str(links)]
            os.environ["PYTHONPATH"] = os.pathsep.join(sys.path)
            self._restrict(own, output)
        os.environ |= dict.fromkeys(("HOME", "USERPROFILE"), str(home))
        os.environ |= dict.fromkeys(("TMPDIR", "TEMP", "TMP"), str(temporary))
        os.environ |= dict.fromkeys(("USER", "USERNAME"), "student")
        tempfile.tempdir = None

    def _restrict(self, own: Path, output: Path) -> None:
        from py_landlock import AccessFs, Landlock

        rules = Landlock(strict=False)  # A kernel may lack the rights of later versions.
        rules.add_path_rule(own, access=~(AccessFs.MAKE_CHAR | AccessFs.MAKE_BLOCK))
        writing = AccessFs.READ_FILE | AccessFs.WRITE_FILE | AccessFs.TRUNCATE
        rules.add_path_rule(output, *_DEVICES, access=writing)
        for path in *self.software, *self.modules, Path("/proc/self"):
            listing = AccessFs.READ_DIR if path.is_dir() else AccessFs(0)
            rules.add_path_rule(path, access=AccessFs.READ_FILE | AccessFs.EXECUTE | listing)
        rules.apply()


def confinement_for(handed_in: Path, out: Path | None, enforced: bool) -> Confinement:
    """The confinement of a class's code. Raises if it is to be enforced, and cannot be.

    No folder is opened if it holds the class, the results, the working folder, the home or the
    temporary folder. If Python imports from such a folder, only its modules and packages are.
    """
    if enforced and landlock_abi() < LEAST_ABI:
        raise InputError(
            "students' code cannot be confined here, as that needs Linux 6.7 or later with "
            "Landlock. To let it run with your rights, best in a container or a virtual machine, "
            "give --unconfined (in Python, confined=False)"
        )
    teachers = handed_in, out or Path(), Path(), Path.home(), Path(tempfile.gettempdir())
    private = [folder.resolve() for folder in teachers]

    def openable(paths: Iterable[Path]) -> list[Path]:
        found = filter(os.path.exists, paths)
        return [p for p in found if not any(each.is_relative_to(p.resolve()) for each in private)]

    folders = [folder for folder in _import_folders() if folder != handed_in.resolve()]
    whole = openable(folders)
    modules = [module for each in folders if each not in whole for module in _modules_in(each)]
    modules += [Path(import_module(name).__path__[0]) for name in _OURS]
    prefixes = "/usr", "/usr/local", sys.prefix, sys.base_prefix
    parts = [Path(prefix, name) for prefix in prefixes for name in _PARTS_OF_A_PREFIX]
    parts += [Path("/", name) for name in _SYSTEM]
    return Confinement(
        enforced,
        {name: os.environ[name] for name in _VARIABLES if name in os.environ},
        list(map(str, whole)),
        list({module.name: module for module in reversed(openable(modules))}.values()),
        openable([*whole, *parts, *_listed_in("LD_LIBRARY_PATH")]),
    )


def landlock_abi() -> int:
    """The version of Landlock that this system has, or 0 if it has none."""
    if sys.platform != "linux":
        return 0
    from py_landlock import Landlock, LandlockError

    try:
        return int(Landlock().abi_version)
    except (LandlockError, OSError):
        return 0


def _import_folders() -> list[Path]:
    """Python's path. The teacher's script and working folder count only if on `PYTHONPATH`."""
    main = vars(sys.modules["__main__"])
    scripts = [main["__file__"]] if main.get("__file__") and not main.get("__spec__") else []
    unasked = {Path.cwd(), *(Path(script).resolve().parent for script in scripts)}
    unasked -= {*_listed_in("PYTHONPATH")}
    return [path for each in sys.path if (path := Path(each).resolve()) not in unasked]


def _listed_in(variable: str) -> list[Path]:
    return [Path(each).resolve() for each in os.environ.get(variable, "").split(os.pathsep) if each]


def _modules_in(folder: Path) -> Iterator[Path]:
    yield from folder.glob("*.py")
    yield from (file.parent for file in folder.glob("*/__init__.py"))
