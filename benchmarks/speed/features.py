"""Each feature through each interface, beside a plain script where there is one."""

import tempfile
import warnings
from contextlib import closing, contextmanager

import riskfold
from benchmarks.common import heading, row, timed
from benchmarks.speed.inputs import LARGE, SMALL, shown, write_inputs
from benchmarks.speed.interfaces import Client, Command, Console, Http
from benchmarks.speed.plain_scripts import PlainScripts
from tests.support.browser import chromium
from tests.support.deployment import Distributed, Embedded, deployed

FEATURES = {
    "upload": "Upload",
    "cohort_page": "A cohort's page",
    "auto": "The default job",
    "counts": "On counts",
    "competing": "With a competing event",
    "strata": "With strata, covariates and subgroups",
    "cohorts": "On three cohorts",
    "outside": "Outside validation",
    "calibration": "Calibration",
    "predict": "Scoring a file",
    "report": "Report",
    "zip": "Report as a zip",
}


@contextmanager
def opened(interface, inputs):
    kind, options = (Distributed, {"servers": 1}) if interface == "celery" else (Embedded, {})
    with deployed(kind, workers=2, log_level="info", **options) as deployment:
        server = deployment.servers[0]
        http = Http(server, inputs)
        assert http.model
        if interface == "console":
            with chromium() as browser:
                yield Console(http, browser.new_page())
        elif interface == "client":
            with closing(Client(http)) as client:
                yield client
        elif interface == "command":
            server.stop()
            yield Command(http, deployment.data_dir)
        else:
            assert interface in ("http", "celery"), interface
            yield http


def seconds_of(driver, features):
    return {name: timed(getattr(driver, name)())[1] for name in features if hasattr(driver, name)}


def measure(size, interfaces, features):
    """By feature: each interface's seconds, the plain script's, and those over the first's."""
    columns = []
    with tempfile.TemporaryDirectory() as folder:
        inputs = write_inputs(folder, size)
        for interface in interfaces:
            with opened(interface, inputs) as driver:
                columns.append(seconds_of(driver, features))
        scripts = PlainScripts(inputs)
        plain = {name: getattr(scripts, name)() for name in features if hasattr(scripts, name)}
    return (
        *columns,
        plain,
        {name: plain[name] / columns[0][name] for name in plain.keys() & columns[0].keys()},
    )


def features(
    sizes=(SMALL, LARGE), interfaces=("http", "client", "command"), features=tuple(FEATURES)
):
    """Each feature through each interface, beside a plain script on the usual libraries.

    Further interfaces are `celery` and `console`. Further features, over HTTP, are `leave_one_out`,
    `pls`, `compare`, `ifr` and `pathways`. The last column divides by the first interface's time.
    For a job, the script is one `cv.glmnet` fit, with no validation.
    """
    warnings.simplefilter("ignore", riskfold.ResultWarning)
    by_size = [measure(size, interfaces, features) for size in sizes]
    heading(f"Seconds, {' / '.join(map(shown, sizes))}", *interfaces, "Plain script", "Faster by")
    for name in features:
        cells = (
            " / ".join(f"{each[name]:.2f}" for each in column if name in each)
            for column in zip(*by_size, strict=True)
        )
        row(FEATURES.get(name, name), *cells)
