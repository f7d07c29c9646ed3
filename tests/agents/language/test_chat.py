import json
import os
import re
from collections import Counter
from functools import partial
from threading import Event

import gymnasium
import pytest

from scc_agents import PolicyError, chat, evaluate, prompts, simulate, values


class Model:
    """Keeps 8 or more, and notes what it is asked. `fails_after` so many batches, if given."""

    def __init__(self, fails_after=None, reply=None):
        self.asked, self.batches, self.fails_after = Counter(), 0, fails_after
        self.reply = reply or (lambda cargo, times: f"[{'KEEP' if cargo >= 8 else 'ROLL'}]")

    def __call__(self, conversations):
        if self.batches == self.fails_after:
            raise ConnectionError("the server is down")
        self.batches += 1
        for _, user in conversations:
            self.asked[user["content"]] += 1
            cargo = re.search(r"cargo is (\d+)", user["content"])
            yield self.reply(int(cargo[1]) if cargo else 0, self.asked[user["content"]])


@pytest.mark.parametrize(
    ("game", "settings"),
    [
        ("pot", {"players": 2, "observation": "index"}),
        ("pot", {"players": 2, "observation": "text", "reroll": "either"}),
        ("match", {"rounds": 1}),
        ("night", {"players": 2, "pots": 1, "seat": 1, "throws": 2}),
    ],
)
def test_each_choice_is_asked_about_once_whatever_is_computed(make, game, settings):
    env, model = make(game, **settings), Model()
    agent = chat(model)
    result = evaluate(agent, env)
    assert result.value == pytest.approx(evaluate("steady", env).value)
    assert (result.unreadable, len(result.fixes) > 0) == (0, True)
    assert simulate(agent, env, 200).value == simulate("steady", env, 200).value
    values(agent, env)
    assert model.asked == Counter(row["prompt"][1]["content"] for row in prompts(env))


def test_samples_give_a_mix_and_an_unreadable_reply_is_a_roll(make):
    model = Model(reply=lambda cargo, times: ("keep", "roll", "roll", None)[times - 1])
    result = evaluate(chat(model, samples=4), make("solo"))
    assert result.value == pytest.approx(evaluate(lambda obs: 0.25, make("solo")).value)
    assert result.unreadable == 0.25
    assert set(model.asked.values()) == {4}


def test_a_wrapper_may_reword_the_positions(make):
    env, model = make("solo", observation="text"), Model()
    polite = gymnasium.wrappers.TransformObservation(env, "Please: {}".format, None)
    evaluate(chat(model), polite)
    assert [text[:7] for text in model.asked] == ["Please:"] * 22


def test_asking_stops_once_half_the_replies_are_unreadable(make):
    model = Model(reply=lambda cargo, times: "Let me think")
    with pytest.raises(PolicyError, match=r"more than half of its replies, such as 'Let me think'"):
        evaluate(chat(model, batch_size=4), make("solo"))
    assert model.asked.total() == 12
    half = Model(reply=lambda cargo, times: ("keep", "?")[times - 1])
    assert evaluate(chat(half, samples=2), make("solo")).unreadable == 0.5


def test_too_many_prompts_are_refused_before_any_is_sent(make):
    model = Model()
    with pytest.raises(PolicyError, match=r"20,020 prompts .* pass max_prompts=20020"):
        evaluate(chat(model, samples=13), make())
    with pytest.raises(PolicyError, match="too large to solve"):
        simulate(chat(model), make("race", players=3))
    assert not model.asked


@pytest.mark.parametrize(
    ("ask", "words"),
    [
        (lambda batch: ["keep"] * 3, "gave a list of 3 for 22 conversations"),
        (lambda batch: "keep", "gave 'keep' for 22 conversations"),
        (lambda batch: None, "gave None for 22 conversations"),
        (lambda batch: [1] * 22, "gave the reply 1"),
        (lambda batch: batch, "reply is a string, or an assistant's message"),
        (lambda batch: exit(3), "raised SystemExit: 3"),
    ],
)
def test_a_broken_function_is_named(make, ask, words):
    with pytest.raises(PolicyError, match=words):
        evaluate(chat(ask), make("solo"))


def test_a_function_that_hangs_is_left_behind(make):
    released = Event()
    with pytest.raises(PolicyError, match=r"gave no replies to 22 prompts within 0\.01 s"):
        evaluate(chat(lambda batch: released.wait(), timeout=0.01), make("solo"))
    released.set()


def test_a_stopped_run_goes_on_from_its_cache(make, tmp_path):
    path, env = tmp_path / "new" / "replies.jsonl", make("solo")
    with pytest.raises(PolicyError, match="the server is down, after 16 of 22 replies, which"):
        evaluate(chat(Model(fails_after=2), cache=path, batch_size=8), env)
    path.write_bytes(path.read_bytes()[:-20])  # as if it had been killed in mid-line
    for expected in (7, 0):
        model = Model()
        assert evaluate(chat(model, cache=path), env).value == evaluate("steady", env).value
        assert model.asked.total() == expected
    assert len([json.loads(line) for line in path.read_text().splitlines()]) == 22


@pytest.mark.parametrize("other", [{"opponents": "bold"}, {"seat": 0}, {"luck": 1e-6}])
def test_a_cache_is_not_used_at_another_table(make, tmp_path, other):
    model, path = Model(), tmp_path / "replies.jsonl"
    for settings in ({}, other, {}):
        evaluate(chat(model, cache=path), make(players=2, **settings))
    assert model.asked.total() == 286 + len(prompts(make(players=2, **other)))


def test_a_cache_belongs_to_one_model(make, tmp_path, monkeypatch):
    def ask(name, conversations):
        return [name for _ in conversations]

    def asking(name):
        return lambda conversations: [name for _ in conversations]

    def configured(name):
        config = {"model": name}
        return lambda conversations: [config["model"]] * len(conversations)

    def from_the_environment(name):
        monkeypatch.setenv("MODEL", name)
        return lambda conversations: [os.environ["MODEL"]] * len(conversations)

    for number, made in enumerate(
        [partial(partial, ask), asking, configured, from_the_environment]
    ):
        path = tmp_path / f"{number}.jsonl"
        evaluate(chat(made("keep"), cache=path), make("solo"))
        with pytest.raises(PolicyError, match="holds the replies of") as refusal:
            chat(made("roll"), cache=path)
        name = re.search(r"model='(.*)'", str(refusal.value))[1]
        assert name in evaluate(chat(Model(0), cache=path, model=name), make("solo")).read_as


@pytest.mark.parametrize("text", ["my notes", '{"a": 1}\n', "[1]\n"])
def test_another_file_is_not_taken_for_a_cache(tmp_path, text):
    (path := tmp_path / "notes.txt").write_text(text)
    with pytest.raises(PolicyError, match="is not a cache of replies"):
        chat(Model(), cache=path)
    assert path.read_text() == text
    with pytest.raises(PolicyError, match="cannot keep replies in"):
        chat(Model(), cache=tmp_path)
