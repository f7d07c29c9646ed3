"""The dealer plays through cached transitions. They must be the game's own rules."""

import numpy as np
import pytest

from scc_env import Move
from scc_env.engine import transition_cache
from scc_env.engine.dealer import Dealer, Seated
from scc_env.engine.dice import Dice
from scc_env.engine.table_setup import make_table
from scc_env.game.state import THE_DICE
from scc_env.variants import VARIANTS


@pytest.mark.parametrize("house", [{}, {"throws": 4, "reroll": "either"}])
@pytest.mark.parametrize("variant", VARIANTS)
def test_the_dealer_follows_the_game_state_step_for_step(monkeypatch, variant, house):
    monkeypatch.setattr(transition_cache, "MOST_STAGES", 20)  # so that it forgets as it goes
    table, generator = make_table(VARIANTS[variant], **house), np.random.default_rng(0)
    for seed in range(5):
        game, twin = table.game(seat=0), Dice(np.random.default_rng(seed))
        people = [Seated()] * table.players
        dealer = Dealer(transition_cache.stage_of(game), people, Dice(np.random.default_rng(seed)))
        while game.actor is not None:
            if game.actor == THE_DICE:
                game = game.after_throw(twin.throw(game.turn.dice_in_hand))
                continue
            dealer.play_on()
            assert dealer.game == game and dealer.view(game.actor)[1] == game.moves
            move = Move(generator.choice(game.moves))
            dealer.act(move)
            game = game.after_move(move)
        dealer.play_on()
        assert dealer.game == game and game.contest.winners


@pytest.mark.parametrize("most", [150, 10**6])
@pytest.mark.parametrize(
    ("variant", "settings"),
    [("pot", {"ties": "playoff"}), ("night", {"pots": 1}), ("match", {"rounds": 1, "players": 4})],
)
def test_stages_that_are_shared_and_remembered_stand_for_the_true_game(
    monkeypatch, variant, settings, most
):
    monkeypatch.setattr(transition_cache, "MOST_STAGES", most)
    table, generator = make_table(VARIANTS[variant], **settings), np.random.default_rng(0)
    start = transition_cache.stage_of(table.game(seat=1))
    for _ in range(200):
        game, dice = table.game(seat=1), Dice(generator)
        dealer = Dealer(start, [Seated()] * table.players, dice)
        while game.player is not None:
            assert (dealer.stage.situation, dealer.game) == (game.situation, game)
            if game.contest.asking is not None:
                game = game.after_move(Move.ROLL)
                dealer.act(Move.ROLL)
                continue
            die = int(generator.integers(1, 4))
            dice.script.extend([6, 5, 4, die, die])
            dealer.play_on(once=True)
            dealer.act(Move.KEEP)
            dealer.play_on(once=True)
            game = game.after_turn(2 * die)
        assert dealer.game == game
