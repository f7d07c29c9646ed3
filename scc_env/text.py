"""The game in words, for language models: `rules` is a system prompt, and `parse` reads a reply.

The wording is part of each env's version, and must not change.
"""

from scc_env import bots
from scc_env.game.rules import Move, face_probs
from scc_env.observations.replies import parse
from scc_env.policies.unwrapping import AnyEnv, table_of
from scc_env.table import Table
from scc_env.words import listed

__all__ = ["parse", "rules"]

_TURN = (
    "You are playing the dice game Ship, Captain, and Crew. A turn has up to {} throws of five "
    "dice. A 6 (the ship), then a 5 (the captain), then a 4 (the crew) are set aside as soon as "
    "they come, in that order, even in one throw. With all three, the sum of the other two dice is "
    "the cargo. KEEP ends the turn on the cargo. ROLL throws all dice that are not set aside{}. "
    "A new cargo replaces the old. The turn scores its last cargo, or 0 without all three."
)
_EITHER = ". ROLL_LOW throws only the lower cargo die, and the other may be thrown later"
_ROUND = (
    "There are {} players, and in a round each takes one turn, going round the table. Opponent 1 "
    "sits next after you. The best score so far in the round, if above 0, is the point."
)
_SHARP = (
    "keeps a cargo that equals the point if it is 10 or more, and one that beats the point if "
    "nobody throws later, if it is 8 or more and one player does, or if it is 9 or more. With one "
    "throw left, each of those three numbers is 1 lower"
)
# A bot's own description is too short to work out a best response from.
_STRATEGIES = {
    "random": "flips a coin between KEEP and ROLL",
    "bar": "keeps any cargo that equals or beats the point",
    "steady": "keeps any cargo of 8 or more",
    "cautious": "keeps any cargo of 6 or more, and any that beats the point",
    "bold": "keeps a 12, and a 10 or 11 that beats the point",
    "sharp": _SHARP,
    "picky": f"{_SHARP}. But where ROLL_LOW is legal, it plays that if its higher die is 4 or more "
    "and at least the point less 5, unless it beats the point and throws last, or would keep and "
    "its lower die is 4 or more",
}


def rules(env: AnyEnv) -> str:
    """A short system prompt for this table: the rules, the goal, the opponents and how to reply."""
    table = table_of(env)
    layout = table.layout
    moves = sorted({Move.ROLL, *layout.cargo_moves, *layout.question})
    boxes = listed([rf"\boxed{{{move.name}}}" for move in moves], "or")
    paragraphs = [
        _TURN.format(table.house.throws, _EITHER * layout.has_high) + _dice(" Your", table.luck),
        f"{_ROUND.format(table.players)} " * bool(table.opponents) + table.variant.goal(table),
        _opponents(table),
        f"End your reply with your move: {boxes}.",
    ]
    return "\n".join(filter(None, paragraphs))


def _opponents(table: Table) -> str:
    ways = [
        f"{_strategy(policy)}.{_dice(' Its', luck)}"
        for policy, luck in zip(table.given_opponents, table.opponent_luck, strict=True)
    ]
    if len(set(ways)) <= 1:
        return "".join(f"Each opponent {way}" for way in ways[:1])
    return "\n".join(f"Opponent {number} {way}" for number, way in enumerate(ways, 1))


def _strategy(policy: object) -> str:
    if not isinstance(policy, bots.Bot) or not policy.description:
        return "plays in a way that you are not told"
    if not bots.is_built_in(policy):
        return f"plays like this: {policy.description.removesuffix('.')}"
    least = policy.name.removeprefix("threshold-")
    way = _STRATEGIES.get(policy.name, f"keeps any cargo of {least} or more")
    return way if policy is bots.random else f"{way}. Otherwise it plays ROLL"


def _dice(whose: str, luck: float) -> str:
    probs = listed([f"{prob:.4f}" for prob in face_probs(luck)])
    return f"{whose} dice show 1 to 6 with probabilities {probs}." if luck else ""
