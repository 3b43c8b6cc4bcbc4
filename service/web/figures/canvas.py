"""A drawing process: one line of JSON in, one picture out."""

import gc
import io
import json
import logging
import signal
import socket
import sys
import traceback
import warnings
from contextlib import suppress
from functools import cache
from importlib.resources import files
from pkgutil import resolve_name  # noqa: TID251
from typing import Any

import matplotlib
import matplotlib.backends.backend_svg
from matplotlib.figure import Figure
from matplotlib.font_manager import fontManager
from matplotlib.layout_engine import ConstrainedLayoutEngine

# Nearly every report draws with these.
from service.web.figures import evidence, signature  # noqa: F401
from service.web.figures.chart import INK

SECONDS_A_PICTURE = 60

STYLE: dict[Any, Any] = {
    "text.parse_math": False,
    "font.family": ["Source Sans Pro", "DejaVu Sans"],
    "font.size": 9.5,
    "axes.titlesize": 10,
    "axes.titleweight": "bold",
    "axes.titlelocation": "left",
    "axes.labelsize": 10,
    "axes.linewidth": 0.7,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "grid.color": "#E6EAEE",
    "grid.linewidth": 0.6,
    "legend.frameon": False,
    "legend.handlelength": 1.6,
    "legend.handletextpad": 0.5,
    "lines.linewidth": 1.5,
    "lines.markersize": 4.5,
    **dict.fromkeys(("xtick.major.width", "ytick.major.width"), 0.7),
    **dict.fromkeys(
        ("text.color", "axes.edgecolor", "axes.labelcolor", "xtick.color", "ytick.color"), INK
    ),
    # Hinted or coarse text measures narrower than it is drawn in a vector file, and would be cut.
    "text.hinting": "no_hinting",
    "figure.dpi": 300,
    # Journals refuse Type 3 fonts.
    "pdf.fonttype": 42,
    "svg.hashsalt": "riskfold",
}
# Without a date, a figure is the same file every time.
METADATA: dict[str, dict[str, Any]] = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}


def picture(request: dict[str, Any]) -> bytes:
    figure, file = Figure(request["size"], layout="constrained"), io.BytesIO()
    # The name is only how `Chart.draw`, which is imported and typed as usual, reaches this process.
    resolve_name(request["draw"])(figure, request["rows"], **request["details"])
    # With a layout engine still attached, saving would draw everything twice.
    ConstrainedLayoutEngine(w_pad=0.06).execute(figure)
    figure.set_layout_engine(None)
    figure.savefig(file, format=request["form"], metadata=METADATA.get(request["form"]))
    return file.getvalue()


@cache
def set_up() -> None:
    """Set the style and the fonts."""
    # Warnings and an exception's message may quote users' data; its type and place cannot.
    warnings.simplefilter("ignore")
    logging.disable(logging.WARNING)
    sys.excepthook = lambda kind, _, where: print(
        f"{kind.__name__} in a figure\n", *traceback.format_tb(where), sep="", file=sys.stderr
    )
    for weight in ("Regular", "Bold"):
        fontManager.addfont(
            str(files("font_source_sans_pro") / f"files/SourceSansPro-{weight}.ttf")
        )
    # The host's own matplotlibrc has no say.
    matplotlib.rcdefaults()
    matplotlib.rcParams.update(STYLE)
    gc.freeze()
    gc.enable()


def serve(connection: socket.socket) -> None:
    """Answer each line of JSON with a picture's length and bytes, until the connection closes."""
    set_up()
    with suppress(ConnectionError):
        for line in connection.makefile("rb"):
            signal.alarm(SECONDS_A_PICTURE)
            drawn = picture(json.loads(line))
            signal.alarm(0)
            connection.sendall(len(drawn).to_bytes(8) + drawn)
