"""The right move in a position, in words."""

from itertools import compress

from scc_agents.io.descriptions import describe_table
from scc_agents.solving.solver import ranked_moves, solve
from scc_env.game.rules import FULL_CREW, Move
from scc_env.observations.layout import AnyObservation
from scc_env.render.scene import ROLES
from scc_env.table import Table


def advice_text(table: Table, obs: AnyObservation) -> str:
    """Return three lines: the moves and their values, best first, the position and the table."""
    best, variant = solve(table), table.variant
    states, values = best.policy.states, best.q(obs)
    [state] = best.policy.numbers(table.layout.rows(obs)[None])
    legal = [move for move in map(Move, range(len(values))) if states.legal()[state, move]]
    moves = ranked_moves({move: values[move] for move in legal})
    asked = Move.SIT_OUT in moves

    # Close calls get more decimals, so that no worse move has the figure of the best.
    for decimals in range(2, 7):
        figures = [f"{variant.units.scale * values[move]:z.{decimals}f}" for move in moves]
        if figures[0] not in compress(figures, best.losses[state, moves]):
            break
    verb, _, of_what = variant.achievement.partition("{}")
    first, *others = (
        f"{'STAY_IN' if asked and move == Move.ROLL else move.name} {verb}{figure}"
        f"{variant.units.of_value}"
        for move, figure in zip(moves, figures, strict=True)
    )
    verdict = "; ".join([first + (variant.rest_words or of_what), *others]) + "."

    if asked:
        holding = "Asked to stay in"
    elif obs.captured < FULL_CREW:
        verdict += " There is nothing to keep without a full crew."
        holding = f"Needing a {ROLES[obs.captured]}"
    elif Move.ROLL_LOW in moves:
        low = obs.cargo - obs.high
        verdict += f" ROLL_LOW holds the {obs.high} and throws the {low}."
        holding = f"Cargo {obs.cargo} ({obs.high} and {low})"
    else:
        holding = f"Cargo {obs.cargo}"
    assumed = describe_table(variant, table.settings())
    return (
        f"{verdict}\n{holding} {variant.position(obs)}.\n"
        f"Assumed: {assumed}, and your best play from here."
    )
