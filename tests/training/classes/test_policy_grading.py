import csv
import json
import os
import shutil
import signal
import sys
import threading
from pathlib import Path

import psutil
import pytest

from scc_agents import evaluate, load
from scc_training.classes.policy_grading import grade_class
from scc_training.commands import train
from scc_training.commands.evaluate import main
from scc_training.report import table_sizes

RUN = Path(__file__).parents[2] / "fixtures" / "format_1" / "q"
HELPED = "from parts.limits import LOW\ndef play(o):\n    return o.cargo >= LOW"
KEEPS = "def play(o):\n    return o.cargo >= {}\n"
CLASS = {
    "adaeze/bot.py": HELPED,
    "adaeze/parts/limits.py": "LOW = 7",
    "bjarne/bot.py": HELPED,
    "bjarne/parts/limits.py": "LOW = 10",
    "=chloé?.ipynb": ["!pip install x\nprint('hello')", KEEPS.format(11)],
    "dmitri.py": "import os\nos.abort()",
    "esther.py": "import random\nplay = lambda o: random.random() < 0.5",
    "farouk.py": "play = lambda o: o.cargo >= [7, 8, 8, 9][o.after]",
    "gudrun/run.json": '{"format": 1}',
    "hiroshi.zip": "",
    "steady.py": KEEPS.format(9),
    "ivo.py": "from scc_env.bots import sharp as play\nopen(__file__, 'w')",
    "notes.pdf": "",
}


def grades_in(folder):
    with (folder / "grades.csv").open(encoding="utf-8-sig", newline="") as file:
        return {row["name"]: row for row in csv.DictReader(file)}


@pytest.fixture(scope="module")
def marks(hand_in, make, tmp_path_factory):
    folder = hand_in(tmp_path_factory.mktemp("handed_in") / "class", CLASS)
    shutil.copy(RUN / "model.zip", folder / "gudrun")
    before = set(folder.rglob("*")), psutil.Process().children(recursive=True)
    warning = pytest.warns(UserWarning, match=r"not graded.*: notes\.pdf")
    with warning, pytest.MonkeyPatch.context() as patch:
        patch.setattr(table_sizes, "SIZES", (2, 6))
        graded = grade_class(
            folder, make(), tmp_path_factory.mktemp("out"), jobs=1, episodes=1000, points=10
        )
    assert (folder / "ivo.py").read_text() == CLASS["ivo.py"]
    assert (set(folder.rglob("*")), psutil.Process().children(recursive=True)) == before
    return graded.folder


def test_each_entry_gets_its_own_grade(marks, make):
    grades = grades_in(marks)
    exact = {name: float(row["value"]) for name, row in grades.items() if row["status"] == "exact"}
    assert exact == pytest.approx(
        {
            "adaeze": 0.272392073,
            "bjarne": 0.268575210,
            "'=chloé?": 0.257051006,
            "farouk": 0.279099534,
            "gudrun": evaluate(load(RUN), make()).value,
            "ivo": evaluate("sharp", make()).value,
            "steady": 0.278422747,
        },
        abs=1e-9,
    )
    assert (grades["esther"]["status"], grades["esther"]["regret"]) == ("estimated", "")
    assert float(grades["esther"]["value"]) == pytest.approx(
        evaluate("random", make()).value, abs=0.05
    )
    assert grades["dmitri"]["status"] == grades["hiroshi"]["status"] == "broken"


def test_messages_give_the_cause_and_none_of_the_teachers_paths(marks):
    messages = {name: row["message"] for name, row in grades_in(marks).items()}
    assert "IndexError" in messages["farouk"] and "run.json" in messages["gudrun"]
    assert "crashed" in messages["dmitri"] and "empty" in messages["hiroshi"]
    assert not messages["adaeze"] and str(marks.parent) not in str(messages)


def test_the_sheet_has_the_figures_of_the_json(marks):
    policies = json.loads((marks / "report.json").read_text())["policies"]
    figures = [[p["value"], p["regret"]] for p in policies if p["kind"] == "policy"]
    rows = grades_in(marks).values()
    assert [[float(r[k]) if r[k] else None for k in ("value", "regret")] for r in rows] == figures


def test_a_page_tells_of_nobody_else(marks):
    names = ["adaeze", "bjarne", "chloé", "dmitri", "esther", "farouk", "gudrun", "hiroshi"]
    pages = {page.stem: page.read_text("utf-8") for page in marks.glob("students/*.html")}
    assert len(pages) == 10
    for stem, page in pages.items():
        assert [name for name in names if name in page] == [name for name in names if name in stem]
    assert [file.read_text() for file in marks.glob("printed/*chlo*")] == ["hello\n"]


def test_a_page_names_its_file_and_what_was_skipped_and_the_index_what_was_not_graded(marks):
    assert "graded: adaeze/bot.py" in (marks / "students/adaeze.html").read_text("utf-8")
    assert "cell 2: !pip install x" in (marks / "students/=chloé_.html").read_text("utf-8")
    index = (marks / "report.md").read_text("utf-8")
    assert index.startswith("# class: 10 entries") and "notes.pdf" in index
    assert "[steady (student)](" in index.replace("\\", "") and "| steady |" in index
    assert "exactly as the built-in sharp" in grades_in(marks)["ivo"]["message"]


def test_scores_reach_the_sheet_and_gradescope(marks, make):
    grades, worst = grades_in(marks), evaluate("random", make()).regret
    score = float(grades["adaeze"]["score"])
    assert score == pytest.approx(10 * (1 - evaluate("threshold-7", make()).regret / worst))
    results = json.loads((marks / "students/adaeze.json").read_text())
    assert results["score"] == score and "a regret of 1.360 pp" in results["tests"][0]["output"]
    assert float(grades["dmitri"]["score"]) == 0 and "estimate" in grades["esther"]["message"]


def test_a_regrade_leaves_nothing_stale_and_nothing_else_may_replace_it(command, hand_in, tmp_path):
    words = ["--env", "solo", "--out", "o", "--episodes", 100]
    hand_in(tmp_path, {"c/a.py": KEEPS.format(9), "c/b.py": "print(1)"})
    command(main, "--class", "c", *words, "--jobs", 1, "--points", 5, "--full-marks", 0.5)
    assert [row["score"] for row in grades_in(Path("o")).values()] == ["5.0", "0.0"]
    assert command(main, "steady", *words).refused("o holds a class's grades")
    assert command(train.main, "--out", "o").refused("already holds report")
    Path("c/b.py").unlink()
    assert command(main, "--class", "c", *words).code == 0
    assert [path.as_posix() for path in Path("o").glob("*/*")] == ["o/students/a.html"]
    Path("o/.scc-env.json").unlink()
    assert command(main, "--class", "c", *words).refused("is not a file that scc-env wrote")


def test_an_opponent_that_cannot_be_sent_to_another_process(hand_in, make, tmp_path):
    lock = threading.Lock()
    env = make("match", rounds=1, opponents=lambda o: o.cargo >= 5 or lock.locked())
    folder = hand_in(tmp_path / "class", {"a.py": KEEPS.format(8), "b.py": ""})
    a, b = grade_class(folder, env, tmp_path / "out", jobs=2).report.graded
    assert a.value == evaluate("threshold-8", env).value and b.error


def test_an_env_that_maps_its_observations_is_refused(make, tmp_path):
    with pytest.raises(ValueError, match="without wrappers"):
        grade_class(tmp_path, make(observation="features"))


def test_the_command_names_the_function_and_holds_to_max_regret(command, hand_in, tmp_path):
    hand_in(tmp_path, {"c/a.py": "act = lambda o: o.cargo >= 8", "c/b.py": "act = lambda o: 0"})
    code, out, err = command(
        main, "--class", "c:act", "--env", "solo", "--max-regret", 0.1, "--jobs", 1
    )
    assert code == 1 and "grades.csv" in out
    assert [line.split(":")[1] for line in err.splitlines()] == [" b"]


@pytest.mark.parametrize(
    ("words", "reason"),
    [
        (["--class", "gone"], "not a folder"),
        (["--class", ""], "not a folder"),
        (["--class", "c/empty"], "holds no .py file"),
        (["--class", "c", "steady"], "one folder"),
        (["--class", "c", "--out", "c"], "among the entries"),
        (["--class", "c", "--time-limit", "0"], "time limit"),
        (["--class", "c", "--memory-limit", "2GB"], "memory limit"),
        (["--class", "c", "--function", "a b"], "'a b'"),
        (["--class", "c", "--jobs", "0"], "jobs"),
        (["--class", "c", "--points", "-1"], "points"),
        (["--class", "c", "--full-marks", "1"], "need a number of points"),
        (["steady", "--points", "1"], "--points is for --class"),
        (["steady", "--unconfined"], "--unconfined is for --class"),
        (["z*.py"], "matches z*.py"),
    ],
)
def test_bad_input(command, hand_in, tmp_path, words, reason):
    hand_in(tmp_path, {"c/empty/.keep": ""})
    assert command(main, *words).refused(reason)
    assert [path.name for path in tmp_path.iterdir()] == ["c"]


def test_policies_named_outright_keep_the_working_folder(command, hand_in, tmp_path):
    files = {
        "s/1.py": f"import os\nos.chdir('/')\nprint('moved')\n{KEEPS.format(7)}",
        "s/2.py": KEEPS.format("int(open('low.txt').read())"),
        "s/3.py": "import time\ndef play(o):\n    time.sleep(99)",
        "s/4/bot.ipynb": [KEEPS.format(7)],
        "s/4/model.zip": "",
        "s/Thumbs.db": "",
        "low.txt": "7",
    }
    hand_in(tmp_path, files)
    code, out, err = command(
        main, "s/*", "--env", "solo", "--time-limit", 1, "--out", "o", "--episodes", 100
    )
    one, two, three, four, other, *_ = json.loads(Path("o/report.json").read_text())["policies"]
    assert code == 2 and "3.py: out of time" in err and "moved" not in out
    assert one["value"] == two["value"] == four["value"] > 0 and three["value"] is None
    assert other["kind"] == "bot" and len(one["sha256"]) == 64
    assert [file.read_text() for file in Path("o/printed").iterdir()] == ["moved\n"]


@pytest.mark.skipif(sys.platform == "win32", reason="it has no such signal")
def test_ctrl_c_leaves_no_process_and_no_draft(command, hand_in, tmp_path):
    interrupts = f"import os, time\nos.kill({os.getpid()}, {signal.SIGINT:d})\ntime.sleep(600)"
    hand_in(tmp_path, {"c/a.py": KEEPS.format(8), "c/b.py": interrupts})
    before = psutil.Process().children(recursive=True)
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        words = "--class c --out o --jobs 1 --env solo --unconfined"
        outcome = command(main, *words.split())
    finally:
        signal.signal(signal.SIGINT, handler)
    assert outcome.code == 130 and psutil.Process().children(recursive=True) == before
    assert not list((tmp_path / "o").iterdir())
