"""What every command does with its flags and its streams."""

import errno
import io
import os
import sys
import warnings

import pytest
from rich.console import Console

from scc_agents.io.parsing import literal
from scc_agents.io.terminal import legible
from scc_training.commands import cli


def run(work, *words):
    parser = cli.Parser("tool", "")
    parser.add_argument("-s", "--seed", type=literal)
    parser.add_argument("--set", nargs="+")
    return parser.run(work, words)


def chatter(done, code):
    def work(args):
        for stream in (sys.stdout, sys.stderr):
            print("words\n" * 10_000, file=stream)
            Console(file=stream).print("words")  # Rich answers a closed pipe with exit code 1
        done.append(True)
        return code

    return work


@pytest.fixture
def pipe():
    """Make a pipe's two ends."""
    ends = []

    def make():
        ends.extend(map(os.fdopen, os.pipe(), "rw"))
        return ends[-2:]

    yield make
    for end in ends:
        end.close()  # raises if anything is still waiting to be written


@pytest.mark.parametrize("code", [0, 1])
@pytest.mark.parametrize("closed", ["at the far end", "from the start"])
def test_the_work_is_done_and_keeps_its_exit_code_when_nobody_reads(
    monkeypatch, pipe, closed, code
):
    for name in ("stdout", "stderr"):
        reader, writer = pipe()
        reader.close()
        monkeypatch.setattr(sys, name, writer if closed == "at the far end" else None)
    monkeypatch.setattr(sys, "stdin", io.StringIO())
    done = []
    assert run(chatter(done, code)) == code and done


def test_questions_that_nobody_can_see_get_no_answer(monkeypatch, pipe):
    (reader, stdout), (stdin, keys) = pipe(), pipe()
    reader.close()
    print("yes", file=keys, flush=True)
    monkeypatch.setattr(sys, "stdout", stdout)
    monkeypatch.setattr(sys, "stdin", stdin)

    def ask(args):
        with pytest.raises(EOFError):
            input("Again?")
        return 0

    assert run(ask) == 0


def test_output_that_is_lost_to_a_full_disk_is_an_error(monkeypatch, capsys):
    class Full(io.StringIO):
        def write(self, text):
            raise OSError(errno.ENOSPC, "No space left")

    monkeypatch.setattr(sys, "stdout", Full())
    monkeypatch.setattr(sys, "stdin", io.StringIO())
    done = []
    assert run(chatter(done, 0)) == 2 and done
    assert capsys.readouterr().err.endswith("cannot write to standard output (No space left)\n")


@pytest.mark.parametrize(
    ("encoding", "shown"),
    [
        ("ascii", r"+-+|o# 1 +/- 2 Zo\xeb"),
        ("latin-1", "+-+|o# 1 ± 2 Zoë"),
        ("utf-8", "╭─╮│●▄ 1 ± 2 Zoë"),
    ],
)
def test_what_a_terminal_cannot_show_is_respelled(monkeypatch, encoding, shown):
    text = "╭─╮│●▄ 1 ± 2 Zoë"
    for name in ("stdout", "stderr"):
        monkeypatch.setattr(sys, name, io.TextIOWrapper(io.BytesIO(), encoding))
    run(lambda args: print(text, end="") or print(text, end="", file=sys.stderr))
    assert sys.stdout.buffer.getvalue() == sys.stderr.buffer.getvalue() == shown.encode(encoding)
    assert legible(text) == shown


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("1e4", 10_000),
        ("2.5E3", 2500),
        ("[1e2,32]", [100, 32]),
        ("1e-4", 0.0001),
        ("1e30", 1e30),  # as a whole number it would be another one
        ("2-10", "2-10"),
        ("1if", "1if"),
    ],
)
def test_literals(text, value):
    assert repr(literal(text)) == repr(value)


@pytest.mark.parametrize(
    ("words", "said"),
    [
        ("-s 1 --seed 2", "tool: warning: --seed is given twice: 2 replaces 1\n"),
        ("-s 2 --set a:1 a:2", "tool: warning: a is given twice: 2 replaces 1\n"),
        ("-s 2 --seed 2 --set a:1 a:1", ""),
    ],
)
def test_a_value_is_never_dropped_in_silence(capsys, words, said):
    def work(args):
        cli.pairs("--set", args.set)
        return args.seed

    with warnings.catch_warnings(action="default"):
        assert run(work, *words.split()) == 2
    assert capsys.readouterr().err == said
