"""One random policy, in every kind of agent, encoding and wrapper, has one value.

An agent with two readings is refused, with a printed line that gives the value.
"""

import io
import json
import re
from collections import defaultdict
from functools import cache
from types import SimpleNamespace

import gymnasium
import numpy as np
import pandas as pd
import pytest
import torch
from gymnasium import spaces, wrappers
from stable_baselines3.common.vec_env import DummyVecEnv

from scc_agents import PolicyError, batched, evaluate, single
from scc_env import Move
from scc_env.observations.layout import flat
from scc_env.observations.states import legal_at

pytestmark = pytest.mark.filterwarnings("error::scc_agents.PolicyWarning")
TABLES = {
    "pot": ("ShipCaptainCrew-v0", {"players": 2}),
    "match": ("ShipCaptainCrewMatch-v0", {"rounds": 1, "throws": 2}),
    "night": ("ShipCaptainCrewNight-v0", {"players": 2, "pots": 1, "throws": 2, "seat": 0}),
}


@pytest.fixture(autouse=True)
def one_repeat(monkeypatch):
    """These agents are not random, so asking each choice twice is enough."""
    monkeypatch.setattr("scc_env.policies.guards.SECOND_ASKS", (1, 20_000))


def mapped(function, space):
    return lambda env: wrappers.TransformObservation(env, function, space)


# Each has the env's encoding, and what is wrapped around it.
VIEWS = {
    "fields": ("fields", None),
    "features": ("features", None),
    "index": ("index", None),
    "one-hot": ("fields", wrappers.FlattenObservation),
    "doubled": ("fields", mapped(lambda x: 2.0 * x, spaces.Box(0, 99))),
    "tuple": ("fields", mapped(lambda x: tuple(x.tolist()), spaces.Space())),
    "text": ("index", mapped(lambda s: f"state {s}", spaces.Text(20))),
    "rewards": ("index", lambda env: wrappers.TransformReward(env, lambda r: 2 * r - 1)),
}


def key(observation):
    """One key for an observation, whatever its type. It raises on a batch."""
    if isinstance(observation, str):
        return str(observation)
    return tuple(np.atleast_1d(np.asarray(observation, float)).tolist())


@cache
def case(table, view):
    """A random Q table, and the policy that takes its best legal move."""
    (env_id, settings), (encoding, wrap) = TABLES[table], VIEWS[view]
    bare = gymnasium.make(env_id, observation=encoding, **settings)
    env, layout = wrap(bare) if wrap else bare, bare.unwrapped.table.layout
    rows = bare.unwrapped.table.index.rows
    seen = [bare.unwrapped.encoding.one(tuple(row)) for row in rows.tolist()]
    seen = list(map(env.observation, seen)) if hasattr(env, "observation") else seen
    q = np.random.default_rng(len(rows)).normal(size=(len(rows), layout.moves))
    moves = np.where(legal_at(rows, layout), q, -np.inf).argmax(axis=1)
    by_row = dict(zip(map(tuple, rows.tolist()), moves.tolist(), strict=True))

    def by_name(observation):
        return observation.rolls_left and by_row[flat(observation)]

    numbers = {key(each): number for number, each in enumerate(seen)}
    return SimpleNamespace(
        env=env,
        seen=seen,
        q=q,
        moves=moves,
        by_name=by_name,
        one=lambda observation: numbers[key(observation)],
        many=lambda batch: [
            numbers[key(each)]
            for each in (zip(*batch, strict=True) if type(batch) is tuple else batch)
        ],
        value=evaluate(by_name, gymnasium.make(env_id, **settings)).value,
    )


def having(**methods):
    return SimpleNamespace(**methods)


def module(forward):
    return type("Net", (torch.nn.Module,), {"forward": lambda _, x: forward(x)})()


def through_csv(frame):
    return pd.read_csv(io.StringIO(frame.to_csv()), index_col=0)


def labels(c):
    return [
        each if isinstance(each, str | int) else tuple(np.asarray(each).tolist()) for each in c.seen
    ]


def named_columns(c):
    frame = pd.DataFrame(c.q, columns=[Move(move).name.lower() for move in range(c.q.shape[1])])
    return frame.iloc[::-1, ::-1]


FOR_ANY_VIEW = {
    "function by name": lambda c: c.by_name,
    "function": lambda c: lambda obs: c.moves[c.one(obs)],
    "single actions": lambda c: single(lambda obs: c.moves[c.one(obs)]),
    "single names": lambda c: single(lambda obs: Move(c.moves[c.one(obs)]).name),
    "single values": lambda c: single(lambda obs: tuple(c.q[c.one(obs)]), "values"),
    "batched actions": lambda c: batched(lambda x: c.moves[c.many(x)], "actions"),
    "batched logits": lambda c: batched(lambda x: c.q[c.many(x)], "logits", greedy=True),
    "batched probs": lambda c: batched(lambda x: np.eye(c.q.shape[1])[c.moves[c.many(x)]], "probs"),
    "predict for one": lambda c: having(predict=lambda obs: c.moves[c.one(obs)]),
    "predict for many": lambda c: having(predict=lambda x: c.q[c.many(x)]),
    "predict as in SB3": lambda c: having(
        predict=lambda x, deterministic: (c.moves[c.many(x)], None)
    ),
    "module for one": lambda c: module(lambda obs: torch.tensor(c.q[c.one(obs)])),
    "module for many": lambda c: module(lambda x: torch.tensor(c.q[c.many(x)])),
    "dict of actions": lambda c: dict(zip(labels(c), c.moves, strict=True)),
    "dict of values": lambda c: defaultdict(list, zip(labels(c), c.q, strict=True)),
    "dict by pair": lambda c: {
        (label, move): value
        for label, row in zip(labels(c), c.q, strict=True)
        for move, value in enumerate(row)
    },
    "dict from JSON": lambda c: json.loads(
        json.dumps(
            {str(label): dict(enumerate(row)) for label, row in zip(labels(c), c.q, strict=True)}
        )
    ),
}
FOR_THE_INDEX = {
    "array of actions": lambda c: c.moves,
    "array of values": lambda c: c.q,
    "array of probabilities": lambda c: np.where(
        np.eye(c.q.shape[1])[c.moves], 0.7, 0.3 / (c.q.shape[1] - 1)
    ),
    "list": lambda c: c.q.tolist(),
    "tensor": lambda c: torch.tensor(c.q, requires_grad=True),
    "embedding": lambda c: torch.nn.Embedding.from_pretrained(torch.tensor(c.q)),
    "function that gives values": lambda c: lambda s: c.q[s],
    "function of a dict": lambda c: lambda s, moves=dict(enumerate(c.moves)): moves.get(s, 0),  # noqa: B008
    "DataFrame": named_columns,
    "DataFrame from CSV": lambda c: through_csv(pd.DataFrame(c.q).iloc[::-1, ::-1]),
    "Series of names from CSV": lambda c: through_csv(
        pd.Series([Move(move).name for move in c.moves])
    ),
    "Series by pair": lambda c: named_columns(c).stack(),
}


def values_of(agent, env, refusals=0):
    """Its value, or those that a refusal's printed lines lead to, with the number of refusals."""
    try:
        return [(evaluate(agent, env).value, refusals)]
    except PolicyError as error:
        lines = re.findall(r"(?:single|batched)\(agent[^()]*\)", str(error))
        assert lines and refusals < 2, error
    names = {"single": single, "batched": batched, "agent": agent}
    return [each for line in lines for each in values_of(eval(line, names), env, refusals + 1)]


@pytest.mark.parametrize("view", VIEWS)
@pytest.mark.parametrize("table", TABLES)
def test_every_kind_of_agent_has_the_value_of_its_policy(table, view):
    c = case(table, view)
    kinds = FOR_ANY_VIEW | (FOR_THE_INDEX if view in ("index", "rewards") else {})
    for name, kind in kinds.items():
        found = values_of(kind(c), c.env)
        assert any(abs(value - c.value) < 1e-12 for value, _ in found), name
        if table != "night" and name not in (
            "array of probabilities",
            "function that gives values",
        ):
            assert found == [(pytest.approx(c.value), 0)], name


@pytest.mark.parametrize("vector", [gymnasium.vector.SyncVectorEnv, DummyVecEnv])
@pytest.mark.parametrize("view", ["features", "one-hot", "rewards"])
def test_a_vector_env_shows_what_its_members_do(vector, view):
    c = case("pot", view)
    for name, kind in FOR_ANY_VIEW.items():
        assert evaluate(kind(c), vector([lambda: c.env])).value == pytest.approx(c.value), name
