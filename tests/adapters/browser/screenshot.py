"""Takes the manual's picture of the page: `python -m tests.adapters.browser.screenshot`."""

import os
import tempfile
from pathlib import Path

from rulekeep import Session
from tests.adapters.browser.conftest import chromium, serving
from tests.adapters.browser.story import tell_story

with tempfile.TemporaryDirectory() as scratch:
    os.environ["RULEKEEP_HOME"] = scratch
    Session("docs-refresh", cwd="/srv/website").observe("Don't push to main.")
    Session("support-42", cwd="/srv/helpdesk").observe("Never refund more than 50 euros.")
    story = tell_story("/srv/billing")
    with serving("--session", story.id) as next_link, chromium() as browser:
        page = browser.new_page(viewport={"width": 1280, "height": 997})
        page.goto(next_link())
        page.locator(".mark.denied").nth(1).hover()
        page.screenshot(path=Path(__file__).parents[3] / "docs" / "review-page.png")
