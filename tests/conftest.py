import gc
import os

# The test processes and their servers share the cores; BLAS threads would only fight over them.
os.environ["OPENBLAS_NUM_THREADS"] = "1"

import pytest
from hypothesis import settings
from threadpoolctl import threadpool_limits
from xdist.scheduler import LoadFileScheduling

from models.data.simulation import simulate
from tests.support.service import Server

settings.register_profile("quick", max_examples=30, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")
# A plug-in may have loaded NumPy already, and threads round otherwise than a worker does.
threadpool_limits(1)


class ByFileOrDeployment(LoadFileScheduling):
    """The tests of operation go to one process, so that their shared deployments start once."""

    def _split_scope(self, nodeid):
        return "operation" if "tests/operation/" in nodeid else super()._split_scope(nodeid)


def pytest_xdist_make_scheduler(config, log):
    return ByFileOrDeployment(config, log)


def pytest_collection_modifyitems(items):
    """Long files go first, so that no test process is left working alone at the end."""
    first = {"operation": 0, "web": 1, "manual": 1, "client": 1, "command": 1}
    items.sort(key=lambda item: first.get(item.path.parent.name, 2))


def pytest_collection_finish():
    """All that the tests import stays to the end, so the garbage collector need not walk it."""
    gc.freeze()


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("data"), workers=1) as running:
        yield running


@pytest.fixture(scope="session")
def api(server):
    return server.api


@pytest.fixture(scope="session")
def simulated():
    """The first 120 samples are `cohort`; the other 80 are new patients."""
    return simulate(200, 300)


@pytest.fixture(scope="session")
def cohort(api, simulated):
    return api.upload(simulated, slice(120))


@pytest.fixture(scope="session")
def trained(api, cohort):
    """A default model's result, which tests must leave as it is."""
    return api.run(cohort, validation={"folds": 5, "repeats": 1, "permutations": 99})
