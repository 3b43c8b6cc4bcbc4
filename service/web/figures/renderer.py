"""Charts become pictures in child processes.

In a thread, matplotlib would hold the interpreter's lock, and every prediction would wait for it.
"""

import atexit
import json
import os
import signal
import socket
import subprocess
import sys
import threading
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from functools import lru_cache
from itertools import product
from multiprocessing.connection import wait
from queue import LifoQueue

from service.formats.export import as_csv
from service.jobs.pool import ONE_THREAD
from service.web.figures.chart import Chart, Format

MEDIA_TYPES: dict[Format, str] = {
    "svg": "image/svg+xml",
    "png": "image/png",
    "pdf": "application/pdf",
    "csv": "text/csv",
}
# A report's figures are shared between this many processes. Together they hold about 150 MB.
CANVASES = 2


class Renderer:
    """The drawing processes. They start on first use, and end however this process ends."""

    def __init__(self) -> None:
        self._parent: tuple[subprocess.Popen[bytes], socket.socket] | None = None
        self._starting = threading.Lock()
        # The last to be free is the next to draw, so that single figures start only one.
        self._free: LifoQueue[socket.socket | None] = LifoQueue()
        for _ in range(CANVASES):
            self._free.put(None)

    def open(self) -> socket.socket:
        """Start the process that forks them, which may be done ahead of need. Returns its input."""
        with self._starting:
            if not self._parent or self._parent[0].poll() is not None:
                ours, theirs = socket.socketpair()
                with theirs:
                    child = subprocess.Popen(
                        [sys.executable, "-P", "-m", "service.web.figures.canvases"],
                        stdin=theirs.fileno(),
                        stdout=subprocess.DEVNULL,
                        env=os.environ | ONE_THREAD,
                        # Ctrl-C must not reach it while it is still loading.
                        process_group=0,
                    )
                self._parent = child, ours
            return self._parent[1]

    def close(self) -> None:
        if self._parent and self._parent[0].poll() is None:
            os.killpg(self._parent[0].pid, signal.SIGKILL)
            self._parent[0].wait()

    def draw(self, request: str) -> bytes:
        canvas = self._free.get()
        try:
            # An idle one says nothing, unless it has ended.
            if not canvas or wait([canvas], 0):
                canvas = self._new_canvas()
            canvas.sendall(f"{request}\n".encode())
            with canvas.makefile("rb") as answer:
                size = int.from_bytes(answer.read(8))
                picture = answer.read(size)
        finally:
            self._free.put(canvas)
        if not size or len(picture) < size:
            raise RuntimeError("The drawing process ended.")
        return picture

    def _new_canvas(self) -> socket.socket:
        ours, theirs = socket.socketpair()
        with theirs:
            socket.send_fds(self.open(), [b"\n"], [theirs.fileno()])
        return ours


RENDERER = Renderer()
atexit.register(RENDERER.close)
# A request holds all that is drawn, so equal requests give equal pictures.
_draw = lru_cache(maxsize=128)(RENDERER.draw)


def render(chart: Chart, form: Format) -> bytes:
    if form == "csv":
        return as_csv([chart.rows[0], *(row.values() for row in chart.rows)])
    request = {
        "draw": f"{chart.draw.__module__}:{chart.draw.__name__}",
        "rows": chart.rows,
        "details": chart.details,
        "size": chart.size,
        "form": form,
    }
    return _draw(json.dumps(request))


@contextmanager
def rendering(
    charts: Iterable[Chart], forms: Iterable[Format]
) -> Iterator[dict[tuple[str, Format], Future[bytes]]]:
    """Each chart in each form, by its name and the form, drawn side by side while the block runs."""
    with ThreadPoolExecutor(CANVASES) as threads:
        yield {
            (chart.name, form): threads.submit(render, chart, form)
            for chart, form in product(charts, forms)
        }
