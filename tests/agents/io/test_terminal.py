import os
import subprocess
import sys

import pytest

from scc_agents.io.terminal import command_line


@pytest.mark.parametrize("platform", ["linux", "win32"])
def test_usual_words_are_quoted_alike_for_every_shell(monkeypatch, platform):
    monkeypatch.setattr(sys, "platform", platform)
    words = ["scc-train", "-i", "logs/ppo/é-v0_1", "Ann's run", "R&D", "net_arch:[8,8]"]
    assert command_line(words) == 'scc-train -i logs/ppo/é-v0_1 "Ann\'s run" "R&D" "net_arch:[8,8]"'


@pytest.mark.skipif(os.name == "nt", reason="it needs a POSIX shell")
def test_a_posix_shell_reads_back_every_word():
    words = ["", "a b", "$HOME", "`id`", 'a"b', "it's!", "a\\", "*", "~", "a;b", "#", "{a,b}"]
    line = command_line(["printf", "%s\n", *words])
    assert subprocess.check_output(line, shell=True, text=True).splitlines() == words


def test_windows_gets_double_quotes_and_a_second_form_if_powershell_would_expand_them(monkeypatch):
    monkeypatch.setattr(sys, "platform", "win32")
    assert command_line(["go", r"C:\a\b", "my dir\\"]) == r'go "C:\a\b" "my dir\\"'
    assert command_line(["go", "it's $5"]) == """go "it's $5" (in PowerShell: go 'it''s $5')"""
