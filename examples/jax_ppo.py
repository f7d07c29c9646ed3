"""PPO in one file of JAX. Many seeds train in one `vmap`, and each is then evaluated exactly.

python examples/jax_ppo.py --seeds 100 --steps 24e6    # for an accelerator
"""

import argparse
import time
from functools import partial
from typing import NamedTuple

import jax
import jax.numpy as jnp
import optax

from scc_agents import batched, evaluate
from scc_env.gymnax import make

parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
parser.add_argument("--seed", type=int, default=0, help="the first seed")
parser.add_argument("--seeds", type=int, default=8)
parser.add_argument("--steps", type=float, default=1e6, help="for each seed")
args = parser.parse_args()

NUM_ENVS, NUM_STEPS, MINIBATCHES, WIDTH = 1024, 8, 4, 32
LEARNING_RATE, GAE_LAMBDA, CLIP, ENT_COEF, VF_COEF = 1e-2, 0.3, 0.2, 0.05, 0.5
GAMMA = 1.0  # every game ends, and a pot has the same value whenever it is won
UPDATES = max(round(args.steps / (NUM_ENVS * NUM_STEPS)), 1)

env, env_params = make("ShipCaptainCrew-v0", observation="features")
optimizer = optax.adam(optax.linear_schedule(LEARNING_RATE, 0, UPDATES * MINIBATCHES))


class Transition(NamedTuple):
    obs: jax.Array
    action: jax.Array
    log_prob: jax.Array
    value: jax.Array
    reward: jax.Array
    terminated: jax.Array  # the pot is never truncated


def init_network(key):
    sizes = [*env.observation_space(env_params).shape, WIDTH, WIDTH, env.num_actions + 1]
    layers = zip(jax.random.split(key, 3), sizes[:-1], sizes[1:], [1.4, 1.4, 0.01], strict=True)
    return [(gain * jax.random.orthogonal(k, n, m=m), jnp.zeros(m)) for k, n, m, gain in layers]


def network(params, obs):
    """Each action's log-probability, and the value."""
    for weights, bias in params[:-1]:
        obs = jax.nn.relu(obs @ weights + bias)
    outputs = obs @ params[-1][0] + params[-1][1]
    return jax.nn.log_softmax(outputs[..., :-1]), outputs[..., -1]


def of_action(log_probs, action):
    return (log_probs * jax.nn.one_hot(action, env.num_actions)).sum(-1)


def env_step(params, carry, key):
    obs, state = carry
    action_key, step_key = jax.random.split(key)
    log_probs, value = network(params, obs)
    action = jax.random.categorical(action_key, log_probs)
    next_obs, state, reward, terminated, _, _ = jax.vmap(env.step, (0, 0, 0, None))(
        jax.random.split(step_key, NUM_ENVS), state, action, env_params
    )
    log_prob = of_action(log_probs, action)
    return (next_obs, state), Transition(obs, action, log_prob, value, reward, terminated)


def gae(rollout, last_value):
    def backward(carry, step):
        advantage, next_value = carry
        discount = GAMMA * ~step.terminated
        td_error = step.reward + discount * next_value - step.value
        advantage = td_error + discount * GAE_LAMBDA * advantage
        return (advantage, step.value), advantage

    return jax.lax.scan(backward, (jnp.zeros(NUM_ENVS), last_value), rollout, reverse=True)[1]


def loss(params, batch, advantages):
    log_probs, value = network(params, batch.obs)
    value_loss = jnp.square(batch.value + advantages - value)
    ratio = jnp.exp(of_action(log_probs, batch.action) - batch.log_prob)
    advantages = (advantages - advantages.mean()) / (advantages.std() + 1e-8)
    surrogate = jnp.minimum(ratio * advantages, jnp.clip(ratio, 1 - CLIP, 1 + CLIP) * advantages)
    entropy = -(jnp.exp(log_probs) * log_probs).sum(-1)
    return jnp.mean(VF_COEF * value_loss - surrogate - ENT_COEF * entropy)


def gradient_step(carry, minibatch):
    params, opt_state = carry
    updates, opt_state = optimizer.update(jax.grad(loss)(params, *minibatch), opt_state)
    return (optax.apply_updates(params, updates), opt_state), None


def update(carry, key):
    (params, opt_state), games = carry
    games, rollout = jax.lax.scan(
        partial(env_step, params), games, jax.random.split(key, NUM_STEPS)
    )
    advantages = gae(rollout, network(params, games[0])[1])
    # Episodes last a few steps, so a minibatch of consecutive steps needs no shuffle.
    minibatches = jax.tree.map(
        lambda x: x.reshape(MINIBATCHES, -1, *x.shape[2:]), (rollout, advantages)
    )
    learner, _ = jax.lax.scan(gradient_step, (params, opt_state), minibatches)
    return (learner, games), None


def train(seed):
    init_key, reset_key, key = jax.random.split(jax.random.key(seed), 3)
    params = init_network(init_key)
    games = jax.vmap(env.reset, (0, None))(jax.random.split(reset_key, NUM_ENVS), env_params)
    carry = (params, optimizer.init(params)), games
    ((params, _), _), _ = jax.lax.scan(update, carry, jax.random.split(key, UPDATES))
    return params


seeds, start = range(args.seed, args.seed + args.seeds), time.perf_counter()
trained = jax.block_until_ready(jax.jit(jax.vmap(train))(jnp.array(seeds)))
steps, seconds = UPDATES * NUM_ENVS * NUM_STEPS, time.perf_counter() - start
print(f"{len(seeds)} seeds of {steps:,} steps in {seconds:.0f} s, compiling included")

regrets = []
for i, seed in enumerate(seeds):
    params = jax.tree.map(lambda x, i=i: x[i], trained)
    actor = batched(lambda obs, params=params: network(params, obs)[0], "logits", greedy=True)
    result = evaluate(actor, env)
    regrets.append(result.regret)
    print(f"seed {seed}: {result}")
print(f"median {jnp.median(jnp.array(regrets)):.6f}, worst regret={max(regrets):.6f}")
