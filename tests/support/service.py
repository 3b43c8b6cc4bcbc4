"""Real servers on free loopback ports, and a client with the steps that most tests share."""

import json
import os
import secrets
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from itertools import takewhile
from pathlib import Path

import httpx
import psutil
import psycopg

from tests.support.data import data_path, program

RISKFOLD = str(Path(sys.executable).with_name("riskfold"))
PASSWORD = "not-for-any-log"
CENSORED = {"time": "time", "event": "event", "horizon": 36}


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def until(condition, seconds=90, what="the condition"):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.02)
    return result


def is_alive(process):
    """An orphan that has ended stays a zombie where nothing reaps it, as in a container."""
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


class Api(httpx.Client):
    def ok(self, response, status=None):
        assert response.status_code == status if status else response.is_success, response.text
        return response.json()

    def read(self, path, **params):
        return self.ok(self.get(path, params=params))

    def upload(self, simulated, rows=slice(None)):
        return self.ok(self.post("/v1/cohorts", json=simulated.as_json(rows)), 201)["id"]

    def upload_real(self, name, platform=None):
        paths = {
            "expression": data_path(name) / "expression.tsv.gz",
            "clinical": data_path(name) / "clinical.tsv",
            **({"platform": data_path("platforms") / platform} if platform else {}),
        }
        files = {field: (path.name, path.read_bytes()) for field, path in paths.items()}
        return self.ok(self.post("/v1/cohorts", files=files, data={"name": name}), 201)["id"]

    def submit(self, cohort, kind="train", outcome=CENSORED, **options):
        data = cohort if isinstance(cohort, dict) else {"cohort": cohort}
        return self.post(
            "/v1/jobs", json={"kind": kind, "data": data, "outcome": outcome, **options}
        )

    def start(self, cohort, kind="train", outcome=CENSORED, **options):
        return self.ok(self.submit(cohort, kind, outcome, **options), 202)["id"]

    def wait(self, job, seconds=600):
        return self.ok(self.get(f"/v1/jobs/{job}", params={"wait": seconds}, timeout=seconds + 30))

    def run(self, cohort, kind="train", outcome=CENSORED, **options):
        """The result of a job that must succeed."""
        job = self.wait(self.start(cohort, kind, outcome, **options))
        assert job["status"] == "succeeded", job["error"]
        return job["result"]

    def predict(self, model, samples, **fields):
        return self.ok(
            self.post(f"/v1/models/{model}/predictions", json={"samples": samples, **fields})
        )


class Process:
    """A program in a process group of its own, which can be stopped and started again."""

    stop_signal = signal.SIGTERM

    def __init__(self, command, env=None, **popen):
        inherited = {k: v for k, v in os.environ.items() if not k.startswith("RISKFOLD_")}
        self.command, self.env, self.popen = command, inherited | (env or {}), popen
        self.process = None

    def ready(self):
        return True

    def start(self):
        # A run that is timed out then unwinds, and leaves no server behind.
        with suppress(ValueError):
            signal.signal(signal.SIGTERM, signal.default_int_handler)
        self.process = subprocess.Popen(
            self.command, env=self.env, start_new_session=True, **self.popen
        )

        def up():
            assert self.process.poll() is None, f"{self.command} ended while starting"
            return self.ready()

        try:
            until(up, what=self.command)
        except BaseException:
            self.kill()
            raise
        return self

    def signal_all(self, number):
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, number)

    def family(self):
        """The process and all that it has started."""
        with suppress(psutil.NoSuchProcess):
            parent = psutil.Process(self.process.pid)
            return [parent, *parent.children(recursive=True)]
        return []

    def kill(self):
        self.signal_all(signal.SIGKILL)
        self.process.wait()

    def stop(self):
        self.process.send_signal(self.stop_signal)
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(20)
        self.kill()

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.stop()


class Riskfold(Process):
    """A `riskfold` command. Its log goes to `log`, or else to pytest; a benchmark sees only faults."""

    def __init__(self, arguments, env=None, log=None, **popen):
        super().__init__([RISKFOLD, *arguments], env, **popen)
        self.log, self.spare, self._records, self._bytes_read = log, None, [], 0
        if not (log or "stderr" in popen or "PYTEST_VERSION" in os.environ):
            self.spare = tempfile.TemporaryDirectory(prefix="riskfold-log-")
            self.log = Path(self.spare.name) / "log"

    def start(self):
        if not self.log:
            return super().start()
        with self.log.open("a") as self.popen["stderr"]:
            try:
                return super().start()
            except AssertionError as error:
                error.add_note(self.log.read_text()[-2_000:])
                raise

    def kill(self):
        super().kill()
        if self.spare:
            lines = self.log.read_text().splitlines(keepends=True)
            sys.stderr.writelines(line for line in lines if '"level":"info"' not in line)
            self.log.unlink()
            self.log.touch()
            self._bytes_read = 0

    def records(self):
        """The log's whole JSON lines. A kill or a full disk may have cut one short."""
        with self.log.open("rb") as file:
            file.seek(self._bytes_read)
            for line in takewhile(lambda line: line.endswith(b"\n"), file):
                self._bytes_read += len(line)
                with suppress(ValueError):
                    self._records.append(json.loads(line))
        return list(self._records)


class Server(Riskfold):
    """`riskfold serve`; `.api` talks to it, with the administrator's key if there is one."""

    def __init__(self, data_dir, workers=2, env=None, arguments=(), **popen):
        port, key = free_port(), (env or {}).get("RISKFOLD_API_KEY")
        options = ["--port", str(port), "--data-dir", str(data_dir), "--workers", str(workers)]
        super().__init__(["serve", *options, *arguments], env, **popen)
        self.url = f"http://127.0.0.1:{port}"
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        self.api = Api(base_url=self.url, headers=headers, timeout=120, trust_env=False)

    def ready(self):
        with suppress(httpx.TransportError):
            return self.api.get("/healthz").is_success


class Worker(Riskfold):
    def __init__(self, env, processes=1, **popen):
        super().__init__(["worker", "--workers", str(processes)], env, **popen)


class Redis(Process):
    def __init__(self):
        self.port = free_port()
        options = ["--bind", "127.0.0.1", "--port", str(self.port), "--save", ""]
        options += ["--requirepass", PASSWORD]
        super().__init__([program("redis-server"), *options], stdout=subprocess.DEVNULL)
        self.url = f"redis://:{PASSWORD}@127.0.0.1:{self.port}/0"

    def ready(self):
        with suppress(OSError), socket.create_connection(("127.0.0.1", self.port)):
            return True


def postgres_program(name):
    return program(name, ":".join(map(str, sorted(Path("/usr/lib/postgresql").glob("*/bin")))))


class Postgres(Process):
    # PostgreSQL's fast shutdown, which does not wait for clients.
    stop_signal = signal.SIGINT

    def __init__(self, within=None):
        initdb, postgres = postgres_program("initdb"), postgres_program("postgres")
        self.port, self.folder = free_port(), tempfile.mkdtemp(prefix="riskfold-pg-", dir=within)
        quiet = {"cwd": "/", "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        if os.geteuid() == 0:
            # PostgreSQL refuses to run as root.
            shutil.chown(self.folder, "nobody")
            quiet["user"] = "nobody"
        setup = ["-D", self.folder, "-U", "riskfold", "-A", "trust", "-E", "UTF8", "--no-sync"]
        subprocess.run([initdb, *setup], check=True, **quiet)
        where = ["-D", self.folder, "-p", str(self.port), "-h", "127.0.0.1", "-k", self.folder]
        super().__init__([postgres, *where], **quiet)
        self.url = f"postgresql://riskfold:{PASSWORD}@127.0.0.1:{self.port}/postgres"

    def new_database(self):
        """The URL of an empty database."""
        name = f"d{secrets.token_hex(4)}"
        with psycopg.connect(self.url, autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return self.url.removesuffix("postgres") + name

    def ready(self):
        probe = [postgres_program("pg_isready"), "-q", "-h", "127.0.0.1", "-p", str(self.port)]
        return subprocess.run(probe).returncode == 0

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self.folder)
