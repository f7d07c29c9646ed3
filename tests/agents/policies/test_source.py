import pickle
import sys

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_notebook

from scc_agents.policies.code import load_object
from scc_agents.policies.source import run_file
from scc_env.checks import InputError

TRAINS = "x = [2]\ndef train():\n    x[0] = 7"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setitem(sys.modules, "__main__", sys.modules["__main__"])


def notebook(*cells):
    cells = [new_code_cell(cell) if isinstance(cell, str) else cell for cell in cells]
    nbformat.write(new_notebook(cells=cells), "a.ipynb")
    return "a.ipynb:x"


def tagged(tag, code):
    return new_code_cell(code, metadata={"tags": [tag]})


@pytest.mark.parametrize(
    "cells",
    [
        ["if __name__ == '__main__':\n    train()"],
        ["curve = %time train()", "%matplotlib inline\nlen?"],
        ["%%timeit -n1 -r1\ntrain()"],
        ["%%capture\n%prun -q train()"],
        ["def local():\n    f = train\n    %time f()\nlocal()"],
        ["%%writefile fit.py\nif __name__ == '__main__': train()", "%run -i fit"],
        ["def f(n=7):\n    words = !echo {n}\n    return words\nx[0] = int(f()[0])"],
        ["import asyncio\nawait asyncio.sleep(0)", ">>> display(train())"],
        [tagged("raises-exception", "train()\n[][0]"), tagged("skip-execution", "x = 0")],
    ],
)
def test_a_notebook_runs_as_in_jupyter(cells):
    main = sys.modules["__main__"]
    assert load_object(notebook(TRAINS, *cells)) == [7] and sys.modules["__main__"] is main


def test_installs_and_commands_whose_output_is_unused_are_skipped_and_listed(tmp_path):
    cells = ["%pip install gone", "pip install lost", "!touch a", "log = !touch b; pip install c"]
    notebook(*cells, "%%bash\ntouch d", "%load_ext only_theirs")
    skipped = []
    run_file(tmp_path / "a.ipynb", skipped.append)
    assert [line.strip() for line in skipped] == [
        "cell 1: %pip install gone",
        "cell 2: %pip install lost",
        "cell 3: !touch a",
        "cell 4: !touch b; pip install c",
        "cell 5: %%bash",
        "cell 6: %load_ext only_theirs",
    ]
    assert [path.name for path in tmp_path.iterdir()] == ["a.ipynb"]


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["x = 1", "%pwd\n\ndef play(o)"], "SyntaxError: .*, at line 3 of a.ipynb, cell 2$"),
        (["x = 1", "%%capture\n1 / 0"], "ZeroDivisionError.*cell 2$"),
        (["%%writefile fit.py\n1 / 0", "x = 1\n%run fit.py"], "at line 1 of fit.py$"),
        (["x = 1", "%%time\n1 / 0"], "ZeroDivisionError"),
        (["x = 1", "%memit x = 7"], "`%memit` not found"),
        (["from google.colab import drive"], "only Colab has: .*, at line 1 of a.ipynb, cell 1$"),
    ],
)
def test_no_error_in_a_notebook_is_passed_over(cells, message):
    with pytest.raises(InputError, match=message):
        load_object(notebook(*cells))


@pytest.mark.parametrize("text", ["", "[]", '{"nbformat": 4, "cells": [1]}', "<html>"])
def test_a_damaged_notebook(tmp_path, text):
    (tmp_path / "a.ipynb").write_text(text)
    with pytest.raises(InputError, match="not a Jupyter notebook"):
        load_object("a.ipynb:x")


def test_a_script_is_main_only_if_a_notebook_was_exported_to_it(tmp_path):
    script, skipped = f"{TRAINS}\nif __name__ == '__main__':\n    train()\n", []
    (tmp_path / "a.py").write_text(script)
    assert run_file(tmp_path / "a.py", skipped.append).x == [2] and "line 4" in skipped[0]
    (tmp_path / "a.py").write_text(f"{script}get_ipython().system('pip install gone')")
    assert run_file(tmp_path / "a.py", skipped.append).x == [7] and "gone" in skipped[1]


def test_a_script_opens_what_it_pickled_when_it_was_main(tmp_path):
    pickled = b"c__main__\nRule\n."
    (tmp_path / "a.py").write_text(f"import pickle\nclass Rule: ...\nx = pickle.loads({pickled})")
    assert load_object("a.py:x").__name__ == "Rule"
    with pytest.raises(AttributeError):
        pickle.loads(pickled)
