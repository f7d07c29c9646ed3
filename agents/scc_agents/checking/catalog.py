"""The records of the faults that a check can name, which `faults.toml` lists."""

import tomllib
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Fault:
    name: str
    words: str  # what the learner does
    equation: str  # the same, as it computes it
    look_at: str  # completes "Look at ..."
    line: str  # of a typical algorithm, as it should be
    source: str  # where it has happened, or else what defines the right form


_RECORDS = tomllib.loads(Path(__file__).with_name("faults.toml").read_text("utf-8"))
FAULTS = {name: Fault(name, **fields) for name, fields in _RECORDS.items()}
