"""A command tells a user's mistake from a bug of ours."""

from scc_training.commands import advise


def test_a_bug_of_ours_is_not_shown_as_the_users_mistake(command, monkeypatch):
    monkeypatch.setattr(advise, "advice_text", lambda *_: int("not a number"))
    code, _, err = command(advise.main, "--cargo", 8)
    assert code == 70 and "Traceback" in err and "a bug in scc-env" in err


def test_a_users_mistake_has_a_traceback_on_request(command):
    assert command(advise.main, "--cargo", 13).refused("not 13")
    code, _, err = command(advise.main, "--cargo", 13, "--traceback")
    assert code == 2 and "Traceback" in err and "bug" not in err
