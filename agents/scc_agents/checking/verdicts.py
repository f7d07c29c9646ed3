"""Each verdict in plain words, with the line of a typical algorithm that it points to."""

from typing import NamedTuple

WIDTH = 88


class Verdict(NamedTuple):
    meaning: str
    look_at: str = ""
    line: str = ""  # as it should be


VERDICTS = {
    "sound": Verdict("the learner's values are right"),
    "undertrained": Verdict(
        "the learner may be right, but is not there yet",
        "the number of steps, and at whether the learning rate falls: a constant one leaves noise. "
        "If such runs come no nearer, there is a fault that the check-up cannot name",
    ),
    "bootstraps-past-end": Verdict(
        "the learner adds a next value after the episode has ended",
        "the mask in the target",
        "target = reward + gamma * (1 - terminated) * next_value",
    ),
    "truncation-as-end": Verdict(
        "the learner does not bootstrap when an episode is cut short",
        "the flag that masks the target. `terminated or truncated` is only for resetting",
        "target = reward + gamma * (1 - terminated) * next_value",
    ),
    "reset-as-next": Verdict(
        "at a truncation, the learner bootstraps from the next episode's first observation",
        "what is stored as the next observation when the env resets itself",
        'next_obs = info["final_obs"][i] if truncated[i] else obs[i]',
    ),
    "done-shifted": Verdict(
        "the learner's end-of-episode flags are off by one step",
        "the index of the flag. It must come from the same call of step() as the reward",
        "delta = rewards[t] + gamma * (1 - terminated[t]) * next_values[t] - values[t]",
    ),
    "no-discount": Verdict(
        "the learner does not discount",
        "whether gamma reaches the target",
        "target = reward + gamma * (1 - terminated) * next_value",
    ),
    "no-bootstrap": Verdict(
        "the learner's target never takes in what has been learned",
        "whether the target network is ever updated, and whether the mask is nearly always 0",
        "target_network.load_state_dict(network.state_dict())",
    ),
    "lost-rewards": Verdict(
        "the learner drops the rewards that come before an episode's end",
        "where rewards are stored and added up. Every step has one",
        "returns[t] = rewards[t] + gamma * returns[t + 1]",
    ),
    "constant-critic": Verdict(
        "the critic learns one value for every observation",
        "the shapes in the value loss, where (N, 1) less (N,) is (N, N), and at the critic's input",
        "loss = ((values.squeeze(-1) - targets) ** 2).mean()",
    ),
    "policy-ignores-critic": Verdict(
        "the critic is right, but the policy does not improve",
        "the shapes and the sign in the policy loss, and whether the optimiser has the policy's "
        "parameters. A policy that is meant to stay fixed is not at fault",
        "loss = -(log_probs.squeeze(-1) * advantages).mean()",
    ),
    "unexplained": Verdict(
        "the values are wrong, and no one known fault accounts for them",
        "the gamma and the policy that you passed, any scaling of rewards, and then at your "
        "stored steps, with check_transitions",
    ),
}
ACQUITTALS = ("sound", "undertrained")

CAUSES = {
    "autoreset-filler": "under NEXT_STEP, the step after an episode's last only resets the game. "
    "Leave those rows out, or make the vector env with SAME_STEP",
    "reset-as-next": "the next episode's first observation is stored as the next. Where the env "
    'resets itself, take info["final_obs"]',
    "done-shifted": "the flags belong to other rows. Each must come from the same call of step() "
    "as its reward",
    "aliased-array": "one array was stored and then written over. Store copies",
    "truncation-as-end": "truncated steps are flagged as terminated. Store `terminated` alone",
    "bootstraps-past-end": "no row is flagged as terminated, though episodes ended",
    "wrong-rewards": "the rewards are not the env's. Look for scaling, clipping or a wrong index",
    "unexplained": "no one known cause accounts for them",
}
