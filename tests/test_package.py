import os
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from hatchling.builders.wheel import WheelBuilder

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
