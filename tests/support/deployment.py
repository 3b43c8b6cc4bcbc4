"""Both ways to run Riskfold, as real processes whose logs can be read and whose disk can be filled."""

import resource
import subprocess
import tempfile
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import psutil

from tests.support.service import Postgres, Redis, Server, Worker, until


class Disk:
    """A small file system of its own. Where none can be mounted, a limit on file size fills it."""

    def __init__(self, stack, megabytes):
        self.folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="riskfold-")))
        self.folder.chmod(0o755)
        mount = ["mount", "-t", "tmpfs", "-o", f"size={megabytes}m", "tmpfs", self.folder]
        self.mounted = (
            bool(megabytes) and subprocess.run(mount, capture_output=True).returncode == 0
        )
        if self.mounted:
            stack.callback(subprocess.run, ["umount", "--lazy", self.folder], check=True)

    @contextmanager
    def full(self, writer):
        def limit(size):
            for process in writer.family():
                with suppress(psutil.NoSuchProcess):
                    process.rlimit(resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))

        ballast = self.folder / "ballast"
        if self.mounted:
            with suppress(OSError), ballast.open("wb", buffering=0) as file:
                while True:
                    file.write(bytes(2**20))
        else:
            limit(0)
        try:
            yield
        finally:
            ballast.unlink() if self.mounted else limit(resource.RLIM_INFINITY)


class Deployment:
    """`servers` answer HTTP, the children of `workers` run tasks, and `store` writes to `disk`."""

    def __init__(self, stack, megabytes, settings):
        self.logs = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="riskfold-logs-")))
        self.disk = Disk(stack, megabytes)
        given = {"log_level": "debug", **settings}
        self.env = {f"RISKFOLD_{name.upper()}": str(value) for name, value in given.items()}
        self.lease_seconds = settings.get("lease_seconds", 20)

    @property
    def api(self):
        return self.servers[0].api

    @property
    def programs(self):
        return list(dict.fromkeys([*self.servers, *self.workers]))

    def records(self, message=None, **fields):
        wanted = ({"message": message} if message else {}) | fields
        found = (record for program in self.programs for record in program.records())
        matching = (record for record in found if wanted.items() <= record.items())
        return sorted(matching, key=lambda record: record["time"])

    def working(self, **fields):
        """Wait for a child that is in the middle of a task; return its worker and the child."""

        def find():
            for worker in self.workers:
                last = {
                    r["process"]: r for r in worker.records() if r["message"].startswith("Task")
                }
                for child in worker.family()[1:]:
                    if {"message": "Task started", **fields}.items() <= last.get(
                        child.pid, {}
                    ).items():
                        return worker, child
            return None

        return until(find, what="a running task")


class Embedded(Deployment):
    def __init__(self, stack, workers=1, megabytes=0, **settings):
        super().__init__(stack, megabytes, settings)
        self.data_dir = self.disk.folder / "data"
        self.store = stack.enter_context(
            Server(self.data_dir, workers, self.env, log=self.logs / "api")
        )
        self.servers = self.workers = [self.store]


class Distributed(Deployment):
    def __init__(self, stack, workers=2, servers=2, megabytes=0, **settings):
        super().__init__(stack, megabytes, settings)
        self.store = stack.enter_context(Postgres(self.disk.folder))
        self.redis = stack.enter_context(Redis())
        self.env |= {"RISKFOLD_DATABASE_URL": self.store.url, "RISKFOLD_BROKER_URL": self.redis.url}
        self.stack, self.workers = stack, []
        for _ in range(workers):
            self.add_worker()
        self.servers = [
            stack.enter_context(
                Server(self.logs / "unused", 0, self.env, log=self.logs / f"api{k}")
            )
            for k in range(servers)
        ]

    def add_worker(self):
        log = self.logs / f"worker{len(self.workers)}"
        env = self.env | {"RISKFOLD_HEARTBEAT_FILE": str(log.with_suffix(".alive"))}
        self.workers.append(
            self.stack.enter_context(Worker(env, log=log, stdout=subprocess.DEVNULL))
        )


@contextmanager
def deployed(kind, **options):
    with ExitStack() as stack:
        deployment = kind(stack, **options)
        yield deployment
        # Its data is thrown away, and stopping each in good order would take seconds.
        for program in deployment.programs:
            program.kill()
