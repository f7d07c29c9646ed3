import os
import sys
import tracemalloc

import numpy as np
import psutil
import pytest

from scc_agents import batched
from scc_env.sampling import memory


def keep(obs):
    return obs[:, 2] >= 8


@pytest.mark.parametrize("settings", [{}, {"game": "match", "players": 4}, {"render_mode": "ansi"}])
def test_a_number_that_cannot_fit_is_refused_with_the_limit(make_vec, settings):
    with pytest.raises(ValueError, match=r"1,000,000,000,000 envs of .* GiB is available: lower"):
        make_vec(10**12, **settings)


def test_windows_gets_its_limit_from_psutil_and_works_without_it(make_vec, monkeypatch):
    monkeypatch.delattr(os, "sysconf")
    assert memory.machine_memory() == psutil.virtual_memory().total
    monkeypatch.setitem(sys.modules, "psutil", None)
    assert len(make_vec(4).reset(seed=0)[0]) == 4


def test_the_limit_itself_is_allowed(make_vec, monkeypatch, tmp_path):
    (tmp_path / "limit").write_text("1000000\n")
    monkeypatch.setattr(memory, "CONTAINER_LIMITS", [tmp_path / "limit"])
    envs = make_vec(1)
    most = 10**6 // memory.bytes_each(envs.table, envs.single_observation_space, native=True)
    assert make_vec(most).num_envs == most
    with pytest.raises(ValueError, match="lower num_envs"):
        make_vec(most + 1)


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"observation": "features"},
        {"observation": "index"},
        {"game": "night", "pots": 1},
        {"game": "match", "players": 12},
        {"game": "night", "players": 8, "opponents": [*["bar"] * 6, batched(keep, "actions")]},
    ],
)
def test_memory_grows_in_a_line_at_about_the_stated_rate(make_vec, settings):
    def peak(count):
        tracemalloc.start()
        envs = make_vec(count, autoreset_mode="SameStep", **settings)
        kept = envs.reset(seed=0)
        for _ in range(3):
            kept = envs.step(np.ones(count, int))  # noqa: F841 (as a learner would)
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    envs = make_vec(1, **settings)
    stated = memory.bytes_each(envs.table, envs.single_observation_space, native=True)
    assert stated / 2 < (peak(40_000) - peak(20_000)) / 20_000 <= stated
