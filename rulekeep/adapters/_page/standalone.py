"""Timelines as one HTML file that loads nothing."""

from __future__ import annotations

import base64
import hashlib
import json
from collections.abc import Sequence
from string import Template

from rulekeep.adapters._json import Json
from rulekeep.adapters._page.assets import asset


def standalone(timelines: Sequence[Json]) -> str:
    style = asset("base.css") + asset("timeline.css")
    script = asset("dom.js") + asset("timeline.js") + asset("standalone.js")
    return Template(asset("standalone.html")).substitute(
        style=style,
        style_hash=_hash(style),
        script=script,
        script_hash=_hash(script),
        data=json.dumps(list(timelines)).replace("<", "\\u003c"),  # No user's words can end the element.
    )


def _hash(source: str) -> str:
    return f"sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}"
