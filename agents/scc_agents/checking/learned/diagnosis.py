"""From what a learner has learned, its values and its policy, to a verdict."""

from scc_agents.checking.base import ACQUITTALS
from scc_agents.checking.learned.actor import Actor
from scc_agents.checking.learned.critic import Critic
from scc_agents.checking.learned.critic_diagnosis import CriticDiagnosis, Finding
from scc_env.arrays import Floats

FEWEST_STEPS = 20_000  # No shorter run is accused.
# A right learner can give these verdicts early in its run, so they need `steps`.
LIKE_A_START = (
    "autoreset-filler",  # It flattens the values, as a young network does.
    "no-bootstrap",
    "constant-critic",
    "policy-ignores-critic",
    "policy-reversed",
    "unexplained",
)


def diagnose(
    critic: Critic | None, actor: Actor | None, steps: int | None, earlier: Floats | None
) -> Finding:
    finding = Finding("sound", "There is no critic, so only the policy was checked.")
    if critic:
        finding = CriticDiagnosis(critic, earlier).finding()
    if actor:
        finding = _with_policy(finding, actor, critic)
    if finding.verdict in ACQUITTALS:
        return finding
    if steps is None and finding.verdict in LIKE_A_START:
        what = finding.verdict.replace("unexplained", "a fault")
        doubt = "A right learner can look the same early in its run: pass steps= to rule that out."
        return Finding("undertrained", f"{finding.reason} That suggests {what}. {doubt}")
    if steps is not None and steps < FEWEST_STEPS:
        return Finding(
            "undertrained",
            f"After {steps:,} steps a right learner can look like a faulty one. "
            f"Train for {FEWEST_STEPS:,} at the very least.",
        )
    return finding


def _with_policy(finding: Finding, actor: Actor, critic: Critic | None) -> Finding:
    at_random = f"Random play has a regret of {actor.random_regret:.3f}."
    if not _is_taught_badly(finding, critic) and actor.is_reversed:
        if finding.verdict in ACQUITTALS:
            return Finding("policy-reversed", at_random)
        others = (finding.verdict, *finding.other_faults)
        return Finding("policy-reversed", f"{at_random} {finding.reason}", others, finding.faulty)
    if finding.verdict != "sound" or actor.has_learned or (critic and critic.temperature):
        return finding
    if critic and critic.probs is not None and actor.is_stuck:
        return Finding("policy-ignores-critic", at_random)
    right = "The values are right, but the" if critic else "The"
    return Finding("undertrained", f"{right} policy has far to go. {at_random} Train for longer.")


def _is_taught_badly(finding: Finding, critic: Critic | None) -> bool:
    """Whether the values could have led a right update to a policy that is worse than random."""
    if critic is None:
        return False
    if critic.probs is None:  # the policy is the greedy one
        return True
    if finding.verdict in ("sound", "truncation-as-end"):  # which is only another discount
        return False
    return critic.is_q or finding.verdict not in ACQUITTALS or critic.error > critic.span / 4
