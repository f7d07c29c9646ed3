"""The gymnax envs' steps per second beside gymnax's CartPole. It needs the `jax` extra.

Each env is stepped under `jit`, `vmap` and `scan` with random actions, and its observations,
rewards and flags are kept, as a learner's rollout keeps them. They take turns, so that both meet
the same load. On a CPU the times are the process's CPU time, and elsewhere the clock's.
"""

import time
from functools import partial
from typing import Any

import gymnax
import jax

from benchmarks.envs import MATCH, NIGHT, RACE, Burst, compare
from benchmarks.measuring import POT, show
from scc_env.gymnax import make

ENVS, STEPS = 4096, 64
TABLES: dict[str, tuple[str, dict[str, Any]]] = {
    "pot of 4": (POT, {}),
    "pot of 4, index": (POT, {"observation": "index"}),
    "pot of 4, features": (POT, {"observation": "features"}),
    "pot of 20": (POT, {"players": 20}),
    "match of 2": (MATCH, {}),
    "race of 2": (RACE, {}),
    "night of 4": (NIGHT, {}),
}


def rollouts(env: Any, params: Any, *, splitting: bool = True, reusing: bool = False) -> Burst:
    """Without `splitting`, each step's keys are made beforehand, and only the env is timed.

    With `reusing`, each rollout is written over the last, and so needs no new pages of memory.
    """
    clock = time.process_time if jax.default_backend() == "cpu" else time.perf_counter
    reset_key, action_key, key = jax.random.split(jax.random.key(0), 3)
    _, state = jax.vmap(env.reset, (0, None))(jax.random.split(reset_key, ENVS), params)
    actions = jax.random.randint(action_key, (STEPS, ENVS), 0, env.num_actions)
    keys = jax.random.split(key, STEPS if splitting else (STEPS, ENVS))

    def step(state: Any, given: Any) -> Any:
        each = jax.random.split(given[0], ENVS) if splitting else given[0]
        obs, state, *rest, _ = jax.vmap(env.step, (0, 0, 0, None))(each, state, given[1], params)
        return state, (obs, *rest)

    @partial(jax.jit, donate_argnames="spare", keep_unused=True)
    def rollout(state: Any, given: Any, spare: Any) -> Any:
        return jax.lax.scan(step, state, given)

    spare = None

    def burst() -> float:
        nonlocal state, spare
        start = clock()
        state, kept = jax.block_until_ready(rollout(state, (keys, actions), spare))
        spare = kept if reusing else None
        return ENVS * STEPS / (clock() - start)

    burst(), burst()  # These compile it.
    return burst


def main() -> None:
    show("JAX", f"{jax.__version__} on {jax.devices()[0].device_kind}")
    cartpole = gymnax.make("CartPole-v1")
    ours, peer = (rollouts(env, params, splitting=False) for env, params in (make(POT), cartpole))
    compare("pot of 4, keys made beforehand", ours, peer, "CartPole")
    features = make(POT, observation="features")
    ours, peer = (rollouts(env, params, reusing=True) for env, params in (features, cartpole))
    compare("pot of 4, features, memory reused", ours, peer, "CartPole")
    peer = rollouts(*cartpole)
    for name, (env_id, settings) in TABLES.items():
        compare(name, rollouts(*make(env_id, **settings)), peer, "CartPole")


if __name__ == "__main__":
    main()
