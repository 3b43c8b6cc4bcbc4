"""Commands that run the service."""

import os
import sys
import threading
from typing import Annotated

import typer
from typer import Option

from service.cli import terminal
from service.cli.options import DataDir, Workers
from service.schemas.intended_use import INTENDED_USE

app = typer.Typer()


@app.command()
def serve(
    host: Annotated[str, Option(help="Any but a loopback address needs a key.")] = "127.0.0.1",
    port: Annotated[int, Option(min=0, max=65_535)] = 8000,
    data_dir: DataDir = None,
    workers: Workers = None,
    demo: Annotated[
        bool, Option("--demo", help="Begin with a simulated cohort and its model.")
    ] = False,
) -> None:
    """Run the API and the console, with embedded workers unless RISKFOLD_BROKER_URL is set."""
    from models.errors import InputError
    from service.config.environment import read_settings
    from service.server.running import service
    from service.store.database import OUTAGES

    try:
        settings = read_settings(data_dir)
        if demo:
            from service.cli.demo import prepare

            prepare(data_dir)
        with service(settings, host, port, workers) as server:
            if workers != 0:
                from service.web.report import prepare_reports

                threading.Thread(target=prepare_reports, daemon=True).start()
            if sys.stderr.isatty():
                terminal.note(f"Riskfold is at http://{host}:{port}. {INTENDED_USE}", "bold")
            server.run()
    except InputError as error:
        terminal.fail(error.detail, terminal.BAD_INPUT)
    except (*OUTAGES, OSError) as error:
        terminal.fail(
            f"The store cannot be opened: {getattr(error, 'orig', error)}", terminal.FAILED
        )


@app.command()
def worker(workers: Workers = None) -> None:
    """Run a Celery worker. Needs RISKFOLD_DATABASE_URL and RISKFOLD_BROKER_URL."""
    from models.errors import InputError
    from service.config.environment import read_settings
    from service.jobs.pool import WORKER_ENVIRONMENT, worker_command
    from service.server.running import cores

    try:
        settings = read_settings()
    except InputError as error:
        terminal.fail(error.detail, terminal.BAD_INPUT)
    if not settings.broker_url:
        detail = (
            "Set RISKFOLD_DATABASE_URL and RISKFOLD_BROKER_URL. `riskfold serve` needs no worker."
        )
        terminal.fail(detail, terminal.BAD_INPUT)
    command = worker_command("celery_worker", workers or cores())
    os.execve(command[0], command, {**os.environ, **WORKER_ENVIRONMENT})


@app.command()
def demo() -> None:
    """Train on a simulated cohort, score new patients, and print the result."""
    from service.cli.demo import run

    run()
