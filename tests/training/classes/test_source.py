import pytest

from scc_env.checks import InputError
from scc_training.classes.source import run_file


@pytest.mark.parametrize(
    "cells",
    [
        ["%matplotlib inline\n!echo it's \\\n  late\nx = 7"],
        ["pip install nothing", "files = !ls\nlen?\nx = 7\ndisplay(x)"],
        ["if True:\n    !ls\nx = (17\n     % 10)"],
        ['x = len("""\n%ab\n!c\n""") - 1\n%pwd'],
        ["x = 1", "%time x = 7"],
        ["x = 1", "%%capture out\n%pwd\nx = 7", "%%bash\nx=2", "%%timeit\nx = 3"],
        ["%%writefile limits.py\nx = 7", "%run -i limits.py"],
        ["get_ipython().system('ls')\nget_ipython().run_cell_magic('time', '', 'x = 7')"],
        ["x = 7\r\n%pwd\r\nif __name__ == '__main__':\r\n    x = 8"],
    ],
)
def test_a_notebook_runs_its_python_and_skips_the_rest(hand_in, tmp_path, monkeypatch, cells):
    monkeypatch.chdir(tmp_path)
    assert run_file(hand_in(tmp_path, {"a.ipynb": cells}) / "a.ipynb").x == 7


def test_a_real_syntax_error_keeps_its_cell_and_line(hand_in, tmp_path):
    with pytest.raises(SyntaxError) as caught:
        run_file(hand_in(tmp_path, {"a.ipynb": ["x = 1", "%pwd\n\ndef play(o)"]}) / "a.ipynb")
    assert caught.value.filename.endswith("a.ipynb, cell 3") and caught.value.lineno == 3


@pytest.mark.parametrize("text", ["", "[]", '{"cells": [1]}', "<html>"])
def test_a_damaged_notebook(hand_in, tmp_path, text):
    with pytest.raises(InputError, match="not a Jupyter notebook"):
        run_file(hand_in(tmp_path, {"a.ipynb": text}) / "a.ipynb")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_as_editors_save_it(hand_in, tmp_path, encoding):
    files = {"a.py": "x = 'é'\r\n".encode(encoding)}
    assert run_file(hand_in(tmp_path, files) / "a.py").x == "é"
