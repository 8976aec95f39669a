import pytest

from rulekeep.engine.analysis.shell import shell_effects
from rulekeep.engine.analysis.world import World
from rulekeep.rules.sieve import PathPatterns

FILES = {
    ".git/HEAD": "ref: refs/heads/topic\n",
    ".env": "API_KEY=hunter2\n",
    "notes.txt": "",
    "src/app.py": "",
    "vault/keys.csv": "",
}


class Project:
    """A project folder, and a short way to say what a command would do in it."""

    def __init__(self, root):
        self.folder = root / "project"
        watched = PathPatterns(["vault/**", ".env"])
        self.world = World(self.folder, self.folder, root / "home", root / "rulekeep", watched)
        self.write(FILES)

    def write(self, files):
        for name, text in files.items():
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / name).write_text(text, encoding="utf-8")

    def effects(self, command, dialect="bash"):
        return shell_effects(command, self.world, dialect=dialect)

    def only(self, name, command):
        return [effect for effect in self.effects(command) if effect.name == name]

    def does(self, command, dialect="bash"):
        """Each effect with its first fact: `?` marks one that is not certain, `*` an unknown fact."""
        effects = self.effects(command, dialect)
        return {_summary(e) for e in effects if e.name not in ("run", "shell.chain", "shell.pipe")}


def _summary(effect):
    facts = [values[0] for fact, values in effect.facts.items() if fact not in ("via", "env", "service")]
    target = "*" if effect.unknown - {"text"} else "".join(facts[:1])
    return f"{effect.name}{'' if effect.certain else '?'} {target}".strip()


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


@pytest.fixture(scope="module")
def shared_project(tmp_path_factory):
    return Project(tmp_path_factory.mktemp("shared"))
