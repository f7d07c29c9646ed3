"""Loading the policies that play simulated nights at the bar."""

from scc_env.checks import InputError
from scc_env.engine.computer import Computer
from scc_env.engine.table_setup import is_pure, make_table
from scc_env.game.rules import House, Ties
from scc_env.observations.layout import MAX_PLAYERS
from scc_env.variants.night import POTS
from scc_env.variants.pot import POT
from scc_play.bar_policies import RoundByRound, seat_policy


def seat_regular(
    source: str, players: int, house: House, ties: Ties, pots: int
) -> tuple[Computer, bool]:
    """Load a player, and say whether it must play game by game, being random or having memory.

    A model from the night env sees what it was trained on, and chooses whether to sit out.
    """
    policy = seat_policy(source, players, ties=ties, **house._asdict())
    table = make_table(POT, players=min(players, MAX_PLAYERS), **house._asdict())
    if isinstance(policy, RoundByRound) and policy.home.variant.pot_by_pot:
        table, policy = policy.home, policy.model
        if ties != "ride":
            raise InputError(f"{source} was trained on nights where ties ride: drop --ties {ties}")
        if pots > table[POTS]:
            raise InputError(
                f"{source} was trained on nights of {table[POTS]} pots, and cannot observe "
                f"one of {pots}: give --pots {table[POTS]}, or fewer"
            )
    computer = Computer(policy, table.layout)
    return computer, not (computer.pure or is_pure(table, policy))
