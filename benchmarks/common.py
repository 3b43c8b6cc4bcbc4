"""What every benchmark needs: its command line, its table, a server, a cohort and a clock."""

import argparse
import inspect
import json
import os
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from models.data.cohort import Annotation, Cohort
from tests.support.data import ROOT
from tests.support.service import Server


def run_one_of(description, *parts):
    """Each function is a subcommand, and its parameters are the options. It returns true on a fault.

    A parameter has the type of its default, and is a path if it has none. A tuple takes several values.
    """
    parser = argparse.ArgumentParser(description=description)
    commands = parser.add_subparsers(required=True, metavar="PART")
    for part in parts:
        about = inspect.getdoc(part)
        command = commands.add_parser(
            part.__name__.replace("_", "-"), help=about.splitlines()[0], description=about
        )
        command.set_defaults(part=part)
        for name, parameter in inspect.signature(part).parameters.items():
            _add_option(command, name, parameter)
    given = vars(parser.parse_args())
    # An installed package has its bytecode, and a benchmark starts its own service.
    for name in ("PYTHONDONTWRITEBYTECODE", "RISKFOLD_URL"):
        os.environ.pop(name, None)
    sys.exit(bool(given.pop("part")(**given)))


def _add_option(command, name, parameter):
    default, flag = parameter.default, f"--{name.replace('_', '-')}"
    if default is parameter.empty:
        command.add_argument(name, type=Path)
    elif default is None:
        command.add_argument(flag, type=Path)
    elif default is False:
        command.add_argument(flag, action="store_true")
    else:
        values = default if isinstance(default, tuple) else (default,)
        command.add_argument(
            flag,
            type=type(values[0]),
            nargs="+" if values is default else None,
            default=default,
            help=f"default: {' '.join(map(str, values))}",
        )


def heading(*names):
    """Start a Markdown table."""
    print()
    row(*names)
    print("|---" * len(names) + "|")


def row(*cells):
    print("|", *(f"{cell} |" for cell in cells), flush=True)


def cached(folder, compute, *key):
    """`compute(*key)`, as plain JSON, kept in `folder` so that a long run can be started again.

    Empty the folder when the code changes.
    """
    if folder is None:
        return compute(*key)
    path = folder / f"{'-'.join(map(str, (compute.__name__, *key)))}.json"
    if not path.exists():
        folder.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(compute(*key)))
    return json.loads(path.read_text())


def timed(action, *arguments, **options):
    """The action's result, and its seconds."""
    started = time.perf_counter()
    return action(*arguments, **options), time.perf_counter() - started


def median_seconds(actions, repeats):
    """Of each action. They take turns, after one untimed round."""
    rounds = [[timed(action)[1] for action in actions] for _ in range(repeats + 1)]
    return np.median(rounds[1:], axis=0)


@contextmanager
def served(workers=2, checkout=ROOT):
    """A fresh service that runs the code of `checkout`."""
    code = Path(checkout).resolve()
    with (
        tempfile.TemporaryDirectory() as folder,
        Server(folder, workers, {"PYTHONPATH": str(code)}, cwd=code) as server,
    ):
        yield server


def cpu_seconds(server):
    return sum(sum(process.cpu_times()[:2]) for process in server.family())


def cohort_of(values, clinical=None, features=None, samples=None):
    """A cohort in memory, from samples × features and clinical columns. Ids default to numbers."""
    samples, features = (
        tuple(map(str, range(size) if ids is None else ids))
        for ids, size in zip((samples, features), values.shape, strict=True)
    )
    columns = {} if clinical is None else clinical
    cells = {name: [str(x) if x == x else None for x in each] for name, each in columns.items()}
    return Cohort(Annotation(features, samples, cells), values)
