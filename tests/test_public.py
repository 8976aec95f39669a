"""What has been released stays. `python -m tests.test_public > tests/public.txt` records an addition."""

import inspect
import pkgutil
import re
from importlib import import_module
from pathlib import Path

import pytest
from typer.main import get_command

import rulekeep.adapters
from rulekeep.adapters._commands import app
from rulekeep.adapters._frameworks.keeper import Options

ROOT = Path(__file__).parents[1]
PINNED = ROOT / "tests" / "public.txt"
PAGES = ["api", "frameworks", "clients", "opa"]
CORE = ["rulekeep", "rulekeep.testing"]
ADAPTERS = [
    f"rulekeep.adapters.{module.name}"
    for module in pkgutil.iter_modules(rulekeep.adapters.__path__)
    if not module.name.startswith("_") and module.name != "cli"
]


def arguments(function):
    try:
        signature = inspect.signature(function)
    except ValueError:
        return ""
    bare = [
        one.replace(annotation=one.empty, default=one.empty if one.default is one.empty else ...)
        for one in signature.parameters.values()
        if one.name != "self" and not one.name.startswith("_")
    ]
    return str(inspect.Signature(bare)).replace("=Ellipsis", "=")


def public_members(owner):
    """Those that rulekeep defines and the manual names, with their async forms."""
    ours = [base for base in owner.__mro__ if base.__module__.startswith("rulekeep")]
    names = {name for base in ours for name in (*vars(base), *inspect.get_annotations(base))}
    if owner.__module__.startswith("rulekeep.testing"):  # The machine's steps are for Hypothesis to call.
        return sorted(inspect.get_annotations(owner))
    pages = PAGES if owner.__module__.startswith("rulekeep.adapters") else ["api"]
    manual = "".join((ROOT / "docs" / f"{page}.md").read_text(encoding="utf-8") for page in pages)
    named = names & set(re.findall(r"[`.@]([a-z]\w*)(?=[`(])", manual))
    return sorted(named | (names & {f"a{name}" for name in named}))


def names_in(module_name):
    module = import_module(module_name)
    for name in sorted(module.__all__):
        value = getattr(module, name)
        is_called = inspect.isfunction(value) or (inspect.isclass(value) and is_constructed(value))
        yield f"{module_name} {name}{arguments(value) if is_called else ''}"
        for member in public_members(value) if inspect.isclass(value) else ():
            method = getattr(value, member, None)
            yield f"{module_name} {name}.{member}{arguments(method) if inspect.isroutine(method) else ''}"


def is_constructed(kind):
    """Users receive values and errors, and do not make them."""
    made_by_users = kind.__name__ in ("Session", "CompilerModel") or kind.__name__.startswith(
        ("Rulekeep", "Opa")
    )
    return made_by_users and not issubclass(kind, Exception)


def flags_of(command, path="cli"):
    yield path
    for parameter in command.params:
        spellings = (*parameter.opts, *parameter.secondary_opts)
        is_option = spellings[0].startswith("-")
        yield f"{path} {' '.join(spellings) if is_option else parameter.name.upper()}"
    for name, subcommand in sorted(getattr(command, "commands", {}).items()):
        yield from flags_of(subcommand, f"{path} {name}")


def pinned(area):
    return [line for line in PINNED.read_text(encoding="utf-8").splitlines() if line.split()[0] == area]


@pytest.mark.parametrize(
    "module", [*CORE, *(pytest.param(m, marks=pytest.mark.frameworks) for m in ADAPTERS)]
)
def test_public_names_are_the_pinned_ones(module):
    assert list(names_in(module)) == pinned(module)


def test_adapters_options_are_the_pinned_ones():
    own = {"session", "owner", "retries", "effects", "propose", "subagent"}
    of_sessions = {"store", "cwd", "rules_file", "compiler", "policy", "on_decision", "on_change"}
    assert set(Options.__annotations__) == own | of_sessions


def test_commands_and_flags_are_the_pinned_ones():
    assert list(flags_of(get_command(app))) == pinned("cli")


def test_no_pinned_module_has_gone():
    assert {line.split()[0] for line in PINNED.read_text(encoding="utf-8").splitlines()} == {
        *CORE,
        *ADAPTERS,
        "cli",
    }


if __name__ == "__main__":
    print(
        *(line for module in CORE + ADAPTERS for line in names_in(module)),
        *flags_of(get_command(app)),
        sep="\n",
    )
