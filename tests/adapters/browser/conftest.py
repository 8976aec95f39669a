"""A real `rulekeep ui` and a real Chromium."""

import json
import shutil
import subprocess
import sys
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.adapters.browser.story import tell_story

expect.set_options(timeout=20_000)


@contextmanager
def chromium():
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    assert program, "Chromium is not on the PATH; install it"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=["--disable-gpu", "--disable-quic"])


@contextmanager
def serving(*options):
    """Yields a function that waits for the next link that the command prints."""
    command = [sys.executable, "-m", "rulekeep", "ui", "--json", *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield lambda: json.loads(server.stdout.readline())["link"]
        finally:
            server.terminate()


@pytest.fixture(scope="session")
def browser():
    with chromium() as launched:
        yield launched


@pytest.fixture
def story(project):
    return tell_story(project)


@pytest.fixture
def next_link(story):
    with serving() as links:
        yield links


@pytest.fixture
def tab(browser):
    """A blank tab in a new profile. A script error or a request to another machine fails the test."""
    faults = []
    with browser.new_context() as profile:
        tab = profile.new_page()
        tab.on("pageerror", faults.append)
        tab.on("dialog", faults.append)
        tab.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
        tab.on("request", lambda r: r.url.startswith(("http://127.0.0.1:", "file:")) or faults.append(r.url))
        yield tab
    assert faults == []


@pytest.fixture
def page(tab, next_link):
    tab.goto(next_link())
    expect(tab.get_by_role("heading", name="billing-fix")).to_be_visible()
    return tab
