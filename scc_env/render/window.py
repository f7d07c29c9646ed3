"""The `human` render mode: pictures in a pygame window."""

import numpy as np
from gymnasium.error import DependencyNotInstalled
from numpy.typing import NDArray

try:
    import pygame
except ImportError as error:
    raise DependencyNotInstalled(
        "render_mode='human' needs pygame-ce: pip install pygame-ce"
    ) from error


class Window:
    def __init__(self, picture: NDArray[np.uint8], fps: int) -> None:
        pygame.display.init()
        pygame.display.set_caption("Ship, Captain, and Crew")
        pygame.display.set_mode(picture.shape[1::-1])
        self._clock = pygame.time.Clock()
        self._fps = fps

    def show(self, picture: NDArray[np.uint8]) -> None:
        """Show a frame. Once the window has been closed, the game goes on without it."""
        screen = pygame.display.get_surface()
        if screen is None:
            return
        if any(event.type == pygame.QUIT for event in pygame.event.get()):
            self.close()
            return
        pygame.surfarray.blit_array(screen, picture.swapaxes(0, 1))
        pygame.display.flip()
        self._clock.tick(self._fps)

    def close(self) -> None:
        pygame.display.quit()
