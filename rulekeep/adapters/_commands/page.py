"""The command that serves the review page."""

from __future__ import annotations

import json as jsonlib
import sys
from typing import Annotated

import typer

from rulekeep.adapters._commands.app import AsJson, Commands, SessionId
from rulekeep.adapters._commands.choosing import find_listing

Port = Annotated[int, typer.Option(min=0, max=65535, help="The port on loopback. By default a free one.")]
Open = Annotated[bool, typer.Option("--open/--no-open", help="Open a browser, if there is a terminal.")]


def ui(port: Port = 0, browse: Open = True, session: SessionId = None, json: AsJson = False) -> None:
    """Serve a page on this machine to review rules and answer held calls."""
    import webbrowser
    from threading import Thread
    from urllib.parse import urlencode

    from rulekeep.adapters._page import server
    from rulekeep.adapters._page.access import Access

    first = find_listing(session)
    place = f"&{urlencode({'session': first.id})}" if first else ""

    def announce(link: str, lead: str = "For another browser") -> None:
        print(jsonlib.dumps({"link": link + place}) if json else f"{lead}: {link}{place}", flush=True)

    with server.listen(port) as listener:
        access = Access(listener.getsockname()[1], announce)
        announce(access.link, "The review page is up until you press Ctrl+C. This link works once")
        if browse and sys.stdout.isatty():
            Thread(target=webbrowser.open, args=[access.link + place], daemon=True).start()
        server.serve(listener, access)


COMMANDS: Commands = {"ui": ui}
