import pytest

from scc_env import bots
from scc_env.engine.computer import Computer
from scc_env.engine.dealer import Seated
from scc_env.engine.table_setup import make_table
from scc_env.game.money import Stakes
from scc_env.variants.night import NIGHT
from scc_play.nights import playing
from scc_play.nights.summary import simulate_nights


@pytest.mark.parametrize("ties", ["ride", "playoff", "split"])
def test_nights_in_batches_fall_as_the_dealers_do(ties, monkeypatch):
    monkeypatch.setattr(playing, "BLOCK", 25)
    layout = make_table(NIGHT, pots=6, reroll="either").layout
    shy = Computer(lambda o: (0.4, 0.1, 0, 0.5) if o.pots_left > o.rides else o.cargo > 7, layout)
    computers = [Computer(bots.picky, layout), shy, Computer(bots.random, layout), shy]
    regulars = list(map(Seated, computers, (0, 0.5, -1, 0)))
    plan = (list("abcd"), regulars, Stakes(3, ties), 8, 40, 6, 0)
    result = simulate_nights(*plan)
    assert result == simulate_nights(*plan, live=True) and result.players[2].broke.value > 0
