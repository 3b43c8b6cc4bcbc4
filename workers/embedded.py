"""The workers of `riskfold serve`, and the process that forks and replaces them.

It loads the libraries once for all of them, and has no thread or connection of its own for a fork to
break. Each byte on a shared pipe means: run one task.
"""

import gc
import logging
import os
import select
import signal
import sys
import time
from contextlib import suppress

from models.fields import skip_descriptions
from service.config.logs import configure_logging
from service.config.settings import Settings
from service.jobs.pool import LOAD_BEFORE_FORK, NICENESS, RESTART_SECONDS, STOP_SECONDS

log = logging.getLogger("workers.embedded")
REAP_SECONDS = 0.005


def work(settings: Settings, calls: int, bell: int, lifeline: int) -> None:
    from service.store.schema import LaterSchemaError
    from workers.runner import Runner, warm_up

    runner = Runner(settings)
    runner.end_with(lifeline)
    warm_up()
    while os.read(calls, 1):
        try:
            with suppress(BlockingIOError):
                os.write(bell, bytes(runner.run_next()))
        except LaterSchemaError as error:
            log.error(error.detail)


def _reap(workers: set[int]) -> list[tuple[int, int]]:
    """Takes those that have ended out of the set. Returns their ids and exit codes."""
    waited = [os.waitpid(worker, os.WNOHANG) for worker in workers]
    ended = [(worker, os.waitstatus_to_exitcode(status)) for worker, status in waited if worker]
    workers.difference_update(worker for worker, _ in ended)
    return ended


def _await_end(workers: set[int]) -> None:
    deadline = time.monotonic() + STOP_SECONDS
    while workers and time.monotonic() < deadline:
        time.sleep(REAP_SECONDS)
        _reap(workers)
    for worker in workers:
        os.kill(worker, signal.SIGKILL)
        os.waitpid(worker, 0)


def main(size: int, calls: int, bell: int) -> None:
    # `warm_up` turns it on again.
    gc.disable()
    skip_descriptions()
    settings = Settings()
    configure_logging(settings)
    if LOAD_BEFORE_FORK:
        from workers.runner import warm_up

        warm_up()
    # Only now, since a command's first job waits for the loading.
    os.nice(NICENESS)
    # Until here there was nothing to hand back. From here on, the end of the input is the way out.
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    # Only this process keeps the writing end, so the workers see it close however this one ends.
    watched, lifeline = os.pipe()
    workers: set[int] = set()
    while not select.select([sys.stdin], [], [], RESTART_SECONDS if workers else 0)[0]:
        for worker, code in _reap(workers):
            if code:
                log.warning("A worker died", extra={"worker": worker, "exit": code})
        while len(workers) < size:
            if not (worker := os.fork()):
                os.close(lifeline)
                return work(settings, calls, bell, watched)
            workers.add(worker)
    os.close(lifeline)
    _await_end(workers)
    # The service is waiting, and the interpreter is slow to unload the libraries.
    os._exit(0)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
