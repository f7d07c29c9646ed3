import os
import re
import subprocess
import sys
import tomllib
import zipfile
from pathlib import Path

import pytest
from hatchling.builders.wheel import WheelBuilder
from packaging.requirements import Requirement

ROOT = Path(__file__).parents[1]


def python(code, **options):
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, **options)
    assert result.returncode == 0, result.stderr
    return result.stdout


@pytest.mark.parametrize(
    ("modules", "absent"),
    [
        ("scc_env, scc_env.vector", "jax torch matplotlib scc_agents scc_training"),
        ("scc_agents", "torch matplotlib scc_play scc_training"),
        ("scc_play.advice.card, scc_play.terminal.screen.app", "torch matplotlib scc_training"),
        ("scc_training.commands.advise, scc_training.commands.play", "torch matplotlib"),
        ("scc_training.commands.train, scc_training.commands.evaluate", "torch matplotlib"),
    ],
)
def test_imports_go_one_way_and_stay_light(modules, absent):
    loaded = python(f"import sys, {modules}; print(*sys.modules)").split()
    assert not set(absent.split()) & set(loaded)


def test_the_wheel_alone_trains_in_an_empty_folder(tmp_path):
    [wheel] = WheelBuilder(str(ROOT)).build(directory=str(tmp_path), versions=["standard"])
    site, empty = tmp_path / "site", tmp_path / "empty"
    zipfile.ZipFile(wheel).extractall(site)
    packages = {path.name for path in site.iterdir() if path.suffix != ".dist-info"}
    assert packages == {"scc_env", "scc_agents", "scc_play", "scc_training"}
    assert all((site / package / "py.typed").exists() for package in packages)
    empty.mkdir()
    out = python(
        "from importlib.metadata import entry_points; import scc_training\n"
        "print(scc_training.__file__)\n"
        "main = entry_points(group='console_scripts')['scc-train'].load()\n"
        "raise SystemExit(main(['--algo', 'q', '-n', '200']))",
        cwd=empty,
        env={**os.environ, "PYTHONPATH": str(site)},
    )
    assert out.startswith(str(site))
    assert (empty / "logs/q/ShipCaptainCrew-v0_1/report.html").exists()


def applying(lines, system, machine, python="3.12", darwin=24):
    """The names of the requirements whose markers hold on such a computer."""
    where = {"sys_platform": system, "platform_machine": machine, "python_version": python}
    where["platform_version"] = f"Darwin Kernel Version {darwin}.6.0" * (system == "darwin")
    needs = [Requirement(line) for line in lines if not line.startswith("#")]
    return {need.name for need in needs if not need.marker or need.marker.evaluate(where)}


@pytest.mark.parametrize(
    ("computer", "has_torch", "pinned"),
    [
        (("linux", "x86_64"), True, True),
        (("linux", "aarch64", "3.14"), True, True),
        (("linux", "x86_64", "3.15"), True, False),
        (("win32", "AMD64"), True, True),
        (("win32", "AMD64", "3.15"), True, False),
        (("win32", "ARM64"), False, False),
        (("darwin", "arm64"), True, True),
        (("darwin", "arm64", "3.12", 22), True, False),
        (("darwin", "x86_64"), False, False),
    ],
)
def test_torch_is_asked_for_only_where_it_has_a_wheel(computer, has_torch, pinned):
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    lines = project["dependencies"] + project["optional-dependencies"]["dev"]
    absent = {Requirement(line).name for line in lines} - applying(lines, *computer)
    bringing_torch = {"torch", "stable-baselines3", "sb3-contrib"}
    assert absent - {"py-landlock"} == (set() if has_torch else bringing_torch)
    constraints = (ROOT / "constraints.txt").read_text().splitlines()
    assert applying(constraints, *computer) == ({"torch"} if pinned else set())


def test_the_autograders_python_gets_the_pinned_torch():
    [version] = re.findall(r"--python (3\.\d+) ", (ROOT / "examples/homework/setup.sh").read_text())
    constraints = (ROOT / "constraints.txt").read_text().splitlines()
    assert applying(constraints, "linux", "x86_64", version) == {"torch"}
