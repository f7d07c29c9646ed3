"""One position in plain words. The wording is part of each env's version, and must not change."""

from scc_env.game.rules import FULL_CREW, Move
from scc_env.observations.layout import AnyObservation, Layout
from scc_env.words import count, listed

_CAPTURED = (
    "You have no ship yet.",
    "You have the ship, but no captain yet.",
    "You have the ship and the captain, but no crew yet.",
)


def position_text(obs: AnyObservation, layout: Layout, contest: str) -> str:
    """Describe an observation and its legal moves. `contest` describes its variant's own fields."""
    if obs.rolls_left == layout.house.throws:
        order = f"If you stay in, {_players(obs.before)} will throw before you and "
        lines = [f"{order}{_players(obs.after)} after you.", _moves(layout.question)]
    else:
        lines = [_round(obs), _dice(obs), _moves(_legal(obs, layout))]
    return "\n".join(filter(None, [contest, *lines]))


def halves(text: str) -> tuple[str, str]:
    """A position's text in two: what is said of the situation, and of the player's own dice."""
    situation, _, turn = text.partition("You have ")
    return situation, turn


def _round(obs: AnyObservation) -> str:
    if not obs.before and not obs.after:
        return ""
    order = f"In this round {_players(obs.before)} threw before you, "
    order += f"and {_players(obs.after)} will throw after you."
    if not obs.point:
        return f"{order} There is no point yet."
    return f"{order} The point is {obs.point}, held by {_players(obs.leaders)}."


def _dice(obs: AnyObservation) -> str:
    if obs.captured < FULL_CREW:
        dice = _CAPTURED[obs.captured]
    else:
        high = getattr(obs, "high", 0)
        faces = f" ({high} and {obs.cargo - high})" if high else ""
        dice = f"You have ship, captain and crew, and your cargo is {obs.cargo}{faces}."
    left = f"You have {count(obs.rolls_left, 'throw')} left."
    return f"{dice} {left if obs.rolls_left else 'Your turn is over.'}"


def _legal(obs: AnyObservation, layout: Layout) -> tuple[Move, ...]:
    if not obs.rolls_left:
        return ()
    return layout.cargo_moves if obs.cargo else (Move.ROLL,)


def _moves(moves: tuple[Move, ...]) -> str:
    return f"Your move: {listed([move.name for move in moves], 'or')}?" if moves else ""


def _players(number: int) -> str:
    return count(number, "player") if number else "nobody"
