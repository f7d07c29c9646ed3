"""Setting a single game up at one of its table's states, with a draw for what the state hides.

A state hides the faces of the agent's dice, and the earlier players' scores but for the best. In
a night it matters who holds the point, since the winner starts the next pot.
"""

from weakref import WeakKeyDictionary

import numpy as np

from scc_env.arrays import Floats
from scc_env.engine.dealer import Dealer, seated_at
from scc_env.engine.dice import Dice
from scc_env.engine.transition_cache import stage_of, throw_of
from scc_env.exact.rounds import STANDINGS, next_standing, opponent_scores, situations_at
from scc_env.game.rules import DICE, SCORES, Contest, Scores, Turn
from scc_env.game.state import new_game
from scc_env.observations.layout import SPOT_FIELDS, Row, turn_fields
from scc_env.table import Table

MOST_REMEMBERED = 2048  # situations of one table
_ROUNDS: WeakKeyDictionary[Table, dict[Row, tuple[Contest, list[Floats]]]] = WeakKeyDictionary()


def resume(table: Table, state: int, dice: Dice) -> Dealer:
    """A dealer who waits for the agent's move in this state of the table's exact model."""
    states, house = table.exact_model.states, table.house
    (number, turn), question = divmod(state, len(states.turns)), state - states.in_turns
    is_question, known = question >= 0, _ROUNDS.setdefault(table, {})
    situation = (states.questions[question] if is_question else states.situations[number]).tolist()
    if (key := (*situation, is_question)) not in known:
        if len(known) == MOST_REMEMBERED:
            known.clear()
        known[key] = _round_at(table, tuple(situation), is_question)
    contest, probs = known[key]
    stage = stage_of(new_game(house, contest, _drawn_scores(probs, dice)))
    dealer = Dealer(stage, seated_at(table), dice, table.variant.roll_cost)
    if not is_question:
        wanted = states.turns[turn]
        first, fields = throw_of(Turn(wanted.rolls_left + 1), house), turn_fields(wanted, house)
        while (dealer.throw.head, dealer.throw.tail) != fields:
            dealer.throw = first[dice.throw(DICE, table.luck)]
    return dealer


def _round_at(table: Table, situation: Row, is_question: bool) -> tuple[Contest, list[Floats]]:
    """A situation's contest, and an array of (standings, SCORES) for each earlier player.

    An entry is the probability that from that standing the player makes that score, and the round
    then comes to the situation's standing.
    """
    point, leaders, before, after = situation[:SPOT_FIELDS]
    contest = table.variant.contest_at(table, situation, is_question)
    stage = np.array([new_game(table.house, contest).situation[SPOT_FIELDS:]], dtype=np.int64)
    # The probability, from each standing, that the round comes to the situation's.
    arrives = np.asarray(np.equal(STANDINGS, (point, leaders)).all(axis=1), float)
    probs: list[Floats] = []
    for place in reversed(range(0 if is_question else before)):
        situations = situations_at([(place, before + after - place)], stage)
        scores = opponent_scores(table, contest.order[place], situations)
        probs.insert(0, scores * arrives[next_standing()[: len(scores)]])
        arrives = probs[0].sum(axis=1)
    return contest, probs


def _drawn_scores(probs: list[Floats], dice: Dice) -> Scores:
    scores, standing = [], 0
    for by_standing in probs:
        sums = by_standing[standing].cumsum()
        place = sums.searchsorted(dice.fraction() * sums[-1], side="right")
        scores.append(SCORES[place])
        standing = next_standing()[standing, place]
    return tuple(scores)
