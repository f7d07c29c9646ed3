import os
import random
import sys
from dataclasses import replace
from importlib import import_module

import numpy as np
import pytest

from scc_agents import PolicyWarning, evaluate, simulate
from scc_env import PolicyError
from scc_env.checks import ImpurePolicy, WrongTable
from scc_env.engine.table_setup import table_like
from scc_env.policies.unwrapping import table_of
from scc_training.classes.proxies import RemotePolicy
from scc_training.processes.messages import KEPT_OUTPUT, Conditions, Limits
from scc_training.processes.remote_code import CodeRunner
from scc_training.processes.snapshot import snapshot

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="elsewhere the guards are fewer")

PLAY = "\ndef play(o):\n    return o.cargo >= 8\n"
AT_NINE = "import ctypes, os, sys\ndef play(o):\n    if o.cargo == 9:\n        {}\n    return 0\n"
STARTS_CHILDREN = """
import os, subprocess
def note(*pids):
    with open("pids", "a") as file:
        print(*pids, file=file)
note(os.getpid(), subprocess.Popen(["sleep", "600"]).pid)
note(subprocess.Popen(["sleep", "600"], start_new_session=True).pid)
os.system("setsid sleep 600 & echo $! >> pids")
"""


@pytest.fixture(scope="module")
def runner():
    with CodeRunner(Conditions(Limits(60, 300))) as runner:
        yield runner


@pytest.fixture
def table(make):
    return table_of(make(players=2))


@pytest.fixture
def load(runner, table, hand_in, tmp_path, monkeypatch):
    """Run code apart, and give its stand-in."""
    remotes = []

    def run(code, seconds=60, files=(), file="bot.py"):
        conditions = replace(runner.conditions, limits=Limits(seconds, 300))
        monkeypatch.setattr(runner, "conditions", conditions)
        hand_in(tmp_path, {file: code, **dict(files)})
        remotes.append(runner.open(tmp_path / file, "play", tmp_path))
        return RemotePolicy("bot", remotes[-1], table)

    yield run
    for remote in remotes:
        remote.close()


@pytest.mark.parametrize(
    "code",
    [
        f"import os\nos.chdir('/'){PLAY}",
        f"import argparse\nargparse.ArgumentParser().parse_args(){PLAY}",
        f"try:\n    input()\nexcept EOFError:\n    breakpoint(){PLAY}",
        f"import os\nos.fork(){PLAY}",
        "def play(o):\n    from parts import limits\n    return o.cargo >= limits.LOW",
        "def play(o):\n    return o.cargo >= int(open('low.txt').read())",
        "from scc_env import *\nplay = lambda o: Action(isinstance(o, Observation) and o[2] >= 8)",
        "import gymnasium\nenv = gymnasium.make('ShipCaptainCrew-v0', players=2, "
        "observation='index').unwrapped\nplay = [int(env.decode(s).cargo >= 8) for s in env.P]",
        "from scc_agents import batched\nplay = batched(lambda x: x[:, 2] >= 8, 'actions')",
        "import numpy as np\nplay = lambda o: np.array(o)[2] >= 8",
        "class A:\n    def predict(self, x, deterministic):\n"
        "        return x[:, 2] >= 8, None\nplay = A()",
        "class A:\n    probs = 3\n    __call__ = lambda self, o: o.cargo >= 8\nplay = A()",
        "import marshal, pickle, numpy, scc_agents, scc_env.policies.protocol as ours\n"
        "numpy.asarray = numpy.array = marshal.dumps = pickle.loads = None\n"
        f"scc_agents.evaluate = ours.ask = None{PLAY}",
    ],
)
def test_habits_that_leave_the_grade_as_it_is(load, table, tmp_path, code):
    policy = load(code, files={"parts/limits.py": "LOW = 8", "low.txt": "8"})
    assert evaluate(policy, table).value == evaluate("threshold-8", table).value
    assert not list(tmp_path.rglob("__pycache__"))


def test_one_of_our_own_policies(load, table):
    code = "import gymnasium, scc_agents\nenv = gymnasium.make('ShipCaptainCrew-v0', players=2)\n"
    assert evaluate(load(f"{code}play = scc_agents.solve(env).policy"), table).regret < 1e-12


def test_output_is_captured_and_only_its_end_is_kept(load, table, capfd):
    policy = load("import os\ndef play(o):\n    print(o)\n    return os.write(2, b'.' * 999) > 0")
    evaluate(policy, table)
    assert capfd.readouterr() == ("", "")
    assert len(policy.remote.printed()) == KEPT_OUTPUT and "Observation(" in policy.remote.printed()


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("1 / 0", "raised ZeroDivisionError: division by zero, at line 4 of bot.py, on .*cargo=9"),
        ("sys.exit(3)", r"exits with SystemExit\(3\), at line 4"),
        ("os._exit(3)", "exited with code 3, on .*cargo=9"),
        ("raise KeyboardInterrupt", "raised KeyboardInterrupt, at line 4"),
        ("ctypes.string_at(0)", r"crashed Python \(Segmentation fault\), at line 4 .*cargo=9"),
        ("os.killpg(0, 9)", r"crashed Python \(Killed\)"),
        ("os.closerange(3, 999)", "exited with code 0"),
        ("sys.stdin.readline()", "asks for input, at line 4"),
        (
            "[b'x' * 2**20 for _ in range(3000)]",
            r"out of memory \(the limit is 300 MB\), at line 4",
        ),
        ("return 'yes'", "returned 'yes' for .*cargo=9"),
        ("return sys", "returned <module 'sys'"),
        ("return", "returned None"),
    ],
)
def test_a_fault_is_told_with_its_line_and_observation(load, table, fault, message):
    with pytest.raises(PolicyError, match=message):
        evaluate(load(AT_NINE.format(fault)), table)


@pytest.mark.parametrize(
    ("file", "code", "message"),
    [
        ("bot.py", "\nLOW = int(input('From? '))", "^asks for input, at line 2 of bot.py$"),
        ("bot.py", "def play(o)", "^SyntaxError: expected ':', at line 1 of bot.py$"),
        ("bot.py", "def act(o): ...", "^it has no 'play': it defines act$"),
        ("bot.py", "play = 3", "^an agent is a function.* not 3"),
        ("é中.py", "import os\nos.abort()", "at line 2 of é中.py, while loading$"),
        ("a.ipynb", ["%pwd", "!ls\nimport gone"], "'gone', at line 2 of a.ipynb, cell 3$"),
    ],
)
def test_a_fault_while_loading(load, file, code, message):
    with pytest.raises(PolicyError, match=message):
        load(code, file=file)


def test_time_runs_out_once_and_for_all(load, table):
    policy = load(AT_NINE.format("while True: __import__('time').sleep(9)"), seconds=1)
    with pytest.raises(PolicyError, match=r"out of time \(the limit is 1 s\), at line 4 .*cargo=9"):
        evaluate(policy, table)
    with pytest.raises(PolicyError, match="out of time"):
        simulate(policy, table)


def test_after_a_crash_it_can_be_asked_about_another_table(load, table):
    policy = load("import os\nplay = lambda o: os.abort() if o.after > 1 else o.cargo >= 8")
    with pytest.raises(PolicyError, match="crashed"):
        evaluate(policy, table_like(table, players=3, opponents="bar", opponent_luck=0))
    assert evaluate(policy, table).value == evaluate("threshold-8", table).value


@pytest.mark.parametrize(
    "code",
    [
        "import random\nplay = lambda o: o.cargo >= 8 or random.random() < 1e-4",
        "seen = [0]\ndef play(o):\n    seen.append(o.cargo)\n    return o.cargo > seen[-2]",
        "class A:\n    def predict(self, x, deterministic, state=None):\n"
        "        return x[:, 2] > (state or 12), 7\nplay = A()",
    ],
)
def test_chance_and_memory_are_noticed_and_then_played_alike_each_time(load, table, code):
    with pytest.raises(ImpurePolicy):
        evaluate(load(code), table)
    assert simulate(load(code), table, 100) == simulate(load(code), table, 100)


@pytest.mark.parametrize("ending", [PLAY, "os._exit(0)"])
def test_no_process_is_left_behind(load, running, tmp_path, ending):
    try:
        load(STARTS_CHILDREN + ending).remote.close()
    except PolicyError as error:
        assert "exited" in str(error)
    assert len((tmp_path / "pids").read_text().split()) == 4
    assert not running(tmp_path / "pids")


def test_the_memory_of_its_children_counts(load):
    eater = "x = b'x' * 2**29; import time; time.sleep(60)"
    with pytest.raises(PolicyError, match="out of memory"):
        load(f"import subprocess, sys\nsubprocess.run([sys.executable, '-c', {eater!r}])")


def test_without_fork_as_on_macos_and_windows(load, runner, table, monkeypatch):
    monkeypatch.setattr(runner, "conditions", replace(runner.conditions, start_method="spawn"))
    policy = load(f"import os, sys\nprint('spawn_main' in str(sys.orig_argv), os.getpid()){PLAY}")
    assert evaluate(policy, table).value == evaluate("threshold-8", table).value
    spawned, pid = policy.remote.printed().split()
    assert spawned == "True" and int(pid) != os.getpid()


def test_a_warning_about_its_policy_and_how_it_was_read_come_back(load, table):
    code = "import collections, warnings\nwarnings.simplefilter('ignore')\n"
    policy = load(code + "play = collections.defaultdict(int)")
    with pytest.warns(PolicyWarning, match="ROLL at every choice"):
        assert evaluate(policy, table).read_as == "a dict, greedy, on fields"


def test_an_errors_kind_and_fields_come_back_whatever_its_text(load, table):
    with pytest.raises(WrongTable) as raised:
        evaluate(load("play = {(3, 2, 9, 0, 0, 0, 1): 1}"), table)
    assert raised.value.cause.startswith("has no entry") and "defaultdict" in raised.value.advice
    with pytest.raises(PolicyError) as raised:
        evaluate(load("def play(o):\n    raise ValueError('the dict has no such size')"), table)
    assert type(raised.value) is PolicyError


def test_each_function_applied_to_it_meets_its_code_afresh(runner, hand_in, tmp_path):
    hand_in(tmp_path, {"a.py": "from calls import learn", "calls.py": "learn = [].append"})
    remote = runner.open(tmp_path / "a.py", "learn", tmp_path)
    calls = [remote.apply(lambda learn, _, n=n: learn(n) or learn.__self__, 0) for n in (1, 2)]
    assert calls == [[1], [2]]


def test_what_it_would_save_at_exit_is_saved(runner, hand_in, tmp_path):
    code = (
        "import atexit\nlog = open('log', 'w')\nlearn = log.write\natexit.register(learn, ' end')"
    )
    remote = runner.open(hand_in(tmp_path, {"a.py": code}) / "a.py", "learn", tmp_path)
    remote.apply(lambda learn, _: learn("start"), 0)
    remote.close()
    assert (tmp_path / "log").read_text() == "start end"


def test_every_generator_follows_the_seed_even_if_torch_is_imported_late(runner, hand_in, tmp_path):
    draws = "random.random(), np.random.rand(), np.random.default_rng().random(), torch.seeds"
    code = f"import random, numpy as np\ndef learn():\n    import torch\n    return {draws}"
    hand_in(tmp_path, {"a.py": code, "torch.py": "seeds = []\nmanual_seed = seeds.append"})
    remote = runner.open(tmp_path / "a.py", "learn", tmp_path)
    first, again, other = (remote.apply(lambda learn, _: learn(), seed) for seed in (3, 3, 4))
    assert first == again and first[-1] == [3]
    assert all(mine != theirs for mine, theirs in zip(first, other, strict=True))


LIVE = {
    "parts/settings.py": """
import abc, dataclasses, enum, functools, threading, typing
RATE, LOCK = 1, threading.Lock()
class Kind(enum.Enum):
    A = 1
class Pair(typing.NamedTuple):
    kind: Kind
@dataclasses.dataclass
class Config(abc.ABC):
    size = 1
    kinds: list = dataclasses.field(default_factory=list)
    @classmethod
    def name(cls):
        super().__init_subclass__()
        return cls().pair.kind.name
    @functools.cached_property
    def pair(self):
        return Pair(*self.kinds, Kind(1))
""",
    "shared.py": "SEEN = []",
    "live.py": """
from random import random
from numpy.random import rand
from shared import SEEN
LEAST, total = 1, 0
read = lambda: total
def learn(extra=1):
    global total
    import shared
    from parts import settings
    total += 5
    SEEN.append(settings.Config.name())
    return LEAST, extra, settings.RATE, settings.Config.size, read(), shared.SEEN, random(), rand()
""",
}


def test_a_live_function_starts_from_the_callers_state(hand_in, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(hand_in(tmp_path, LIVE))
    live, settings = import_module("live"), import_module("parts.settings")
    live.LEAST, live.learn.__defaults__, settings.RATE, settings.Config.size = 2, (3,), 4, 5
    live.SEEN.append("before")
    data = snapshot(live.learn)
    for name in "live", "parts", "parts.settings", "shared":
        del sys.modules[name]
    (tmp_path / "live.py").write_text(LIVE["live.py"].replace("+= 5", "+= 600"))
    with CodeRunner(Conditions(Limits())) as runner:
        remote = runner.open(data, "", tmp_path)
        for seed in 1, 2:
            seen = remote.apply(lambda learn, _: learn(), seed)
            draws = random.Random(seed).random(), np.random.RandomState(seed).rand()
            assert seen == (2, 3, 4, 5, 5, ["before", "A"], *draws)
