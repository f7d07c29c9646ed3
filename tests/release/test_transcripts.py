"""A seed replays the game that it gave when released, and saved networks see the same features.

A change here needs a new env version, so a transcript is never written twice. To pin a new table,
add it below and run this file, which writes those that are missing.
"""

import hashlib
from functools import partial
from itertools import count
from pathlib import Path

import gymnasium
import numpy as np
import pytest

from scc_env import multiagent

TRANSCRIPTS = Path(__file__).parents[1] / "fixtures" / "transcripts"
POT, SOLO, MATCH = "ShipCaptainCrew-v0", "ShipCaptainCrewSolo-v0", "ShipCaptainCrewMatch-v0"
RACE, NIGHT, CHECKUP = (f"ShipCaptainCrew{name}-v0" for name in ("Race", "Night", "Checkup"))
BUST, NINE, TEN = [1] * 15, [4, 3, 6, 6, 5], [6, 5, 4, 4, 6]


def moody(o):
    """Not a bot, so that it is asked as a user's policy is. Some of its answers draw a number."""
    return min(max((o.cargo - 6) / 4, 0), 1)


def choose(observation, step, actions=2):
    """Keep 8 or more, and now and then keep whatever there is, even with no crew.

    At a table with more actions, every third step tries one of those, legal or not.
    """
    if actions > 2 and step % 3 == 2:
        return 2 + step % (actions - 2)
    return int(observation[2] >= 8 or step % 7 == 6)


def resets(episodes, dice):
    """One seed for a stream of episodes, then another. A script starts only the first."""
    yield {"seed": 0, **({"options": {"dice": dice}} if dice else {})}
    yield from [{}] * (episodes - 2)
    yield {"seed": 1}


def seen(observation, info):
    return f"{observation.tolist()} mask {info['action_mask'].tolist()} dice {info['dice']}"


def single(env_id, episodes=12, dice=None, **settings):
    env, steps = gymnasium.make(env_id, **settings), count()
    for arguments in resets(episodes, dice):
        observation, info = env.reset(**arguments)
        yield f"reset {arguments or ''}".strip()
        yield f"       {seen(observation, info)}"
        terminated = truncated = False
        while not (terminated or truncated):
            action = choose(observation, next(steps), env.action_space.n)
            observation, reward, terminated, truncated, info = env.step(action)
            ending = " terminated" * terminated + " truncated" * truncated
            yield f"  {action} -> {seen(observation, info)} reward {reward}{ending}"


def pettingzoo(episodes=4, dice=None, **settings):
    env, steps = multiagent.env(**settings), count()
    for arguments in resets(episodes, dice):
        env.reset(**arguments)
        yield f"reset {arguments or ''}".strip()
        yield f"  all see {[env.observe(agent).tolist() for agent in env.agents]}"
        for agent in env.agent_iter():
            observation, reward, terminated, truncated, info = env.last()
            action = None if terminated or truncated else choose(observation, next(steps))
            ending = " terminated" * terminated + " truncated" * truncated
            yield f"  {agent} {seen(observation, info)} reward {reward}{ending} -> {action}"
            env.step(action)


def encodings(env_id, **settings):
    """One seeded game as indices and as features, and a digest of the whole numbering."""
    fields, index, floats = envs = [
        gymnasium.make(env_id, observation=name, **settings)
        for name in ("fields", "index", "features")
    ]
    yield f"{index.observation_space}, {floats.observation_space}"
    numbering = [tuple(index.unwrapped.decode(s)) for s in range(index.observation_space.n)]
    yield f"sha256 {hashlib.sha256(repr(numbering).encode()).hexdigest()}"
    steps = [env.reset(seed=0) for env in envs]
    for step in range(8):
        (row, *outcome), (number, *_), (levels, *_) = steps
        digest = hashlib.sha256((72 * levels).round().astype(np.uint8).tobytes()).hexdigest()
        yield f"{row.tolist()} index {number} features {digest[:16]}"
        action, ended = choose(row, step, fields.action_space.n), any(outcome[1:3])
        steps = [env.reset() if ended else env.step(action) for env in envs]


def features(env_id, **settings):
    """Three observations' features in full, and a digest of 5,000 more."""
    import torch
    from stable_baselines3.common.preprocessing import preprocess_obs

    from scc_agents.features import ThermometerExtractor

    space = gymnasium.make(env_id, **settings).observation_space
    rows = np.random.default_rng(0).integers(space.nvec, size=(5003, len(space.nvec)))
    extractor = ThermometerExtractor(space)
    # Every feature is a whole number of 72nds, so rounding to those takes out float error only.
    levels = (72 * extractor(preprocess_obs(torch.tensor(rows), space))).round().byte().numpy()
    yield f"{space.nvec.tolist()} -> {extractor.features_dim} features"
    yield f"saved with a model: {list(extractor.state_dict())}"
    for row, each in zip(rows[:3], levels[:3], strict=True):
        yield f"{row.tolist()} -> {' '.join(f'{level / 72:.3g}' for level in each)}"
    yield f"sha256 {hashlib.sha256(levels[3:].tobytes()).hexdigest()}"


MIXED = ["random", "sharp", moody, "threshold-9"]
GAMES = {
    "pot": partial(single, POT, 20),
    "pot-ride": partial(single, POT, players=12),
    "pot-playoff": partial(single, POT, 20, players=12, ties="playoff"),
    "pot-split": partial(single, POT, 20, players=12, ties="split", luck=1),
    "pot-luck": partial(single, POT, players=3, luck=0.4, opponent_luck=[-0.7, 1]),
    "pot-mixed": partial(single, POT, opponents=MIXED),
    "pot-mixed-playoff": partial(single, POT, 20, opponents=MIXED, ties="playoff", luck=0.6),
    "pot-random": partial(single, POT, players=2, seat=1, opponents="random"),
    "pot-scripted-ride": partial(single, POT, 3, BUST * 3 + NINE * 3 + [6, 2], players=3, seat=1),
    "pot-scripted-playoff": partial(
        single, POT, 3, BUST + NINE * 2 + TEN * 2, players=3, seat=1, ties="playoff"
    ),
    "pot-scripted-playoff-of-others": partial(
        single, POT, 3, NINE + TEN * 2, players=3, seat=0, ties="playoff"
    ),
    "pot-scripted-split": partial(single, POT, 3, NINE * 3 + TEN, players=3, ties="split"),
    "solo": partial(single, SOLO),
    "solo-luck": partial(single, SOLO, luck=-0.5),
    "solo-scripted": partial(single, SOLO, 3, [1, 6, 2, 4, 3, 4, 1, 5, 2, 3]),
    "match": partial(single, MATCH, 3),
    "match-of-3": partial(
        single, MATCH, 5, rounds=3, opponents=["random", moody], luck=0.2, opponent_luck=[0, -0.3]
    ),
    "match-scripted": partial(single, MATCH, 3, NINE * 3 + TEN * 3, rounds=2, players=3, seat=2),
    "pettingzoo": pettingzoo,
    "pettingzoo-luck": partial(pettingzoo, players=3, luck=[0.8, 0, -0.5]),
    "pettingzoo-ride": partial(pettingzoo, 3, BUST + NINE * 2, players=3),
    "pettingzoo-playoff": partial(pettingzoo, 3, NINE + BUST + NINE, players=3, ties="playoff"),
    "pettingzoo-split": partial(pettingzoo, 3, TEN + NINE + TEN, players=3, ties="split"),
    "features-pot": partial(features, POT),
    "features-solo": partial(features, SOLO),
    "features-match": partial(features, MATCH),
    "features-match-of-3": partial(features, MATCH, players=3, rounds=3),
    "features-match-1-round": partial(features, MATCH, rounds=1),
    "features-match-100-rounds": partial(features, MATCH, rounds=100),
    # From 1.1.0:
    "race": partial(single, RACE, 3, target=20),
    "race-of-3": partial(single, RACE, 3, target=12, opponents=["picky", moody], reroll="either"),
    "night": partial(single, NIGHT, 3, pots=4),
    "night-rotate": partial(single, NIGHT, 3, pots=3, players=12, start="rotate", luck=0.5),
    "night-scripted": partial(single, NIGHT, 3, NINE * 12, pots=2, players=3, seat=1),
    "night-either": partial(single, NIGHT, 3, pots=2, players=6, reroll="either", throws=4),
    "checkup": partial(single, CHECKUP),
    "pot-either": partial(single, POT, reroll="either", opponents="picky"),
    "pot-2-throws": partial(single, POT, throws=2),
    "solo-5-throws": partial(single, SOLO, throws=5, reroll="either"),
    "match-either": partial(single, MATCH, 3, rounds=2, reroll="either", throws=4),
    "pettingzoo-4-throws": partial(pettingzoo, 3, players=3, throws=4, reroll="either"),
    "encodings-pot": partial(encodings, POT),
    "encodings-pot-either": partial(encodings, POT, players=2, reroll="either", ties="playoff"),
    "encodings-solo": partial(encodings, SOLO),
    "encodings-match": partial(encodings, MATCH, rounds=2),
    "encodings-race": partial(encodings, RACE, target=5),
    "encodings-night": partial(encodings, NIGHT, players=2, pots=2),
    "encodings-checkup": partial(encodings, CHECKUP),
    "features-race": partial(features, RACE),
    "features-night": partial(features, NIGHT),
    "features-either": partial(features, POT, reroll="either", throws=4),
}


@pytest.mark.parametrize("name", GAMES)
def test_the_transcript_has_not_drifted(name):
    assert list(GAMES[name]()) == (TRANSCRIPTS / f"{name}.txt").read_text().splitlines()


if __name__ == "__main__":
    for name, lines in GAMES.items():
        if not (path := TRANSCRIPTS / f"{name}.txt").exists():
            path.write_text("".join(f"{line}\n" for line in lines()))
