"""PPO (Schulman et al., 2017), and A2C, which differs only in its update.

Each iteration collects a rollout, estimates its advantages, and updates the actor and the critic.
The first two are here. The update is Stable-Baselines3's own `PPO.train`, which for each minibatch
standardises the advantages A and takes one Adam step on

    ratio = exp(log_prob - old_log_prob)
    loss = -min(ratio * A, clip(ratio, 1 - clip_range, 1 + clip_range) * A)
           + vf_coef * (V(s) - return)**2 - ent_coef * entropy

`A2C.train` takes one step on the whole rollout, with `-log_prob * A` as the first term.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from stable_baselines3.common.type_aliases import RolloutBufferSamples

from scc_env.arrays import Floats, Ints
from scc_training.learners.decisions import DecisionEnv, TransitionBatch, concatenate
from scc_training.learners.env_group import EnvGroup
from scc_training.learners.hyperparams import A2C, ActorCritic
from scc_training.learners.networks import ActorCriticNetworks
from scc_training.learners.sb3_learner import SB3Learner

FEWEST_TRANSITIONS = 2  # advantages are divided by their standard deviation


class ActorCriticLearner(SB3Learner):
    settings: ActorCritic

    def __init__(self, settings: ActorCritic, envs: EnvGroup, seed: int, device: str) -> None:
        a2c = {"use_rms_prop": False, "normalize_advantage": True}
        extras = a2c if isinstance(settings, A2C) else {}
        super().__init__(settings, envs, seed, device, ActorCriticNetworks, **extras)

    def learn(self, until: int, keep_going: Callable[[], bool]) -> None:
        settings = self.settings
        env = DecisionEnv(self.envs, settings.gamma, int(self.generator.integers(2**63)))
        # By env. A transition can end in a later step, or a later rollout, than its action.
        last_log_probs = np.zeros(self.envs.num_envs, dtype=np.float32)
        steps: list[TransitionBatch] = []
        old_log_probs: list[Floats] = []

        for progress_remaining in self.iterations(until, keep_going):
            # 1. Collect a rollout with the current policy.
            for _ in range(settings.n_steps):
                actions, last_log_probs[env.pending.env_ids] = self.act(env.pending.observations)
                steps.append(env.step(actions))
                old_log_probs.append(last_log_probs[steps[-1].env_ids])
            batch = concatenate(steps)
            if len(batch.actions) < FEWEST_TRANSITIONS:
                continue

            # 2. Estimate the advantages, and the returns that the critic is fitted to.
            values, next_values = self.values(batch)
            td_errors = batch.rewards - values + batch.discounts * next_values
            advantages = gae(td_errors, steps, settings.gae_lambda, self.envs.num_envs)
            returns = values + advantages

            # 3. Update. The entropy bonus falls linearly over the run, as the learning rate does.
            first, final = settings.ent_coef, settings.final_ent_coef
            self.model.ent_coef = final + (first - final) * progress_remaining
            self.model.rollout_buffer = RolloutBuffer(
                observations=batch.observations,
                actions=batch.actions,
                values=values,
                log_probs=np.concatenate(old_log_probs),
                advantages=advantages,
                returns=returns,
                generator=self.generator,
                device=self.model.device,
            )
            self.model.train()
            steps, old_log_probs = [], []

    @torch.no_grad()
    def act(self, observations: Ints) -> tuple[Ints, Floats]:
        """Actions sampled from the policy, and their log-probabilities."""
        log_probs, columns = (x.cpu().numpy() for x in self.model.policy.log_probs(observations))
        cdf = np.exp(log_probs[:-1]).cumsum(axis=0).take(columns, axis=1)
        actions = (self.generator.random(len(columns), dtype=np.float32) >= cdf).sum(axis=0)
        return actions, log_probs.take(actions * log_probs.shape[1] + columns)

    @torch.no_grad()
    def values(self, batch: TransitionBatch) -> tuple[Floats, Floats]:
        """V(s), and V(s') or 0 where the episode has ended, from one pass of the critic."""
        ongoing = batch.discounts.nonzero()[0]
        both = np.concatenate([batch.observations, batch.next_observations.take(ongoing, axis=0)])
        estimates = self.model.policy.predict_values(both).cpu().numpy().ravel()
        next_values = np.zeros(len(batch.actions), dtype=np.float32)
        values, next_values[ongoing] = np.split(estimates, [len(batch.actions)])
        return values, next_values


def gae(
    td_errors: Floats, steps: Sequence[TransitionBatch], gae_lambda: float, num_envs: int
) -> Floats:
    """Generalised advantage estimation (Schulman et al., 2016), along each env's transitions.

        A[t] = td_error[t] + gae_lambda * discount[t] * A[t + 1]

    `td_errors` and the result have one entry for each transition of `steps`, in order.
    """
    next_advantages = np.zeros(num_envs)
    by_step = np.split(td_errors.copy(), np.cumsum([len(step.env_ids) for step in steps[:-1]]))
    for step, advantages in zip(reversed(steps), reversed(by_step), strict=True):
        advantages += gae_lambda * step.discounts * next_advantages[step.env_ids]
        next_advantages[step.env_ids] = advantages
    return np.concatenate(by_step, dtype=np.float32)


@dataclass(frozen=True)
class RolloutBuffer:
    """A rollout of any number of transitions, in the form that `PPO.train` takes."""

    observations: Ints
    actions: Ints
    values: Floats
    log_probs: Floats
    advantages: Floats
    returns: Floats
    generator: np.random.Generator
    device: torch.device

    def get(self, batch_size: int | None = None) -> Iterator[RolloutBufferSamples]:
        """Yield shuffled minibatches of equal size, since a small last one would be noisy."""
        count = len(self.actions)
        batches = max(min(round(count / (batch_size or count)), count // FEWEST_TRANSITIONS), 1)
        columns = self.observations, self.actions, self.values, self.log_probs
        for rows in np.array_split(self.generator.permutation(count), batches):
            batch = (each.take(rows, axis=0) for each in (*columns, self.advantages, self.returns))
            yield RolloutBufferSamples(*(torch.as_tensor(x, device=self.device) for x in batch))
