"""Faults planted in targets, losses and training loops, each with its expected verdict."""

from collections.abc import Callable
from typing import Any, NamedTuple

from scc_agents import check_loss, check_returns
from scc_env.checks import InputError
from tests.agents.checking.planted.loops import dqn, trust_region
from tests.agents.checking.planted.losses import a2c, ppo, reinforce
from tests.agents.checking.planted.targets import (
    OWN,
    gae,
    grpo,
    monte_carlo,
    n_step,
    n_step_replay,
    q_lambda,
    replay,
)


class Case(NamedTuple):
    learner: Callable[..., dict[str, Any]]
    switches: str  # separated by commas
    expected: str  # the faults' names, or else the verdict
    reported: str = ""  # where such a bug has happened, separated by semicolons

    def run(self, seed: int, own_numbers: bool = True) -> str:
        """Check the learner's own values and rewards, or else its critic."""
        arguments = self.learner(seed, self.switches.split(", ") + [OWN] * own_numbers)
        try:
            result = check_loss(**arguments) if "loss" in arguments else check_returns(**arguments)
        except InputError:
            return "refused"
        return ", ".join(result.faults) or result.verdict

    def __str__(self) -> str:
        return f"{self.learner.__name__}: {self.switches or 'plain'}"


RIGHT = [
    *(Case(each, "", "sound") for each in (gae, q_lambda, n_step, replay, n_step_replay, a2c, ppo)),
    *(Case(each, "scaled rewards", "sound") for each in (gae, q_lambda, n_step, replay)),
    *(Case(each, "standardised", "sound") for each in (gae, monte_carlo, a2c, ppo)),
    Case(gae, "standardised, scaled rewards", "sound"),
    *(Case(gae, each, "sound") for each in ("skips truncations", "skips the last step")),
    *(Case(replay, each, "sound") for each in ("masks", "soft")),
    *(Case(each, "", "sound") for each in (monte_carlo, reinforce, dqn, trust_region)),
    Case(replay, "double", "sound"),
    *(Case(grpo, each, "sound") for each in ("", "unscaled", "leave one out")),
    Case(grpo, "median", "inconclusive"),
    Case(ppo, "reference, clip higher", "sound"),
    Case(ppo, "gaussian, dual clip", "sound"),
    Case(a2c, "huber, sum", "sound"),
    Case(a2c, "gaussian", "sound"),
    Case(ppo, "gaussian, clipped value", "sound"),
    Case(ppo, "standardised inside, huber", "sound"),
    Case(ppo, "first minibatch", "sound"),
    Case(ppo, "kl penalty", "sound"),
]

IN_TARGETS = [
    Case(
        gae,
        "done masks",
        "truncation-as-end",
        "vwxyzjn/cleanrl#198; Stable-Baselines3 1.4.0; pytorch/rl#1661; luchris429/purejaxrl; "
        "jsboige/CoursIA#7825",
    ),
    Case(replay, "done masks", "truncation-as-end", "Stable-Baselines3 1.1.0"),
    Case(gae, "flags early", "done-shifted", "Stable-Baselines3, before 1.0"),
    Case(gae, "flags late", "done-shifted", "RoboVerseOrg/RoboVerse#814"),
    Case(
        gae,
        "own state",
        "bootstraps-own-state",
        "Denys88/rl_games#128; skrl; leggedrobotics/rsl_rl#151; brax 0.14; Motphys/UniLab#240",
    ),
    Case(
        gae,
        "own state, stale last value",
        "bootstraps-own-state, wrong-last-value",
        "openai/spinningup#233",
    ),
    Case(gae, "no mask", "bootstraps-past-end", "RLinf/RLinf#661"),
    Case(gae, "filler", "autoreset-filler", "Denys88/rl_games@9f44993"),
    Case(
        replay, "reset stored", "reset-as-next", "EdanToledo/Stoix@8554ff8; Stable-Baselines3 1.6.0"
    ),
    Case(
        gae, "reset stored, terminated cuts", "trace-crosses-episodes, reset-as-next", "skrl 1.4.0"
    ),
    Case(gae, "stale last value", "wrong-last-value", "Stable-Baselines3, before 1.0"),
    Case(gae, "no last value", "wrong-last-value", "vwxyzjn/cleanrl#16"),
    Case(gae, "terminated cuts", "trace-crosses-episodes", "pytorch/rl#2773"),
    Case(q_lambda, "mask on the value alone", "trace-crosses-episodes", "vwxyzjn/cleanrl@1ed80620"),
    Case(q_lambda, "not recursive", "unexplained", "keraJLi/rejax@d8bf47a"),
    Case(gae, "value zeroed before termination", "unexplained", "ray-project/ray#57683"),
    Case(gae, "deltas a step off", "unexplained", "EdanToledo/Stoix#142"),
    Case(gae, "wrong axis", "unexplained", "tensorflow/agents#651"),
    Case(n_step_replay, "last action", "inconclusive", "Curt-Park/rainbow-is-all-you-need#9"),
    Case(
        gae,
        "skips truncations, skips every end",
        "unexplained",
        "ikostrikov/pytorch-a2c-ppo-acktr-gail@14f3ac1",
    ),
    Case(replay, "masks, max over illegal", "sound", "thu-ml/tianshou#309"),
    Case(replay, "soft, probs", "sound", "pytorch/rl#1750"),
    Case(replay, "next reward at the end", "sound", "aimacode/aima-python#1337"),
    Case(n_step, "last steps left out", "sound", "instadeepai/Mava#355"),
    Case(gae, "done masks, filler", "truncation-as-end, autoreset-filler"),
    Case(gae, "done masks, standardised", "truncation-as-end"),
    Case(gae, "done masks, flags late", "done-shifted, truncation-as-end"),
    Case(gae, "no discount", "no-discount"),
    Case(gae, "swapped", "wrong-discount, wrong-lambda"),
    Case(gae, "no cut, scaled rewards", "trace-crosses-episodes"),
    Case(gae, "last reward only", "lost-rewards"),
    Case(gae, "rewards late", "wrong-rewards"),
    Case(gae, "next is current", "current-as-next"),
    Case(gae, "values not added", "advantages-as-returns"),
    Case(
        gae,
        "no discount, no mask, own state, no last value",
        "bootstraps-past-end, bootstraps-own-state, wrong-last-value, no-discount",
    ),
    Case(n_step, "gamma once", "n-step-discount"),
    Case(n_step, "always gamma^n", "n-step-discount"),
    Case(n_step, "no cut", "trace-crosses-episodes"),
    Case(n_step, "done masks, gamma once", "truncation-as-end, n-step-discount"),
    Case(n_step, "no last value", "wrong-last-value"),
    Case(n_step_replay, "gamma once", "n-step-discount"),
    Case(replay, "filler", "autoreset-filler"),
    Case(replay, "no mask", "bootstraps-past-end"),
    Case(replay, "no discount", "no-discount"),
    Case(replay, "min for max", "sound"),
    *(Case(grpo, each, "wrong-group-baseline") for each in ("wrong axis", "whole batch", "tiled")),
    Case(grpo, "sign", "advantage-sign"),
    Case(grpo, "no discount", "no-discount"),
    Case(grpo, "squared", "unexplained"),
    Case(monte_carlo, "no cut", "trace-crosses-episodes"),
    Case(monte_carlo, "no discount, standardised", "no-discount"),
    Case(monte_carlo, "not reversed", "returns-reversed"),
]

IN_LOSSES = [
    Case(ppo, "entropy sign", "entropy-sign", "pukkapies/dl-imperial-maths#8"),
    Case(ppo, "one action", "entropy-of-one-action", "noahfarr/rlx#3"),
    Case(ppo, "no entropy term", "inconclusive", "skrl 2.0.0"),
    Case(ppo, "value loss clamped", "value-loss-clamped", "ray-project/ray#22171"),
    Case(ppo, "value itself clamped", "inconclusive", "vwxyzjn/cleanrl@ee728e92"),
    Case(ppo, "standardised between the terms", "clip-without-min", "pytorch/rl#1033"),
    Case(reinforce, "graph cut", "no-gradient", "kengz/SLM-Lab#133"),
    Case(a2c, "graph cut", "inconclusive"),
    Case(ppo, "a batch of one", "refused", "DLR-RM/stable-baselines3#1028"),
    Case(ppo, "kl reversed", "sound", "vwxyzjn/cleanrl@7dc0baef"),
    Case(ppo, "logits as probs", "sound", "thu-ml/tianshou@9491c797"),
    Case(ppo, "other temperature when acting", "sound", "CarperAI/trlx#107"),
    Case(ppo, "mask only when acting", "sound", "AgileRL/AgileRL#487"),
    *(Case(each, "sign", "advantage-sign") for each in (a2c, ppo)),
    *(Case(each, "advantage column", "advantage-broadcast") for each in (a2c, ppo)),
    *(Case(each, "advantage column, standardised", "advantage-broadcast") for each in (a2c, ppo)),
    Case(ppo, "advantage column, standardised, first minibatch", "advantage-broadcast"),
    Case(ppo, "baseline column", "advantage-broadcast"),
    Case(a2c, "baseline column, value column", "advantage-broadcast, value-broadcast"),
    Case(a2c, "probs", "probs-as-log-probs"),
    Case(a2c, "baseline attached", "target-attached"),
    Case(a2c, "bootstrap attached", "target-attached"),
    Case(ppo, "no exp", "ratio-without-exp"),
    Case(ppo, "inverted, gaussian", "ratio-inverted"),
    Case(ppo, "old attached", "old-log-probs-attached"),
    Case(ppo, "old is new", "ratio-always-one"),
    Case(ppo, "smaller value loss", "value-clip-reversed"),
    Case(ppo, "reference, max", "clip-reversed"),
    Case(ppo, "reference, kl sign", "unexplained"),
    Case(ppo, "max", "clip-reversed"),
    Case(ppo, "no clip", "clip-missing"),
    Case(ppo, "no min", "clip-without-min"),
    Case(ppo, "value column", "value-broadcast"),
    Case(ppo, "value column, huber", "value-broadcast"),
    Case(ppo, "value sign", "value-sign"),
    Case(ppo, "no clip, sign, entropy sign", "advantage-sign, clip-missing, entropy-sign"),
]

AROUND_UPDATES = [
    Case(dqn, "networks swapped", "inconclusive", "vwxyzjn/cleanrl@8fc71147"),
    Case(dqn, "samples not normalised", "inconclusive", "Stable-Baselines3 1.5.0"),
    Case(dqn, "shared extractor", "sound", "Stable-Baselines3, before 1.0"),
    Case(dqn, "target update nested", "sound", "vwxyzjn/cleanrl#323"),
    Case(dqn, "filter skips reset", "sound", "Stable-Baselines3 1.2.0"),
    Case(dqn, "alpha twice", "sound", "pytorch/rl#3925"),
    Case(dqn, "priorities never change", "sound", "google-deepmind/acme@ff23ae2"),
    Case(dqn, "batch reused", "sound", "skrl 1.4.0"),
    Case(dqn, "never full", "sound", "keraJLi/rejax@8bcc169"),
    Case(dqn, "rate never falls", "sound", "Denys88/rl_games#355"),
    Case(dqn, "no exploration", "sound", "Stack Overflow 47750291"),
    Case(dqn, "epsilon grows", "sound", "Stack Overflow 54385568"),
    Case(dqn, "envs share a seed", "sound", "Stable-Baselines3, before 1.0"),
    Case(dqn, "key reused", "sound", "micdoh/XLRON#34"),
    Case(
        dqn, "unseeded", "sound", "thu-ml/tianshou#1103; ikostrikov/pytorch-a2c-ppo-acktr-gail#151"
    ),
    Case(trust_region, "failed step kept", "sound", "thu-ml/tianshou#1287"),
    Case(trust_region, "policy step in the value loop", "sound", "skrl 0.9.0"),
    Case(trust_region, "trunk listed twice", "sound", "thu-ml/tianshou#428"),
    Case(trust_region, "standardised but unused", "sound", "pytorch/pytorch#33550"),
]
