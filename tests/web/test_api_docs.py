"""The page at /docs."""

import re

import pytest
from playwright.sync_api import expect

from tests.web.browsing import check_page


def test_the_page_fits_a_phone_and_has_no_serious_finding(page, server):
    page.goto(f"{server.url}/docs")
    page.locator(".opblock").first.wait_for()
    check_page(page)


def test_an_operation_shows_the_schemas_that_it_refers_to(page, server):
    page.goto(f"{server.url}/docs")
    operation = page.locator(".opblock-get", has_text="Read Enrichment")
    operation.locator(".opblock-summary-control").click()
    answer = operation.locator(".response[data-code='200']")
    expect(answer).to_contain_text('"false_discovery_rate"')
    answer.get_by_role("tab", name="Schema").click()
    answer.get_by_role("button", name="sets_tested").click()
    expect(answer).to_contain_text("Those with 5 to 500")


@pytest.mark.slow
def test_every_example_runs_from_top_to_bottom(page, server):
    page.goto(f"{server.url}/docs")
    operations = page.locator(".opblock")
    operations.first.wait_for()
    described = server.api.read("/openapi.json")["paths"]
    assert operations.count() == sum(map(len, described.values()))
    failed = {}
    for operation in operations.all():
        operation.locator(".opblock-summary-control").dispatch_event("click")
        operation.locator(".responses-wrapper").wait_for()
        operation.locator(".execute").click()
        status = operation.locator(".live-responses-table tbody .response-col_status")
        expect(status).to_contain_text(re.compile(r"\d{3}"))
        if not status.inner_text().startswith("2"):
            failed[operation.get_attribute("id")] = operation.locator(
                ".live-responses-table"
            ).inner_text()
        # Made-up text for a pattern is a run of marks and letters.
        for sample in operation.locator(".example").all_inner_texts():
            assert not re.search(r'"[^"\n]*[~^|`#$%&*]{2}[^"\n]*"', sample)
        operation.locator(".opblock-summary-control").dispatch_event("click")
    assert failed == {}
    expect(page.locator("#failure")).to_be_hidden()
