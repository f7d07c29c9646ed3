"""Run the examples, each in a virtual environment with only its own library, and check them.

    python examples/run.py                # all of them
    python examples/run.py --light        # those that need no torch and no other library
    python examples/run.py tianshou_dqn

It needs only the standard library. TORCH_INDEX names a package index to take torch from.
"""

import argparse
import os
import re
import subprocess
import sys
import tomllib
import venv
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent
MOST_REGRET = 0.01
# An untrained model need only be evaluated. A trained one must beat both constant policies at solo.
OTHER_LIMITS = {"llm_evaluate": 1.0, "llm_grpo": 0.359}
DEPENDENCIES = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]

# Each is installed beside scc-env itself, which goes in without its other dependencies.
ENVIRONMENTS = {
    "light": ["gymnasium==1.1.0", "numpy==1.26.0", "scipy==1.13.0", "pytest", "hypothesis"],
    # What Intel Macs and Windows for Arm get: every dependency with no marker for the processor.
    "without_torch": [
        *(each for each in DEPENDENCIES if "platform_machine" not in each),
        *("pytest", "hypothesis"),
    ],
    "notebook": ["gymnasium", "scipy", "pandas", "nbclient", "ipykernel"],
    "minari": ["gymnasium", "scipy", "minari[hdf5]==0.5.4", "pillow"],
    "jax": ["gymnax==1.1.0", "scipy", "pytest-xdist", "hypothesis"],
    "torch": ["gymnasium", "scipy", "torch"],
    "tianshou": ["gymnasium", "scipy", "torch", "tianshou==2.1.0"],
    "torchrl": ["gymnasium", "scipy", "torch", "torchrl==0.15.0"],
    "rllib": ["gymnasium", "scipy", "torch", "ray[rllib]==2.61.0"],
    "llm": ["gymnasium", "scipy", "torch", "transformers==5.27.1", "trl==1.20.0"],
}
NOTEBOOK = """
import nbclient, nbformat
cells = nbclient.execute(nbformat.read("tutorial.ipynb", 4)).cells
print([cell for cell in cells if cell.get("outputs")][-1].outputs[-1].data["text/plain"])
"""
FLOOR_TESTS = [
    *("../tests/env/observations/test_encodings.py", "../tests/env/test_vector.py"),
    "../tests/test_light_install.py",
    # In Gymnasium 1.1, DictInfoToList fails over RecordEpisodeStatistics whatever the env.
    *("-k", "not test_gymnasiums_vector_wrappers_work and not tensors"),
]
JAX_TESTS = ["../tests/env/test_gymnax.py", "../tests/test_docs.py", "-k", "gymnax or jax.md"]
EXAMPLES = {  # the environment, and the arguments to its Python
    "floors": ("light", ["-m", "pytest", "-q", *FLOOR_TESTS]),
    "without_torch": ("without_torch", ["-m", "pytest", "-q", "../tests/test_without_torch.py"]),
    "value_iteration": ("light", ["value_iteration.py"]),
    "q_learning": ("light", ["q_learning.py"]),
    "planning": ("light", ["planning.py"]),
    "grpo": ("light", ["-B", "-c", "import grpo; grpo.measure(20)"]),
    "tutorial": ("notebook", ["-c", NOTEBOOK]),
    "minari_dataset": ("minari", ["minari_dataset.py"]),
    "gymnax": ("jax", ["-m", "pytest", "-q", "-n", "2", *JAX_TESTS]),
    "jax_ppo": ("jax", ["jax_ppo.py"]),
    "torch_ppo": ("torch", ["torch_ppo.py"]),
    "tianshou_dqn": ("tianshou", ["tianshou_dqn.py"]),
    "torchrl_ppo": ("torchrl", ["torchrl_ppo.py"]),
    "rllib_ppo": ("rllib", ["rllib_ppo.py"]),
    "llm_evaluate": ("llm", ["llm_evaluate.py"]),
    "llm_grpo": ("llm", ["llm_grpo.py"]),
}


def installed(folder: Path, packages: list[str]) -> Path:
    """The Python of a virtual environment with these packages, which is made if need be."""
    python = folder / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    constraints = ROOT / "constraints.txt"
    stamp, wanted = folder / "installed.txt", f"{ROOT} {packages} {constraints.read_text()}"
    if stamp.exists() and stamp.read_text() == wanted:
        return python
    print(f"Installing {', '.join(packages)} in {folder}", flush=True)
    venv.create(folder, with_pip=True, symlinks=os.name != "nt")
    pip = [str(python), "-m", "pip", "install", "-q", "-c", str(constraints)]
    if "torch" in packages:  # first and alone, so that nothing else brings in a CUDA build
        index = os.environ.get("TORCH_INDEX")
        subprocess.run([*pip, "torch", *(["--index-url", index] if index else [])], check=True)
    subprocess.run([*pip, *packages], check=True)
    subprocess.run([*pip, "--no-deps", "-e", str(ROOT)], check=True)
    stamp.write_text(wanted)
    return python


def holds(line: str, most_regret: float) -> bool:
    """Whether an example's last line shows what the docs promise."""
    figures = {name: float(value) for name, value in re.findall(r"(\w+)=([\d.]+)", line)}
    if "estimate" in figures:
        return abs(figures["estimate"] - figures["exact"]) <= figures["margin"]
    if "regret" in figures:
        return figures["regret"] <= most_regret
    return " passed" in line and "skipped" not in line


def run(name: str, python: Path) -> bool:
    # These networks are too small to gain from threads, and one thread gives the same result twice.
    variables = {"OMP_NUM_THREADS": "1", "PATH": f"{python.parent}{os.pathsep}{os.environ['PATH']}"}
    started = sum(os.times()[2:4])
    result = subprocess.run(
        [python, *EXAMPLES[name][1]],
        cwd=HERE,
        env=os.environ | variables,
        capture_output=True,
        text=True,
    )
    last = result.stdout.strip().rpartition("\n")[2]
    passed = result.returncode == 0 and holds(last, OTHER_LIMITS.get(name, MOST_REGRET))
    if not passed:
        print(result.stdout, result.stderr, sep="", file=sys.stderr)
    seconds = sum(os.times()[2:4]) - started
    print(f"{name:16} {'ok' if passed else 'FAILED':6} {seconds:4.0f} s of CPU  {last}", flush=True)
    return passed


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("names", nargs="*", help=", ".join(EXAMPLES))
    parser.add_argument("--light", action="store_true", help="only those of the light install")
    parser.add_argument("--install", action="store_true", help="only make the environments")
    parser.add_argument("--venvs", type=Path, default=ROOT / ".venv-examples", metavar="FOLDER")
    args = parser.parse_args()
    if unknown := [name for name in args.names if name not in EXAMPLES]:
        parser.error(f"there is no example {unknown[0]!r}: they are {', '.join(EXAMPLES)}")
    failed = False
    for name in args.names or EXAMPLES:
        environment = EXAMPLES[name][0]
        if args.light and environment != "light":
            continue
        try:
            python = installed(args.venvs.resolve() / environment, ENVIRONMENTS[environment])
            failed |= not (args.install or run(name, python))
        except subprocess.CalledProcessError:
            print(f"{name:16} FAILED to install", flush=True)
            failed = True
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
