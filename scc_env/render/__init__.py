"""Showing the table as text, as a picture or in a window. Nothing here draws a random number."""

from typing import TYPE_CHECKING, Any

import gymnasium

from scc_env.checks import one_of
from scc_env.render.scene import Scene
from scc_env.render.text import as_text

if TYPE_CHECKING:
    from scc_env.render.window import Window

RENDER_MODES = ("ansi", "rgb_array", "human")
FPS = 2


class Renderer:
    """Renders a game in one mode. It loads Pillow and pygame only when a frame needs them."""

    def __init__(self, mode: str | None) -> None:
        self.mode = None if mode is None else one_of("render_mode", mode, RENDER_MODES)
        self._window: Window | None = None

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "_window": None}

    def render(self, scene: Scene) -> Any:
        if self.mode is None:
            gymnasium.logger.warn("render() needs a render_mode: pass one to gymnasium.make")
            return None
        if self.mode == "ansi":
            return as_text(scene)
        from scc_env.render.picture import as_picture

        picture = as_picture(scene)
        if self.mode == "rgb_array":
            return picture
        from scc_env.render.window import Window

        self._window = self._window or Window(picture, FPS)
        self._window.show(picture)
        return None

    def close(self) -> None:
        if self._window is not None:
            self._window.close()
            self._window = None
