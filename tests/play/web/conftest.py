import shutil
from functools import cache

import pytest

from scc_training.commands.play import main


@pytest.fixture(scope="session")
def written(tmp_path_factory):
    """The page that these settings write."""

    @cache
    def write(**settings):
        path = tmp_path_factory.mktemp("page") / "game.html"
        assert main(["--html", str(path), *(f"--{k}={v}" for k, v in settings.items())]) == 0
        return path

    return write


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api", reason="Playwright is not installed")
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        pytest.skip("there is no chromium on PATH")
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(
            executable_path=chromium, args=["--disable-gpu", "--in-process-gpu"]
        )
        yield browser
        browser.close()
