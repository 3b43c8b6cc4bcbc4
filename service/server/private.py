"""The service that the Python client, and so the command, starts for itself.

It listens on a socket that it is handed, and ends with its parent. If it cannot start, it prints
the problem.
"""

import gc
import json
import os
import select
import socket
import sys
import threading
import time
from contextlib import suppress
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from starlette.types import ASGIApp, Message, Receive, Scope, Send

# A process that the parent forked keeps the pipe open, so the parent is also looked for this often.
WATCH_SECONDS = 0.5


class OwnJobs:
    """Wraps the application, to note the jobs that it accepts. Other services may share the store."""

    def __init__(self, app: "ASGIApp") -> None:
        self.app, self._closed, self._accepting = app, False, 0
        self._jobs: list[str] = []
        self.any_accepted = threading.Event()

    async def __call__(self, scope: "Scope", receive: "Receive", send: "Send") -> None:
        if (scope.get("method"), scope.get("path")) != ("POST", "/v1/jobs"):
            return await self.app(scope, receive, send)

        async def noting(message: "Message") -> None:
            if location := dict(message.get("headers", ())).get(b"location"):
                self._jobs.append(location.decode().rpartition("/")[2])
                self.any_accepted.set()
            await send(message)

        self._accepting += 1
        try:
            if not self._closed:
                await self.app(scope, receive, noting)
        finally:
            self._accepting -= 1

    def close(self) -> list[str]:
        """Accept no more. Returns the ids of all that were accepted."""
        self._closed = True
        while self._accepting:
            time.sleep(0.01)
        return self._jobs


class _WithoutPandas:
    """The service has no use for pandas, which pyarrow would load to look at its first list."""

    def find_spec(self, name: str, *_: object, **__: object) -> None:
        if name == "pandas":
            raise ModuleNotFoundError(name=name)


def _has_ended(parent: int, seconds: float) -> bool:
    return bool(select.select([sys.stdin], [], [], seconds)[0]) or os.getppid() != parent


def _prepare_report(own: OwnJobs) -> None:
    """Not before the job, which would wait for it."""
    from service.web.report import prepare_reports

    own.any_accepted.wait()
    prepare_reports()


def serve(listener: int, parent: int, workers: int | None, drawing: bool) -> None:
    from service.config.environment import read_settings
    from service.server.running import service

    with service(read_settings(), "127.0.0.1", 0, workers) as server:
        from service.schemas.problems import NotFoundError
        from service.store import jobs
        from service.web.figures.renderer import RENDERER

        logged: Any = server.config.app
        db = logged.app.state.db
        server.config.app = own = OwnJobs(logged)
        if drawing:
            threading.Thread(target=_prepare_report, args=[own], daemon=True).start()
        sockets = [socket.socket(fileno=listener)]
        thread = threading.Thread(target=server.run, args=[sockets], daemon=True)
        thread.start()
        while thread.is_alive() and not _has_ended(parent, WATCH_SECONDS):
            pass
        for job in own.close():
            with suppress(NotFoundError):
                jobs.cancel(db, job)
    RENDERER.close()
    db.engine.dispose()


def main() -> None:
    # Imports leave no garbage; `service` turns the collector on again.
    gc.disable()
    sys.meta_path.insert(0, _WithoutPandas())
    from models.errors import InputError
    from models.fields import skip_descriptions

    skip_descriptions()
    try:
        serve(**json.loads(sys.argv[1]))
    except InputError as error:
        print(json.dumps({"status": 422, "code": error.code, "detail": error.detail}), flush=True)
    except Exception as error:
        # Imported late, like all that is heavy, so that the workers start first.
        from service.store.database import OUTAGES

        if not isinstance(error, (*OUTAGES, OSError)):
            raise
        detail = f"The store cannot be opened: {getattr(error, 'orig', error)}"
        print(
            json.dumps({"status": 503, "code": "unusable_database", "detail": detail}), flush=True
        )
    # The parent is waiting. uvicorn's own way out takes two ticks, and the interpreter's longer.
    os._exit(0)


if __name__ == "__main__":
    main()
