import json

import psutil
import pytest


@pytest.fixture(scope="session")
def hand_in():
    """Write files by their paths. A list of texts is a notebook's cells."""

    def write(folder, files):
        for name, content in files.items():
            if isinstance(content, list):
                cells = [{"cell_type": "code", "source": c.splitlines(True)} for c in content]
                content = json.dumps({"cells": [{"cell_type": "markdown", "source": "Hi"}, *cells]})
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return folder

    return write


@pytest.fixture(scope="session")
def running():
    """Of the process ids in a file, those that are still at work."""

    def alive(pid):
        try:
            return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    return lambda file: [pid for pid in map(int, file.read_text().split()) if alive(pid)]
