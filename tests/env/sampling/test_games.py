"""Each batched contest must be its scalar contest, step for step."""

from dataclasses import replace

import numpy as np
import pytest

from scc_env.engine.table_setup import make_table
from scc_env.game.batched_money import BatchedNights
from scc_env.game.money import Night, Stakes
from scc_env.game.rules import House, Move
from scc_env.game.state import new_game
from scc_env.sampling.games import Games
from scc_env.sampling.playout import batched_contests
from scc_env.variants import VARIANTS

COUNT = 24
TABLES = [
    *((name, {}) for name, variant in VARIANTS.items() if batched_contests(make_table(variant), 1)),
    ("pot", {"ties": "playoff", "players": 6}),
    ("pot", {"ties": "split"}),
    ("match", {"players": 4, "rounds": 3}),
    ("race", {"players": 3, "target": 20}),
    ("night", {"players": 2, "pots": 3}),
    ("night", {"players": 5, "pots": 3, "start": "rotate"}),
]


def follow(contests, singles, scores=(0, 0, 7, 12)):
    """Give both forms the same scores and answers, with many ties. Games move out of step."""
    generator, games, everyone = np.random.default_rng(0), Games(contests), range(contests.players)
    while any(single.player is not None for single in singles):
        live = np.array([single.player is not None for single in singles])
        live &= generator.random(COUNT) < 0.8
        games.open_round(live)
        first = [(0, live & contests.seated[0])]
        for player, where in [*games.turns_before(live), *first, *games.turns_after(live)]:
            drawn = generator.choice(scores, COUNT).astype(np.int8) * where
            obs = games.situations(player).T.tolist()
            for game in where.nonzero()[0]:
                assert (singles[game].player, singles[game].situation) == (player, (*obs[game],))
                singles[game] = singles[game].after_turn(int(drawn[game]))
            games.after_turn(player, where, drawn)
        contests.after_round(live, games.scores)

        if contests.asked.any():
            out = contests.asked & (generator.random(contests.asked.shape) < 0.5)
            questions = [games.questions(player).T.tolist() for player in everyone]
            for game in range(COUNT):
                asked = set()
                while (player := singles[game].contest.asking) is not None:
                    asked.add(player)
                    assert singles[game].situation == (*questions[player][game],)
                    answer = Move.SIT_OUT if out[player, game] else Move.ROLL
                    singles[game] = singles[game].after_move(answer)
                assert asked == {*contests.asked[:, game].nonzero()[0]}
            contests.after_answers(contests.asked.any(axis=0), out)

        payoffs = np.transpose([contests.payoff(player) for player in everyone]).tolist()
        for game, (_, contest, round_, _) in enumerate(singles):
            assert not round_.scores and contest.asking is None
            assert {*contest.winners} == {*contests.winners[:, game].nonzero()[0]}
            assert payoffs[game] == [contest.payoff(player) for player in everyone]
            assert contests.done_for(0)[game] >= bool(contest.winners)
            if isinstance(contest, Night):
                assert contest.bankrolls == (*contests.bankrolls[:, game],)


@pytest.mark.parametrize(("name", "settings"), TABLES)
def test_a_variants_batched_form_follows_its_rules(name, settings):
    table = make_table(VARIANTS[name], **settings)
    contests, seats = batched_contests(table, COUNT), np.arange(COUNT) % table.players
    contests.starter[:] = -seats % table.players
    follow(contests, [table.game(seat) for seat in seats.tolist()])


def test_a_pot_of_the_night_is_shared_after_its_tenth_round():
    table = make_table(VARIANTS["night"], players=3, pots=2, seat=0)
    follow(batched_contests(table, COUNT), [table.game(0)] * COUNT, scores=[0] * 30 + [7])


@pytest.mark.parametrize("start", ["winner", "rotate"])
@pytest.mark.parametrize("ties", ["ride", "playoff", "split"])
def test_the_money_rules_with_odd_chips_players_who_go_broke_and_several_who_choose(ties, start):
    stakes = Stakes(3, ties, start)
    night = Night((), stakes=stakes, bankrolls=(7, 4, 10, 8, 3), pots_left=6, choosers=(0, 2, 3))
    nights, starters = BatchedNights(night.resumed(), 5, COUNT), np.arange(COUNT) % 5
    nights.starter[:] = starters
    opened = [replace(night, starter=starter).resumed() for starter in starters.tolist()]
    follow(nights, [new_game(House(), each) for each in opened])
