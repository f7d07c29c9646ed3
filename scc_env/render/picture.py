"""The `rgb_array` render mode: the table from above, drawn with Pillow."""

from functools import cache

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

from scc_env.game.rules import FULL_CREW
from scc_env.render.scene import PIPS, ROLES, Row, Scene
from scc_env.render.text import printable

WIDTH, HEIGHT = 640, 400
SCALE = 2  # drawn large and then reduced, for smooth edges
PANEL = 410  # where the list of players starts
DIE = 60
FELT, SHADE, WOOD = "#14573f", "#0d402e", "#2b1d14"
IVORY, INK, GOLD, DIM = "#f7f2e4", "#1d1d1d", "#f4c552", "#a9c4b8"


@cache
def _font(size: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    return ImageFont.load_default(size * SCALE)


class _Canvas:
    def __init__(self) -> None:
        self.image = Image.new("RGB", (WIDTH * SCALE, HEIGHT * SCALE), WOOD)
        self._draw = ImageDraw.Draw(self.image)

    def box(
        self, x: float, y: float, width: float, height: float, radius: float, fill: str
    ) -> None:
        corners = [SCALE * edge for edge in (x, y, x + width, y + height)]
        self._draw.rounded_rectangle(corners, SCALE * radius, fill)

    def text(
        self, x: float, y: float, text: str, size: int, fill: str, anchor: str, room: float = 370
    ) -> None:
        text = printable(text)[-100:]
        while self._draw.textlength(text, _font(size)) > room * SCALE:
            text = "..." + text[4:]
        self._draw.text((SCALE * x, SCALE * y), text, fill, _font(size), anchor)

    def die(self, x: float, y: float, face: int, fill: str) -> None:
        self.box(x + 3, y + 4, DIE, DIE, 11, SHADE)
        self.box(x, y, DIE, DIE, 11, fill)
        for column, row in PIPS[face]:
            self.box(x + 9.5 + 15 * column, y + 9.5 + 15 * row, 11, 11, 5.5, INK)


def as_picture(scene: Scene) -> NDArray[np.uint8]:
    canvas = _Canvas()
    middle = PANEL / 2
    canvas.box(10, 10, PANEL - 20, HEIGHT - 20, 22, FELT)
    canvas.text(middle, 40, scene.title, 20, IVORY, "mm")
    for slot, role in enumerate(ROLES):
        x = middle + (slot - 1) * 90 - DIE / 2
        aboard = slot < scene.captured
        canvas.box(x - 5, 71, DIE + 10, DIE + 10, 14, SHADE)
        if aboard:
            canvas.die(x, 76, scene.faces[slot], GOLD)
        canvas.text(x + DIE / 2, 156, role, 15, GOLD if aboard else DIM, "mm")
    loose = scene.faces[scene.captured :]
    for slot, face in enumerate(loose):
        canvas.die(middle + (slot - (len(loose) - 1) / 2) * 72 - DIE / 2, 196, face, IVORY)
    if scene.captured == FULL_CREW:
        canvas.text(middle, 276, "cargo", 15, IVORY, "mm")
    canvas.text(middle, 320, scene.status, 18, IVORY, "mm")
    canvas.text(middle, 356, scene.outcome, 24, GOLD, "mm")
    _list_players(canvas, scene.rows)
    return np.array(canvas.image.reduce(SCALE))


def _list_players(canvas: _Canvas, rows: list[Row]) -> None:
    height = min(36, (HEIGHT - 20) / len(rows))
    size = 17 if height > 24 else 14
    for index, row in enumerate(rows):
        y = 10 + (index + 0.5) * height
        if row.throwing:
            canvas.box(PANEL, y - height / 2, WIDTH - PANEL - 10, height, 7, FELT)
        colour = GOLD if row.leading else IVORY
        canvas.text(PANEL + 8, y, row.name, size, colour, "lm", room=105 if row.total else 160)
        canvas.text(WIDTH - (80 if row.total else 20), y, row.score, size, colour, "rm")
        canvas.text(WIDTH - 16, y, row.total, 13, DIM, "rm")
