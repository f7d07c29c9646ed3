"""A table's choices as conversations, and the exact reward of a reply to each."""

from collections.abc import Sequence
from typing import Any

from scc_agents.evaluation.exact import Evaluation
from scc_agents.language.conversations import conversation, text_of
from scc_agents.solving.solver import solve
from scc_env.checks import InputError
from scc_env.game.rules import Move
from scc_env.observations.replies import read_reply
from scc_env.policies.trials import trial_choices
from scc_env.policies.unwrapping import AnyEnv, table_of
from scc_env.text import rules

UNREADABLE = 1.0  # An unreadable reply earns this much less than the worst move.


def prompts(env: AnyEnv) -> list[dict[str, Any]]:
    """One row for each choice at the table, as `datasets.Dataset.from_list` takes them.

    A row has `prompt` (a conversation), `answer` (the best move's name), `costs` (V* less Q*, by
    action) and `visits` (how often optimal play meets the choice in an episode).
    """
    table = table_of(env)
    best, system, rows = solve(table), rules(table), trial_choices(table)
    visits = Evaluation(table, best.policy.array).visits
    return [
        {
            "prompt": conversation(system, table.told(table.layout.named(row))),
            "answer": Move(best.policy.array[state].argmax()).name,
            "costs": best.losses[state].tolist(),
            "visits": float(visits[state]),
        }
        for row, state in zip(rows.tolist(), best.policy.numbers(rows), strict=True)
    ]


def prompt_reward(
    completions: Sequence[Any], costs: Sequence[Sequence[float]], **others: Any
) -> list[float]:
    """The negative of the cost of each reply's move, as a reward function for TRL's trainers.

    A completion is a string or a list of messages, and `costs` is that column of `prompts`. An
    unreadable reply earns 1 less than the worst move.
    """
    if len(completions) != len(costs):
        raise InputError(f"there are {len(completions)} completions and {len(costs)} rows of costs")
    rewards = []
    for completion, by_move in zip(completions, costs, strict=True):
        move, unreadable = read_reply(text_of(completion), len(by_move))
        rewards.append(0 - float(max(by_move) + UNREADABLE if unreadable else by_move[move]))
    return rewards
