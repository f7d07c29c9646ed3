"""Steps per second under random actions, resets included, and the speed of simulation.

Each env takes turns with its peer, in short bursts, so that both meet the same load on the machine.
Times are the process's CPU time.
"""

import tracemalloc
from collections.abc import Callable
from statistics import median
from time import process_time
from typing import Any

import gymnasium
import numpy as np

from benchmarks.measuring import POT, command, is_quick, show, spread
from scc_agents import batched, simulate, values

MATCH, RACE, NIGHT = (f"ShipCaptainCrew{name}-v0" for name in ("Match", "Race", "Night"))
BURSTS, SECONDS = (7, 0.04) if is_quick() else (31, 0.08)  # for each env, and of each burst
KEEPS_8 = batched(lambda obs: obs[:, 2] >= 8, "actions")
WARMING = 5  # bursts, which fill the caches
Burst = Callable[[], float]  # plays for a moment, and gives the steps per second

Tables = dict[str, tuple[str, dict[str, Any]]]
SINGLES: Tables = {
    "pot of 4": (POT, {}),
    "pot of 10": (POT, {"players": 10}),
    "match of 2": (MATCH, {}),
    "match of 4": (MATCH, {"players": 4}),
    "race of 2": (RACE, {}),
    "night of 4": (NIGHT, {}),
}
VECTORS: Tables = {
    **SINGLES,
    "pot of 20": (POT, {"players": 20}),
    "pot of 4, either": (POT, {"reroll": "either"}),
    "playoff, bots differ": (POT, {"ties": "playoff", "opponents": ["bar", "bold", "sharp"]}),
    "race of 4": (RACE, {"players": 4}),
    "night of 8": (NIGHT, {"players": 8}),
    "night of 20, 100 pots": (NIGHT, {"players": 20, "pots": 100}),
    "night of 8, not bots": (NIGHT, {"players": 8, "opponents": KEEPS_8}),
}


def random_actions(space: Any, *shape: int) -> Any:
    return np.random.default_rng(0).integers(space.n, size=shape)


def single(env_id: str, **settings: Any) -> Burst:
    env = gymnasium.make(env_id, **settings)
    env.reset(seed=0)
    actions = random_actions(env.action_space, 200).tolist()

    def burst() -> float:
        steps, start = 0, process_time()
        while (seconds := process_time() - start) < SECONDS:
            steps += len(actions)
            for action in actions:
                _, _, terminated, truncated, _ = env.step(action)
                if terminated or truncated:
                    env.reset()
        return steps / seconds

    return burst


def vector(env_id: str, count: int = 4096, **settings: Any) -> Burst:
    """The step after an episode's end only resets it. It takes time, but is not counted."""
    envs = gymnasium.make_vec(env_id, count, "vector_entry_point", **settings)
    envs.reset(seed=0)
    actions = random_actions(envs.single_action_space, min(64, 4_000_000 // count), count)
    calls = filler = 0

    def burst() -> float:
        nonlocal calls, filler
        steps, seconds, least = 0, 0.0, calls + 4
        while seconds < SECONDS or calls < least:
            start = process_time()
            _, _, terminated, truncated, _ = envs.step(actions[calls % len(actions)])
            seconds += process_time() - start
            steps += count - filler
            calls, filler = calls + 1, int(np.count_nonzero(terminated | truncated))
        return steps / seconds

    return burst


def setting_states(name: str, observation: str, count: int = 4096) -> None:
    """The time of setting a state in each env, over that of a step."""
    env_id, settings = VECTORS[name]
    envs = gymnasium.make_vec(env_id, count, observation=observation, **settings)
    exact, actions = values("random", envs), random_actions(envs.single_action_space, count)
    rows = np.random.default_rng(0).choice(np.flatnonzero(exact.visits), count)
    options, ratios = {"state": exact.observations[rows]}, []
    for _ in range(WARMING + BURSTS):
        start = process_time()
        envs.reset(options=options)
        between = process_time()
        for _ in range(10):
            envs.step(actions)
        ratios.append(10 * (between - start) / (process_time() - between))
    show(f"setting states, {name}, {observation}", f"{spread(ratios[WARMING:], '.1f')} steps")


def compare(work: str, ours: Burst, peer: Burst, peer_name: str) -> None:
    for _ in range(WARMING):
        ours()
    rates = [(ours(), peer()) for _ in range(BURSTS)]
    ratios = [own / other for own, other in rates]
    own, other = map(median, zip(*rates, strict=True))
    show(work, f"{own:,.0f}/s, {peer_name} {other:,.0f}/s: {spread(ratios, '.2f')} times")


def scaling(name: str, count: int) -> None:
    env_id, settings = VECTORS[name]
    burst = vector(env_id, count, **settings)
    rate = median(burst() for _ in range(3 if is_quick() else 9))
    tracemalloc.start()
    envs = gymnasium.make_vec(env_id, count, **settings)
    envs.reset(seed=0)
    for _ in range(3):
        envs.step(np.ones(count, dtype=np.int64))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    show(f"{count:,} envs, {name}", f"{1e9 / rate:.0f} ns a step, {peak / 1e6:.0f} MB at peak")


def simulating(work: str, policy: Any, name: str, games: int) -> None:
    env = gymnasium.make(VECTORS[name][0], **VECTORS[name][1])
    start = process_time()
    simulate(policy, env, games)
    show(f"simulate, {work}, {name}", f"{games / (process_time() - start):,.0f} games/s")


def main() -> None:
    blackjack, cartpole = single("Blackjack-v1"), vector("CartPole-v1")
    blackjack(), cartpole()
    for name, (env_id, settings) in SINGLES.items():
        compare(f"single, {name}", single(env_id, **settings), blackjack, "Blackjack")
    for name, (env_id, settings) in VECTORS.items():
        compare(f"4,096 envs, {name}", vector(env_id, **settings), cartpole, "CartPole")
    for name in "pot of 4", "race of 2":
        for observation in "fields", "features", "index":
            setting_states(name, observation)
    for name in "pot of 4", "match of 4":
        for count in (10_000, 100_000, 1_000_000)[: 2 if is_quick() else 3]:
            scaling(name, count)
    simulating("a bot", "sharp", "pot of 4", 100_000)
    simulating("a bot", "sharp", "match of 4", 100_000)
    simulating("a function", lambda o: o.cargo >= 8, "pot of 4", 10_000)
    nights = [command("scc-simulate", "--nights", "100000") for _ in range(1 if is_quick() else 3)]
    show("scc-simulate, 100,000 nights", f"{spread([cost.seconds for cost in nights], '.1f')} s")


if __name__ == "__main__":
    main()
