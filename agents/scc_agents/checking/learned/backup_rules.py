"""The ways in which a learner may compute its targets, and what each fault changes in them.

A fault can be written in several ways, and shows differently in each kind of learner. So it maps
a rule to several, and two faults at once are one mapping after the other.
"""

from collections.abc import Callable, Iterable, Iterator
from functools import cache
from itertools import combinations
from typing import NamedTuple

TRACES = (0.0, 0.65, 0.95)  # of one-step learners, of PQN or three-step ones, and of PPO
EPSILONS = (0.0, 0.5, 1.0)  # how much more a Q learner may have explored than is assumed


class BackupRule(NamedTuple):
    """G[t] = r + gamma (bonus + mask (1 - λ) next value + λ G[t + 1]), within an episode.

    At an episode's end λ is 0. The defaults are those of a right learner.
    """

    discounts: bool = True
    trace: float = 0.0  # λ
    keeps_rewards: bool = True  # of the steps in mid-episode
    keeps_truncated_rewards: bool = True
    reset_at_termination: bool = False  # the next value there is the reset observation's
    reset_at_truncation: bool = False
    bonus: bool = False  # V(s') is added to a truncated step's reward, as in Stable-Baselines3
    own_state: bool = False  # at a truncation, V(s) stands for V(s')
    masks_terminations: bool = True
    masks_truncations: bool = False
    crosses_terminations: bool = False  # λ is not set to 0 there
    crosses_truncations: bool = False
    late: bool = False  # step t is masked by the flag of step t - 1
    early: bool = False  # or by that of step t + 1
    filler: bool = False  # the step that only resets a game is learned from
    epsilon: float = 0.0


RIGHT_RULES = (
    BackupRule(),
    BackupRule(reset_at_termination=True),
    BackupRule(
        reset_at_termination=True, reset_at_truncation=True, masks_truncations=True, bonus=True
    ),
)
MONTE_CARLO = BackupRule(trace=1.0, masks_truncations=True)
Rules = Iterator[BackupRule]


def _traces(rule: BackupRule, usual: tuple[float, ...]) -> tuple[float, ...]:
    return (rule.trace,) if rule.trace else usual


def done_shifted(rule: BackupRule) -> Rules:
    """G[t] = r + gamma (1 - flag[t ± 1]) V(s'). Which steps that masks depends on the play."""
    if rule.masks_terminations and not (rule.filler or rule.crosses_truncations):
        for epsilon in EPSILONS:
            yield rule._replace(late=True, epsilon=epsilon)
            for trace in _traces(rule, TRACES):
                yield rule._replace(early=True, epsilon=epsilon, trace=trace)


def bootstraps_past_end(rule: BackupRule) -> Rules:
    """G = r + gamma V(s'), where s' is the final observation or the reset one."""
    if not rule.crosses_terminations:
        yield rule._replace(masks_terminations=False)


def trace_crosses_episodes(rule: BackupRule) -> Rules:
    """G[t] = r + gamma ((1 - λ) (1 - terminated) V(s') + λ G[t + 1]), even at an episode's end.

    Near λ = 1 that is the same as bootstrapping from the reset observation, so only a middling λ
    is this fault's own. A sum of TD errors that crosses moves no fixed point, unless the flag that
    it lacks also masked the reset observation's value: G = r + gamma (V(s') + V(reset)).
    """
    for trace in _traces(rule, TRACES[1:] if rule.masks_truncations else TRACES[1:2]):
        for crosses in False, True:
            yield rule._replace(trace=trace, crosses_truncations=True, crosses_terminations=crosses)
    if rule.bonus:
        yield rule._replace(masks_truncations=False)


def truncation_as_end(rule: BackupRule) -> Rules:
    """G = r + gamma (1 - terminated) (1 - truncated) V(s')."""
    if not rule.own_state:
        yield rule._replace(masks_truncations=True, bonus=False)


def reset_as_next(rule: BackupRule) -> Rules:
    """G = r + gamma V(reset observation), if truncated."""
    if rule.bonus and not rule.own_state:
        yield rule._replace(masks_truncations=False, bonus=False)


def bootstraps_own_state(rule: BackupRule) -> Rules:
    """G = r + gamma V(s), if truncated."""
    yield rule._replace(own_state=True)


def autoreset_filler(rule: BackupRule) -> Rules:
    """G = gamma V(reset observation), in an extra row at the observation that ended the episode."""
    if not rule.reset_at_termination:  # under NEXT_STEP, a last step returns the final observation
        for trace in _traces(rule, TRACES):
            yield rule._replace(filler=True, trace=trace)


def no_discount(rule: BackupRule) -> Rules:
    """G = r + (1 - terminated) V(s')."""
    yield rule._replace(discounts=False)


def lost_rewards(rule: BackupRule) -> Rules:
    """G = terminated r + gamma (1 - terminated) V(s'). A truncated step may still be paid."""
    for kept in False, True:
        yield rule._replace(keeps_rewards=False, keeps_truncated_rewards=kept)


# A pair is named in this order, and applied in the reverse.
MUTATIONS: dict[str, Callable[[BackupRule], Rules]] = {
    "done-shifted": done_shifted,
    "bootstraps-past-end": bootstraps_past_end,
    "trace-crosses-episodes": trace_crosses_episodes,
    "truncation-as-end": truncation_as_end,
    "reset-as-next": reset_as_next,
    "bootstraps-own-state": bootstraps_own_state,
    "autoreset-filler": autoreset_filler,
    "no-discount": no_discount,
    "lost-rewards": lost_rewards,
}
IN_MONTE_CARLO = (
    *("done-shifted", "trace-crosses-episodes", "autoreset-filler"),
    *("no-discount", "lost-rewards"),
)


@cache
def faulty_rules(
    count: int, explores: bool, bootstraps: bool
) -> list[tuple[tuple[str, ...], BackupRule]]:
    """Every way to have `count` faults at once, each with their names."""
    found = []
    for names in combinations(MUTATIONS if bootstraps else IN_MONTE_CARLO, count):
        rules: Iterable[BackupRule] = RIGHT_RULES if bootstraps else [MONTE_CARLO]
        for name in reversed(names):
            rules = dict.fromkeys(new for rule in rules for new in MUTATIONS[name](rule))
        found += [(names, rule) for rule in rules if explores or not rule.epsilon]
    return found
