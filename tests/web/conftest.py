import pytest

from models.data.simulation import simulate
from tests.support.browser import chromium


@pytest.fixture(scope="module")
def browser():
    with chromium() as running:
        yield running


@pytest.fixture
def page(browser):
    """The test fails on a console error that it leaves in `page.errors`, or on a foreign request."""
    with browser.new_context(ignore_https_errors=True) as context:
        context.set_default_timeout(60_000)
        page, addresses = context.new_page(), []
        page.errors = []
        page.on("console", lambda line: line.type == "error" and page.errors.append(line.text))
        page.on("pageerror", lambda error: page.errors.append(str(error)))
        page.on("request", lambda request: addresses.append(request.url))
        yield page
    assert page.errors == []
    local = ("http://127.0.0.1:", "https://127.0.0.1:", "data:", "blob:", "file:")
    assert [address for address in addresses if not address.startswith(local)] == []


@pytest.fixture(scope="session")
def small():
    return simulate(70, 40, effect=1.5)


@pytest.fixture(scope="session")
def small_cohort(api, small):
    return api.upload(small, slice(60))
