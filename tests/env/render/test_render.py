from pathlib import Path

import numpy as np
import pytest
from gymnasium.wrappers import HumanRendering, RecordVideo

from scc_env import multiagent
from scc_env.render.text import printable

CREW, BUST = [6, 5, 4], [1] * 15
NINE, TWELVE = [*CREW, 5, 4], [*CREW, 6, 6]
SCREENS = Path(__file__).parents[2] / "fixtures" / "screens"


@pytest.mark.parametrize(
    ("game", "settings", "dice", "actions"),
    [
        (
            "pot",  # a tie at 9, which rides, and then a win
            {"players": 3, "seat": 1},
            [*NINE, 6, 3, 3, 2, 1, 5, 4, 6, 3, *BUST, *BUST, *TWELVE, *BUST],
            [0, 1, 1],
        ),
        ("solo", {}, [4, 4, 3, 3, 2, 6, 5, 5, 2, 1, 6, 3, 2], [0, 0]),
        ("match", {"rounds": 2, "seat": 1}, [*NINE, *CREW, 2, 1, *BUST, *TWELVE], [1, 1]),
    ],
)
def test_the_text_of_a_scripted_game(make, game, settings, dice, actions):
    env = make(game, render_mode="ansi", **settings)
    env.reset(options={"dice": dice})
    screens = [env.render()]
    for action in actions:
        env.step(action)
        screens.append(env.render())
    assert "\n".join(screens) == (SCREENS / f"{game}.txt").read_text()


@pytest.mark.parametrize("mode", ["ansi", "rgb_array"])
def test_rendering_draws_no_dice(make, mode):
    shown, plain = make(render_mode=mode), make()
    for env in (shown, plain):
        env.reset(seed=0)
    for _ in range(8):
        shown.render()
        assert np.array_equal(shown.reset()[0], plain.reset()[0])


@pytest.mark.parametrize("settings", [{"players": 20}, {"game": "solo"}, {"game": "match"}])
def test_frames_have_one_shape_and_show_the_dice(make, settings):
    env = make(render_mode="rgb_array", **settings)
    frames = []
    for last in (1, 2):
        env.reset(seed=0, options={"dice": [6, 5, 4, 6, last] * 20})
        frames.append(env.render())
    assert (frames[0].shape, frames[0].dtype) == ((400, 640, 3), np.uint8)
    assert not np.array_equal(*frames)


def test_the_window_shows_the_picture(make):
    import pygame

    picture = make(render_mode="rgb_array")
    picture.reset(seed=0)
    for env in (make(render_mode="human"), HumanRendering(make(render_mode="rgb_array"))):
        env.reset(seed=0)
        shown = pygame.surfarray.array3d(pygame.display.get_surface()).swapaxes(0, 1)
        assert np.array_equal(shown, picture.render())
        env.close()
        assert not pygame.display.get_init()


def test_record_video(make, tmp_path):
    from moviepy import VideoFileClip

    env = RecordVideo(make(seat=0, render_mode="rgb_array"), str(tmp_path / "videos"))
    env.reset(options={"dice": [*NINE, *BUST * 3]})
    frames = [env.render()]
    env.step(1)
    frames.append(env.render())
    env.close()
    [video] = (tmp_path / "videos").glob("*.mp4")
    with VideoFileClip(video) as clip:
        first = clip.get_frame(0).astype(int)
    errors = [np.abs(first - frame).mean() for frame in frames]
    assert errors[0] < min(errors[1], 3)  # of 255: the video is lossy


def test_the_multiagent_env_renders():
    env = multiagent.env(render_mode="ansi")
    env.reset(options={"dice": [6, 5, 4, 3, 3]})
    assert "player_0 has cargo 6, 2 rolls left" in env.render()


def test_control_codes_are_spelled_out():
    assert printable("\x1b[2JZoë\n") == "\\x1b[2JZoë\\n"
