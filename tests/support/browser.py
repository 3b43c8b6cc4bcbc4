"""Headless Chromium, which asks nothing of other hosts."""

import shutil
from contextlib import closing, contextmanager

from playwright.sync_api import sync_playwright

from tests.support.data import program

QUIET = (
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--no-first-run",
)


@contextmanager
def chromium():
    # The shell is the same engine without the browser's own windows, which cost as much again.
    path = shutil.which("chromium-headless-shell") or program("chromium")
    with (
        sync_playwright() as playwright,
        closing(playwright.chromium.launch(executable_path=path, args=QUIET)) as browser,
    ):
        yield browser
