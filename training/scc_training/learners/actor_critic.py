"""Gathering rollouts of choices for Stable-Baselines3's PPO and A2C."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from stable_baselines3.common.type_aliases import RolloutBufferSamples

from scc_env.arrays import Floats, Ints
from scc_training.learners.arena import Arena
from scc_training.learners.choices import Choices, Lessons, joined
from scc_training.learners.deep import DeepLearner
from scc_training.learners.hyperparams import A2C, ActorCritic
from scc_training.learners.networks import ActorCriticNetworks

FEWEST_LESSONS = 2  # advantages are divided by their spread


@dataclass(frozen=True)
class Rollout:
    """What `train` reads of a `RolloutBuffer`, for a number of lessons that varies."""

    observations: Ints
    actions: Ints
    values: Floats
    log_probs: Floats
    advantages: Floats
    returns: Floats
    generator: np.random.Generator
    device: torch.device

    def get(self, batch_size: int | None = None) -> Iterator[RolloutBufferSamples]:
        """Shuffled batches of equal size, since a small last one would be a step of noise."""
        count = len(self.actions)
        batches = max(min(round(count / (batch_size or count)), count // FEWEST_LESSONS), 1)
        columns = self.observations, self.actions, self.values, self.log_probs
        for rows in np.array_split(self.generator.permutation(count), batches):
            batch = (each.take(rows, axis=0) for each in (*columns, self.advantages, self.returns))
            yield RolloutBufferSamples(*(torch.as_tensor(x, device=self.device) for x in batch))


class ActorCriticLearner(DeepLearner):
    settings: ActorCritic

    def __init__(self, settings: ActorCritic, arena: Arena, seed: int, device: str) -> None:
        a2c = {"use_rms_prop": False, "normalize_advantage": True}
        extras = a2c if isinstance(settings, A2C) else {}
        super().__init__(settings, arena, seed, device, ActorCriticNetworks, **extras)
        self._last_log_probs = np.zeros(arena.size, dtype=np.float32)  # by game
        self._lessons: list[Lessons] = []  # by step, since the last update
        self._log_probs: list[Floats] = []

    def _rollout(self, choices: Choices, remaining: float) -> None:
        for _ in range(self.settings.n_steps):
            self._play(choices)
        if sum(len(lessons.games) for lessons in self._lessons) < FEWEST_LESSONS:
            return
        first, final = self.settings.ent_coef, self.settings.final_ent_coef
        self.model.ent_coef = final + (first - final) * remaining
        self.model.rollout_buffer = self._gathered()
        self._lessons, self._log_probs = [], []
        self.model.train()

    @torch.no_grad()
    def _play(self, choices: Choices) -> None:
        games, observations, _ = choices.asked
        log_probs = self.model.policy.log_probs(observations).cpu().numpy()
        actions = drawn(np.exp(log_probs), self.generator)
        self._last_log_probs[games] = log_probs[actions, np.arange(len(games))]
        lessons = choices.play(actions)
        self._lessons.append(lessons)
        self._log_probs.append(self._last_log_probs[lessons.games])

    @torch.no_grad()
    def _gathered(self) -> Rollout:
        lessons = joined(self._lessons)
        going_on = lessons.discounts.nonzero()[0]
        obs = np.concatenate([lessons.observations, lessons.next_observations.take(going_on, 0)])
        guesses = self.model.policy.predict_values(obs).cpu().numpy().ravel()
        values, next_values = np.split(guesses, [len(lessons.games)])
        surprises = lessons.rewards - values
        surprises[going_on] += lessons.discounts[going_on] * next_values
        advantages = generalised(
            surprises, self._lessons, self.settings.gae_lambda, self.arena.size
        )
        advantages = advantages.astype(np.float32)
        return Rollout(
            lessons.observations,
            lessons.actions,
            values,
            np.concatenate(self._log_probs),
            advantages,
            values + advantages,
            self.generator,
            self.model.device,
        )


def drawn(probs: Floats, generator: np.random.Generator) -> Ints:
    """One move for each column of `probs`, which is (moves, games)."""
    draws = generator.random(probs.shape[1])
    return np.asarray((draws >= probs[:-1].cumsum(axis=0)).sum(axis=0))


def generalised(surprises: Floats, steps: Sequence[Lessons], decay: float, games: int) -> Floats:
    """Generalised advantages: each lesson's surprise, plus a share of its game's later ones."""
    later = np.zeros(games)
    by_step = np.split(surprises.copy(), np.cumsum([len(lessons.games) for lessons in steps[:-1]]))
    for lessons, advantages in zip(reversed(steps), reversed(by_step), strict=True):
        advantages += decay * lessons.discounts * later[lessons.games]
        later[lessons.games] = advantages
    return np.concatenate(by_step)
