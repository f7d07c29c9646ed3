"""Pictures as files. They use no pyplot, so they need no screen and leave other figures alone."""

import io
import warnings
from typing import Any

import matplotlib
from matplotlib.figure import Figure

from scc_agents.io.output import MARK
from scc_agents.io.terminal import one_line

# Okabe and Ito's colours, which stay apart under colour blindness.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
_LONGEST_LABEL = 42
_LEFT_OUT = {"svg": ("Date", "Creator", "Type", "Format"), "pdf": ("CreationDate",)}  # metadata
# An SVG uses the browser's fonts. A PDF embeds TrueType, since many venues reject Type 3.
_STYLE: Any = {"svg.fonttype": "none", "svg.hashsalt": "scc-env", "pdf.fonttype": 42}


def plain(text: str) -> str:
    """Cut a label to fit, and keep matplotlib from reading it as mathematics."""
    text = one_line(text)
    text = text if len(text) <= _LONGEST_LABEL else "…" + text[1 - _LONGEST_LABEL :]
    return text.replace("$", r"\$")


def image_bytes(figure: Figure, kind: str) -> bytes:
    """Return a figure's file, marked as ours. The same figure gives the same bytes."""
    image = io.BytesIO()
    metadata = {"Title": MARK, **dict.fromkeys(_LEFT_OUT.get(kind, ()))}
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        figure.savefig(image, format=kind, dpi=200, metadata=metadata)
    return image.getvalue()
