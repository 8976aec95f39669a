from dataclasses import replace

import pytest

from rulekeep.engine.analysis.world import World
from rulekeep.rules.sieve import PathPatterns


@pytest.fixture
def make_world(project, home):
    """Builds a world from the project's files (a value `-> target` is a link) and the watched patterns."""

    def make(files=None, watched=(), **changes):
        for name, text in (files or {}).items():
            file = project / name
            file.parent.mkdir(parents=True, exist_ok=True)
            if text.startswith("-> "):
                file.symlink_to(text[3:])
            else:
                file.write_text(text)
        return replace(World(project, project, home, home / ".rulekeep", PathPatterns(watched)), **changes)

    return make


@pytest.fixture
def brief():
    """Effects as one line: `name fact=value $amount ?unknown`, with `maybe` before an uncertain one."""

    def one(effect, hidden):
        facts = [f"{fact}={spelt[0]}" for fact, spelt in sorted(effect.facts.items()) if fact not in hidden]
        amount = [] if effect.amount is None else [f"${effect.amount.normalize():f}"]
        unknown = [f"?{fact}" for fact in sorted(effect.unknown)]
        return " ".join([*([] if effect.certain else ["maybe"]), effect.name, *facts, *amount, *unknown])

    return lambda effects, hidden=("via",): "; ".join(one(effect, hidden) for effect in effects)
