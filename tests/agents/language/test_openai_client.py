"""The manual's OpenAI client, through `scc-evaluate`, against a mock server on loopback."""

import json
import re
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread

import pytest

from scc_agents import evaluate, prompts
from scc_training.commands.evaluate import main

MANUAL = Path(__file__).parents[3] / "docs/language.md"
KEEPS = "<think>\n<script>alert(1)</script> | `x`\n</think>\n**Keep.**"


@pytest.fixture
def server(monkeypatch):
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            asked.append(request["messages"])
            cargo = int(re.search(r"cargo is (\d+)", request["messages"][1]["content"])[1])
            reply = KEEPS if cargo >= 8 else None if cargo == 7 else r"\boxed{ROLL}"
            self.send_response(200)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(json.dumps({"choices": [{"message": {"content": reply}}]}).encode())

        def log_message(self, *_):
            pass

    asked = []
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as mock:
        Thread(target=mock.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("OPENAI_BASE_URL", f"http://127.0.0.1:{mock.server_port}/v1")
        monkeypatch.setenv("OPENAI_API_KEY", "none")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield asked
        mock.shutdown()


def test_the_report_comes_from_one_set_of_replies_and_shows_them(server, command, make):
    code = re.search(r"# my_model\.py\n(.*?)```", MANUAL.read_text(encoding="utf-8"), re.S)[1]
    Path("my_model.py").write_text(code)
    flags = ("--players", 2, "--seat", 1, "--opponents", "bold", "--episodes", 200, "--out", "out")
    outcome = command(main, "my_model.py:agent", *flags)
    assert outcome.code == 0, outcome.err

    env = make(players=2, seat=1, opponents="bold")
    assert sorted(server, key=str) == sorted((row["prompt"] for row in prompts(env)), key=str)
    report = json.loads(Path("out/report.json").read_text())
    [entry] = (each for each in report["policies"] if each["kind"] == "policy")
    assert entry["value"] == pytest.approx(evaluate("steady", env).value)
    assert entry["unreadable"] == pytest.approx(1 / 11)
    assert "9.1% of its replies" in outcome.out
    kept = next(slip for slip in entry["mistakes"] if slip["text"].startswith("keeps"))
    assert kept["reply"] == KEEPS
    assert f"your cargo is {kept['observation']['cargo']}." in kept["prompt"]
    for page in (Path("out/report.html").read_text(), Path("out/report.md").read_text()):
        assert "&lt;script&gt;alert(1)" in page
        assert "<script>alert" not in page
        assert kept["prompt"].splitlines()[1] in page
        assert "Each opponent keeps a 12" in page
