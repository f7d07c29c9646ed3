import pytest

from scc_env.checks import InputError
from scc_training.classes.main_file import main_file

PLAY = "def play(o):\n    return True\n"


@pytest.mark.parametrize(
    ("files", "chosen"),
    [
        ({"a.py": "from bot import play", "bot.py": PLAY, "._bot.py": PLAY}, "bot.py"),
        ({"a.py": "class A:\n    def play(self): ...", "b.py": "play = max"}, "b.py"),
        ({"base.py": PLAY, "bot.py": f"import base\n{PLAY}"}, "bot.py"),
        ({"bot.py": PLAY, "old/bot.py": PLAY, "model.zip": ""}, "bot.py"),
        ({"hw/hw/a.ipynb": ["!ls", PLAY], "__MACOSX/a.py": PLAY}, "hw/hw/a.ipynb"),
        ({"train.py": "", "best_model.zip": "", "model.zip": ""}, "model.zip"),
        ({"a.py": "", "typo.py": "def play(o)\n    return 1"}, "typo.py"),
        ({"starter.py": PLAY, "a.py": "from lib.b import play", "lib/b.py": PLAY}, "a.py"),
        ({"a.ipynb": ["%run b.py", PLAY], "b.py": PLAY}, "a.ipynb"),
        ({"pyvenv.cfg": "", "bin/a.py": PLAY, "src/b.py": PLAY}, "src/b.py"),
        ({"only.py": "from somewhere import *"}, "only.py"),
    ],
)
def test_the_policy_in_a_folder(hand_in, tmp_path, files, chosen):
    assert main_file(hand_in(tmp_path, files), "play")[0] == tmp_path / chosen


@pytest.mark.parametrize(
    ("files", "reason"),
    [
        ({"a.py": PLAY, "b.ipynb": [PLAY]}, r"several policies \(a.py, b.ipynb\)"),
        ({"a.py": "", "b.py": ""}, "none of a.py, b.py defines 'play'"),
        ({"essay.pdf": ""}, "no .py file, notebook or model, only essay.pdf"),
    ],
)
def test_it_does_not_guess(hand_in, tmp_path, files, reason):
    with pytest.raises(InputError, match=reason):
        main_file(hand_in(tmp_path, files), "play")
