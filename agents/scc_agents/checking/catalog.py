"""Every fault that a check can name, each as one record.

In the equations, step t goes from s to s' and pays r. G is its target, A = G - V(s) its advantage,
and `end` is `terminated or truncated`. The right target is G = r + gamma (1 - terminated) V(s').
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class Fault:
    name: str
    words: str  # what the learner does
    equation: str  # the same, as it computes it
    look_at: str  # completes "Look at ..."
    line: str  # of a typical algorithm, as it should be
    source: str  # where it has happened, or else what defines the right form


_BOOK = "Sutton and Barto, Reinforcement Learning, 2nd edition"
_GAE = "Schulman et al., arXiv:1506.02438"
_PPO = "Schulman et al., arXiv:1707.06347"
_TARGET = "target = reward + gamma * (1 - terminated) * next_value"
_TRACE = "gae = delta + gamma * gae_lambda * (1 - (terminated[t] | truncated[t])) * gae"
_FINAL = 'next_obs = info["final_obs"][i] if truncated[i] else obs[i]'
_RETURN = "returns[t] = rewards[t] + gamma * returns[t + 1]"
_POLICY_LOSS = "loss = -(log_probs.squeeze(-1) * advantages).mean()"
_VALUE_LOSS = "loss = ((values.squeeze(-1) - targets) ** 2).mean()"
_RATIO = "ratio = (log_probs - old_log_probs).exp()"
_CLIP = "loss = -torch.min(ratio * adv, ratio.clamp(1 - clip, 1 + clip) * adv).mean()"

_IN_TARGETS = (
    Fault(
        "done-shifted",
        "the learner's end-of-episode flags are off by one step",
        "G[t] = r + gamma (1 - terminated[t ± 1]) V(s')",
        "the index of the flag. It must come from the same call of step() as the reward",
        "delta = rewards[t] + gamma * (1 - terminated[t]) * next_values[t] - values[t]",
        "Stable-Baselines3's changelog, before 1.0",
    ),
    Fault(
        "bootstraps-past-end",
        "the learner adds a next value after the episode has ended",
        "G = r + gamma V(s')",
        "the mask in the target",
        _TARGET,
        "RLinf/RLinf#661",
    ),
    Fault(
        "truncation-as-end",
        "the learner does not bootstrap when an episode is cut short",
        "G = r + gamma (1 - end) V(s')",
        "the flag that masks the target. `terminated or truncated` is only for resetting",
        _TARGET,
        "vwxyzjn/cleanrl#198",
    ),
    Fault(
        "reset-as-next",
        "at a truncation, the learner bootstraps from the next episode's first observation",
        "G = r + gamma V(reset observation), if truncated",
        "what is stored as the next observation when the env resets itself",
        _FINAL,
        "EdanToledo/Stoix@8554ff8",
    ),
    Fault(
        "bootstraps-own-state",
        "at a truncation, the learner bootstraps from the state that it left",
        "G = r + gamma V(s), if truncated",
        "the value that is added at a time limit. It must be the final observation's",
        'rewards[i] += gamma * critic(info["final_obs"][i])',
        "Denys88/rl_games#128",
    ),
    Fault(
        "trace-crosses-episodes",
        "the learner carries the trace or an n-step sum over an episode's end",
        "A[t] = delta[t] + gamma lambda A[t + 1], even if end[t]",
        "the mask on the running sum. A truncation must cut it too",
        _TRACE,
        "vwxyzjn/cleanrl@1ed80620",
    ),
    Fault(
        "wrong-last-value",
        "the learner closes a rollout with a stale value, or none",
        "G[T] = r + gamma x, where x is not (1 - terminated) V(s')",
        "the value and the flag that follow the rollout's last step",
        "last_value = critic(obs)  # the observation that the last step returned",
        "vwxyzjn/cleanrl#16",
    ),
    Fault(
        "autoreset-filler",
        "the learner learns from the step that only resets a game",
        "G = 0 + gamma V(reset observation), at s = a final observation",
        "the step after an episode's last, under NEXT_STEP. Leave those rows out, or make the "
        "vector env with SAME_STEP",
        "loss = losses[~previous_step_ended].mean()",
        "Denys88/rl_games@9f44993",
    ),
    Fault(
        "n-step-discount",
        "the learner discounts an n-step bootstrap by the wrong power of gamma",
        "G = r[t] + ... + gamma^(k - 1) r[t + k - 1] + gamma V(s[t + k])",
        "the bootstrap's discount. Its power is the number of rewards that were summed",
        "target = summed_rewards + gamma**steps_summed * (1 - terminated) * next_value",
        f"{_BOOK}, chapter 7",
    ),
    Fault(
        "no-discount",
        "the learner does not discount",
        "G = r + (1 - terminated) V(s')",
        "whether gamma reaches the target",
        _TARGET,
        f"{_BOOK}, chapter 3",
    ),
    Fault(
        "wrong-discount",
        "the learner discounts by another gamma than it was given",
        "G = r + gamma' (1 - terminated) V(s')",
        "whether gamma is applied twice, swapped with lambda, or left at a default",
        _TARGET,
        f"{_BOOK}, chapter 3",
    ),
    Fault(
        "wrong-lambda",
        "the learner's trace decays at another rate than gamma times lambda",
        "A[t] = delta[t] + gamma lambda' (1 - end) A[t + 1]",
        "the factor on the running sum, and whether the loop runs backwards",
        _TRACE,
        _GAE,
    ),
    Fault(
        "no-bootstrap",
        "the learner's target never takes in what has been learned",
        "G = r + gamma (1 - terminated) V0(s'), for a V0 that never changes",
        "whether the target network is ever updated, and whether the mask is nearly always 0",
        "target_network.load_state_dict(network.state_dict())",
        f"{_BOOK}, chapter 6",
    ),
    Fault(
        "current-as-next",
        "the learner bootstraps every step from the state that it left",
        "G = r + gamma (1 - terminated) V(s)",
        "which observation the next value is computed from",
        "next_value = critic(next_obs)",
        "seungeunrho/minimalRL#40",
    ),
    Fault(
        "lost-rewards",
        "the learner drops the rewards that come before an episode's end",
        "G = end · r + gamma (1 - terminated) V(s')",
        "where rewards are stored and added up. Every step has one",
        _RETURN,
        f"{_BOOK}, chapter 3",
    ),
    Fault(
        "wrong-rewards",
        "the learner's rewards are not those that the env paid for these steps",
        "G[t] = r[t ± 1] + gamma (1 - terminated) V(s'), or with r changed",
        "the index of the reward, its sign, and any scaling or clipping",
        "rewards[t] = reward  # from the same call of step() as actions[t]",
        f"{_BOOK}, chapter 3",
    ),
    Fault(
        "returns-reversed",
        "the learner's targets are in reverse order",
        "G[t] is the target of step T - t",
        "the list that the backward loop fills",
        "returns.insert(0, running_return)",
        f"{_BOOK}, chapter 5",
    ),
    Fault(
        "advantages-as-returns",
        "the critic's targets are the advantages",
        "G = A",
        "whether the values are added back. To check advantages, pass them as advantages=",
        "returns = advantages + values",
        _GAE,
    ),
    Fault(
        "wrong-group-baseline",
        "the learner takes a group's baseline over the wrong rows",
        "A[i] = R[i] - mean R[j], where j is not over the group of i",
        "the reshape and the axis of the mean, and whether the means are repeated or tiled",
        "baselines = returns.view(-1, group_size).mean(1).repeat_interleave(group_size)",
        "Shao et al., arXiv:2402.03300",
    ),
    Fault(
        "aliased-array",
        "one array was stored and then written over",
        "s[t] = s' for every t, or the latest s",
        "whether what is stored is a copy",
        "observations.append(obs.copy())",
        "NumPy's manual, Copies and views",
    ),
)

_IN_LOSSES = (
    Fault(
        "advantage-sign",
        "the learner makes good actions less probable",
        "loss = +log π · A",
        "the sign of the policy loss, and of the advantage",
        _POLICY_LOSS,
        f"{_BOOK}, chapter 13",
    ),
    Fault(
        "advantage-broadcast",
        "every action is weighted by every row's advantage",
        "loss = -mean over i and j of log π[i] · A[j]",
        "the shapes in the policy loss, where (N, 1) times (N,) is (N, N)",
        _POLICY_LOSS,
        "vwxyzjn/cleanrl#379",
    ),
    Fault(
        "probs-as-log-probs",
        "the policy loss has probabilities where it needs their logarithms",
        "loss = -π · A",
        "what multiplies the advantage",
        _POLICY_LOSS,
        "pytorch/rl@0e02132e4",
    ),
    Fault(
        "ratio-without-exp",
        "the ratio is made of log-probabilities, and not of probabilities",
        "ratio = log π - log π_old, or log π / log π_old",
        "the ratio",
        _RATIO,
        _PPO,
    ),
    Fault(
        "ratio-inverted",
        "the ratio is the old probability over the new",
        "ratio = π_old / π",
        "the order of the log-probabilities in the ratio",
        _RATIO,
        _PPO,
    ),
    Fault(
        "ratio-always-one",
        "the old log-probabilities are the new ones, so nothing is ever clipped",
        "ratio = π / π.detach() = 1",
        "where the old log-probabilities come from. They are stored when the actions are drawn",
        "old_log_probs = buffer.log_probs[minibatch]",
        _PPO,
    ),
    Fault(
        "old-log-probs-attached",
        "the gradient flows into the old log-probabilities too",
        "∇ ratio = ratio · (∇ log π - ∇ log π_old)",
        "whether the old log-probabilities were stored without their graph",
        "old_log_probs = log_probs.detach()",
        _PPO,
    ),
    Fault(
        "clip-reversed",
        "the learner takes the better of the clipped and unclipped objectives, not the worse",
        "loss = -max(ratio · A, clip(ratio) · A)",
        "min and max. It is the min of the objectives, or the max of their negatives",
        _CLIP,
        _PPO,
    ),
    Fault(
        "clip-missing",
        "the ratio is not clipped",
        "loss = -ratio · A",
        "whether the clipped term reaches the loss",
        _CLIP,
        _PPO,
    ),
    Fault(
        "clip-without-min",
        "the ratio is clipped even where it has moved the wrong way, so it cannot come back",
        "loss = -clip(ratio) · A, or -min(ratio, clip(ratio)) · A",
        "the min. It is taken after both ratios are multiplied by the advantage",
        _CLIP,
        _PPO,
    ),
    Fault(
        "entropy-sign",
        "the learner is paid for less entropy, not more",
        "loss = policy loss + c · H",
        "the sign of the entropy term",
        "loss = policy_loss - entropy_coef * entropy.mean()",
        "pukkapies/dl-imperial-maths#8",
    ),
    Fault(
        "entropy-of-one-action",
        "the entropy is taken over the chosen action alone",
        "H = -π(a) log π(a)",
        "the sum in the entropy. It runs over all actions",
        "entropy = distribution.entropy()",
        "noahfarr/rlx#3",
    ),
    Fault(
        "value-broadcast",
        "every value is pulled towards every row's target",
        "loss = mean over i and j of (V[i] - G[j])²",
        "the shapes in the value loss, where (N, 1) less (N,) is (N, N)",
        _VALUE_LOSS,
        "thu-ml/tianshou#40",
    ),
    Fault(
        "value-sign",
        "the values are pushed away from their targets",
        "loss = policy loss - c (V - G)²",
        "the sign of the value term",
        "loss = policy_loss + value_coef * value_loss",
        _PPO,
    ),
    Fault(
        "value-loss-clamped",
        "the values that are furthest from their targets get no gradient",
        "loss = min((V - G)², c)",
        "what is clipped. It is the value's change, and not the loss",
        "clipped = old_values + (values - old_values).clamp(-clip, clip)",
        "ray-project/ray#22171",
    ),
    Fault(
        "value-clip-reversed",
        "the learner takes the smaller of the clipped and unclipped value losses, not the larger",
        "loss = min((V - G)², (V_old + clip(V - V_old) - G)²)",
        "min and max. The policy's objective takes the min, but the value loss takes the max",
        "value_loss = torch.max(unclipped_loss, clipped_loss).mean()",
        "Engstrom et al., arXiv:2005.12729",
    ),
    Fault(
        "target-attached",
        "the gradient flows into the targets or the advantages",
        "∇ loss has a term in ∇ G, or in log π · ∇ A",
        "whether the targets and advantages are computed without a graph",
        "returns, advantages = returns.detach(), advantages.detach()",
        f"{_BOOK}, section 9.3",
    ),
    Fault(
        "no-gradient",
        "no gradient reaches the policy",
        "∇ loss = 0",
        "torch.tensor(), .item(), .detach() or NumPy between the log-probabilities and the loss",
        "log_probs = torch.stack(saved_log_probs)",
        "kengz/SLM-Lab#133",
    ),
)

_IN_WHAT_WAS_LEARNED = (
    Fault(
        "constant-critic",
        "the critic learns one value for every observation",
        "V(s) = mean G, for every s",
        "the shapes in the value loss, where (N, 1) less (N,) is (N, N), and at the critic's input",
        _VALUE_LOSS,
        "thu-ml/tianshou#40",
    ),
    Fault(
        "policy-ignores-critic",
        "the critic is right, but the policy does not improve",
        "V = V^π, and π is no better than random",
        "the shapes and the sign in the policy loss, and whether the optimiser has the policy's "
        "parameters. A policy that is meant to stay fixed is not at fault",
        _POLICY_LOSS,
        "kengz/SLM-Lab#133",
    ),
    Fault(
        "policy-reversed",
        "the policy has learned to play worse than at random",
        "loss = +log π · A",
        "the sign of the policy loss, of the advantage and of the rewards",
        _POLICY_LOSS,
        f"{_BOOK}, chapter 13",
    ),
)

FAULTS = {fault.name: fault for fault in (*_IN_TARGETS, *_IN_LOSSES, *_IN_WHAT_WAS_LEARNED)}
