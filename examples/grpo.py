"""GRPO and RLOO, with each group of episodes played from one start state.

    scc-benchmark grpo.py:grpo grpo.py:rloo ppo --tasks pot,night    # as learners
    python grpo.py    # each estimator's bias and variance, against the exact policy gradient

The policy is a softmax of a linear function of the features. It takes one gradient step for each
batch, so GRPO's clipped ratio is always 1. There is no KL penalty, and no division by length.
"""

import gymnasium
import numpy as np
from scipy.special import softmax

from scc_agents import batched, values

GROUPS, GROUP_SIZE, STEP_KL, DAMPING = 32, 8, 0.05, 0.1
MEASURED_GROUPS = 4000  # in each batch


# Each estimator turns returns, (groups, group size), into the weights of the episodes' scores.
def reinforce_advantages(returns):
    return returns


def rloo_advantages(returns):
    """Each return less the mean of the others in its group."""
    others = (returns.sum(axis=1, keepdims=True) - returns) / (GROUP_SIZE - 1)
    return returns - others


def grpo_advantages(returns):
    """Each return less its group's mean, over its group's standard deviation."""
    centred = returns - returns.mean(axis=1, keepdims=True)
    return centred / (returns.std(axis=1, keepdims=True) + 1e-8)


def logits(weights, observations):
    return observations @ weights[:-1] + weights[-1]


def with_bias(observations):
    return np.column_stack([observations, np.ones(len(observations))])


def play_groups(envs, weights, rng, shared=True):
    """Play one group of episodes for each env. Unless `shared`, each episode has its own start.

    It gives the returns, (groups, group size), and for each episode its score: the gradient of the
    log-probability of all its actions. An env that finishes takes the next episode that waits.
    """
    if shared:
        starts = envs.reset()[0].repeat(GROUP_SIZE, axis=0)
    else:
        starts = np.concatenate([envs.reset()[0] for _ in range(GROUP_SIZE)])
    count = len(starts)  # Envs with nothing left to play write to one spare row.
    returns, scores = np.zeros(count + 1), np.zeros((count + 1, *weights.shape))
    episodes, waiting = np.arange(envs.num_envs), envs.num_envs
    observations, _ = envs.reset(options={"state": starts[episodes]})
    while (episodes < count).any():
        legal = np.where(envs.action_masks(), logits(weights, observations), -np.inf)
        actions = (legal + rng.gumbel(size=legal.shape)).argmax(axis=1)
        surprise = np.eye(legal.shape[1])[actions] - softmax(legal, axis=1)
        scores[episodes] += with_bias(observations)[:, :, None] * surprise[:, None]
        _, rewards, done, _, _ = envs.step(actions)
        returns[episodes] += rewards
        episodes[done] = np.minimum(waiting + np.arange(done.sum()), count)
        waiting += done.sum()
        options = {"state": starts[episodes % count], "reset_mask": done}
        observations, _ = envs.reset(options=options)
    return returns[:-1].reshape(-1, GROUP_SIZE), scores[:-1].reshape(-1, GROUP_SIZE, weights.size)


def gradients(advantages, scores):
    """(groups, weights): each group's estimate of the policy gradient."""
    return (advantages[:, :, None] * scores).mean(axis=1)


def new_weights(envs):
    return np.zeros((envs.single_observation_space.shape[0] + 1, envs.single_action_space.n))


def train(task, advantages):
    """Take natural gradient steps, since the features overlap, until the budget ends the loop."""
    envs = task.make_vec(GROUPS, observation="features", autoreset_mode="Disabled")
    rng, weights = np.random.default_rng(task.seed), new_weights(envs)
    task.watch(batched(lambda obs: logits(weights, obs), "logits", greedy=True, masked=True))
    while True:
        returns, scores = play_groups(envs, weights, rng)
        gradient = gradients(advantages(returns), scores).mean(axis=0)
        flat = scores.reshape(-1, weights.size)
        fisher = flat.T @ flat / len(flat) + DAMPING * np.eye(weights.size)
        step = np.linalg.solve(fisher, gradient)
        weights += (2 * STEP_KL / (step @ gradient + 1e-12)) ** 0.5 * step.reshape(weights.shape)


def grpo(task):
    train(task, grpo_advantages)


def rloo(task):
    train(task, rloo_advantages)


def exact_gradient(envs, weights):
    """The sum over s and a of visits(s) π(a|s) A(s, a) ∇ logit(s, a)."""
    exact = values(batched(lambda obs: logits(weights, obs), "logits", masked=True), envs)
    by_logit = exact.visits[:, None] * exact.probs * exact.advantages
    return (with_bias(exact.observations).T @ by_logit).ravel()


def measure(batch_count=200):
    """Compare the estimators at the pot of four, for the policy that flips a coin."""
    settings = {"observation": "features", "autoreset_mode": "Disabled"}
    envs = gymnasium.make_vec("scc_env:ShipCaptainCrew-v0", MEASURED_GROUPS, **settings)
    envs.reset(seed=0)
    rng, weights = np.random.default_rng(1), new_weights(envs)
    exact = exact_gradient(envs, weights)
    estimators = {
        "REINFORCE": reinforce_advantages,
        "GRPO": grpo_advantages,
        "RLOO": rloo_advantages,
    }
    print("estimator  starts    length         angle  noise  variance")
    for shared in False, True:
        found = {name: [] for name in estimators}
        for _ in range(batch_count):
            returns, scores = play_groups(envs, weights, rng, shared)
            for name, advantages in estimators.items():
                found[name].append(gradients(advantages(returns), scores))
        for name, batches in found.items():
            estimates = np.concatenate(batches) / np.linalg.norm(exact)
            along = estimates @ exact / np.linalg.norm(exact)
            length, margin = along.mean(), 2 * along.std() / len(along) ** 0.5
            angle = np.degrees(np.arccos(length / np.linalg.norm(estimates.mean(axis=0))))
            # A step size can undo the length, so the variance is for an estimate of length 1.
            variance = estimates.var(axis=0).sum() / length**2
            noise = np.degrees(((variance - along.var() / length**2) / len(along)) ** 0.5)
            print(
                f"{name:10} {'shared' if shared else 'separate':9} {length:.3f} ± {margin:.3f}"
                f" {angle:5.1f}° {noise:5.1f}° {variance:9.1f}"
            )
    print(f"RLOO's length: estimate={length:.3f}, margin={margin:.3f}, exact=1")


if __name__ == "__main__":
    measure()
