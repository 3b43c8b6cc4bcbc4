"""The process that forks the drawing processes, so that matplotlib is loaded once for all of them.

Its input is a socket. Each socket that arrives on that gets a drawing process of its own.
"""

import gc
import os
import signal
import socket

from models.fields import skip_descriptions
from service.jobs.pool import LOAD_BEFORE_FORK

# Behind the API, ahead of the workers.
NICENESS = 5


def main() -> None:
    os.nice(NICENESS)
    # Imports leave no garbage; `set_up` turns the collector on again.
    gc.disable()
    skip_descriptions()
    if LOAD_BEFORE_FORK:
        from service.web.figures.canvas import set_up

        set_up()
    calls = socket.socket(fileno=0)
    while received := socket.recv_fds(calls, 1, 1)[1]:
        with socket.socket(fileno=received[0]) as connection:
            signal.signal(signal.SIGCHLD, signal.SIG_IGN)
            if not os.fork():
                from service.web.figures.canvas import serve

                calls.close()
                signal.signal(signal.SIGCHLD, signal.SIG_DFL)
                serve(connection)
                return


if __name__ == "__main__":
    main()
