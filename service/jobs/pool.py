"""The embedded workers: supervised child processes, called through a pipe as Celery's are through Redis."""

import logging
import os
import select
import signal
import subprocess
import sys
import threading
from contextlib import suppress

from service.config.settings import Settings

log = logging.getLogger(__name__)
ONE_THREAD = dict.fromkeys(("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS"), "1")
# By default glibc gives a fold's arrays back to the system, and the next fold faults them in again.
WORKER_ENVIRONMENT = ONE_THREAD | {
    "MALLOC_MMAP_THRESHOLD_": str(64 * 2**20),
    "MALLOC_TRIM_THRESHOLD_": str(256 * 2**20),
    # Workers are forked, and pyarrow's allocator would start a thread before that.
    "JE_ARROW_MALLOC_CONF": "background_thread:false",
}
# Workers yield the processor to the API, so that predictions stay quick during a job.
NICENESS = 10
# macOS's own libraries, which NumPy uses, may not be loaded before a fork.
LOAD_BEFORE_FORK = sys.platform != "darwin"
RESTART_SECONDS = 0.2
STOP_SECONDS = 5


def worker_command(module: str, *arguments: int) -> list[str]:
    """-P keeps the current folder, which may hold the user's own `models.py`, off the import path."""
    return [sys.executable, "-P", "-m", f"workers.{module}", *map(str, arguments)]


class Pool:
    """Keeps one child, which forks `size` workers and keeps those."""

    def __init__(self, settings: Settings, size: int) -> None:
        self._environment = {
            **os.environ,
            **WORKER_ENVIRONMENT,
            "RISKFOLD_DATA_DIR": str(settings.data_dir),
            "RISKFOLD_LOG_LEVEL": settings.log_level,
        }
        self._calls, self._bell = os.pipe()
        os.set_blocking(self._bell, False)
        # Only this process holds the writing end, so the child sees it close however we end.
        self._watched, self._lifeline = os.pipe()
        self._closed = threading.Event()
        self._child: subprocess.Popen[bytes] | None = None
        self._keeper = threading.Thread(target=self._keep, args=[size], daemon=True)
        self._keeper.start()

    def _keep(self, size: int) -> None:
        # Ctrl-C reaches the whole process group. Children inherit this mask, and leave it to us.
        signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
        pipes = (self._calls, self._bell)
        command = worker_command("embedded", size, *pipes)
        while size and not self._closed.is_set():
            self._child = child = subprocess.Popen(
                command, stdin=self._watched, pass_fds=pipes, env=self._environment
            )
            if child.wait() and not self._closed.is_set():
                log.warning("A worker died", extra={"worker": child.pid, "exit": child.returncode})
            self._closed.wait(RESTART_SECONDS)

    def send(self, count: int) -> None:
        with suppress(BlockingIOError):
            os.write(self._bell, bytes(count))

    def waiting(self) -> int | None:
        return len(select.select([self._calls], [], [], 0)[0])

    def close(self) -> None:
        self._closed.set()
        os.close(self._lifeline)
        if self._child:
            # This ends it only while it is still loading.
            self._child.terminate()
        # It has STOP_SECONDS to end its workers, and kills those that remain.
        self._keeper.join(2 * STOP_SECONDS)
        if self._child:
            self._child.kill()
            self._child.wait()
