"""Chromium fixtures, which a test module loads with `pytest_plugins = ["tests.browser"]`."""

import shutil

import pytest
from playwright.sync_api import sync_playwright


@pytest.fixture(scope="module")
def browser():
    if not (executable := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("Chromium is not on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=executable)


@pytest.fixture
def page(browser):
    """An offline page. An error, a network request or a set `window.ran` fails the test."""
    page, errors = browser.new_page(offline=True, has_touch=True), []
    page.on("pageerror", lambda error: errors.append(error))
    page.on("console", lambda message: message.type == "error" and errors.append(message.text))
    page.on(
        "request",
        lambda request: request.url.startswith(("file:", "data:")) or errors.append(request),
    )
    yield page
    assert not errors and page.evaluate("window.ran") is None
    page.close()
