import scc_env
from scc_env import Move


def crew(*cargo):
    return [6, 5, 4, *cargo]


def test_a_race_ends_with_the_round_in_which_the_target_is_reached(make):
    env = make("race", target=10, seat=1, render_mode="ansi")
    observation, _ = env.reset(options={"dice": crew(5, 5) + crew(6, 4)})
    seen = scc_env.decode(observation, env.observation_space)
    assert (seen.total, seen.totals) == (0, (10,)) and "race to 10" in env.render()
    assert env.step(Move.KEEP)[1:3] == (0.5, True)
