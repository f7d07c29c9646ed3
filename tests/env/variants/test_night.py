from scc_agents import solve
from scc_env import Move


def crew(*cargo):
    return [6, 5, 4, *cargo]


def test_a_night_step_by_step(make):
    env = make("night", pots=2, players=3, seat=0, render_mode="ansi")
    tie, last_wins = crew(4, 4) * 3, crew(1, 1) + crew(6, 6)
    env.reset(options={"dice": tie + tie + last_wins + crew(1, 1) + crew(6, 6) + [1] * 15})
    for rides in (1, 2):
        observation, reward, _, _, info = env.step(Move.KEEP)
        assert (observation.tolist(), reward) == ([0, 3, 0, 0, 0, 0, 2, rides, 1], -1)
        assert info["action_mask"].tolist() == [1, 0, 0, 1] and "asked to stay in" in env.render()
        observation, reward, *_ = env.step(Move.ROLL if rides == 1 else Move.SIT_OUT)
        assert reward == 0
    assert observation.tolist() == [3, 2, 12, 2, 1, 1, 1, 0, 0]  # the winner has started
    assert env.step(Move.KEEP)[1:3] == (2.0, True)


def test_those_tied_in_the_tenth_round_share_the_pot(make):
    env = make("night", pots=1, players=3, seat=0)
    env.reset(options={"dice": crew(4, 4) * 29 + [1] * 15})
    rewards = [env.step(Move.KEEP)[1] for _ in range(19)]
    assert rewards == [-1, 0] * 9 + [30 / 2 - 1]


def test_the_unluckiest_player_sits_out_after_a_first_tie_from_every_seat(make):
    best = solve(make("night", pots=1, luck=-1)).policy
    assert [best([0, 3, 0, 0, 0, seat, 3 - seat, 1, 0]) for seat in range(4)] == [Move.SIT_OUT] * 4
