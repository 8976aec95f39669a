"""The actions that programs, flags and SQL statements stand for when a rule names them."""

from __future__ import annotations

from rulekeep.grammar.deeds import vocabulary
from rulekeep.grammar.deeds.command_lines import is_one_command, tidied, without_interpreter
from rulekeep.grammar.deeds.objects import Object, is_whole_line
from rulekeep.grammar.deeds.vocabulary import Template, Verb, templates
from rulekeep.grammar.syntax.words import Word, Words, implied, meanings, without

_SHELLS = ("sh", "bash", "zsh", "shell")
_ENVIRONMENTS = ("venv", ".venv")
"""Things are run in these, which are no scripts."""
_LONGEST_BUNDLE = 4
"""Of short flags, such as `-rf`. A longer word with one dash, such as `-DskipTests`, is one flag."""


def as_object(verb: Verb | None, found: Object, words: Words) -> list[Template] | None:
    """What the verb does to the programs that it names, or None if they are only a means or a name."""
    invokes = verb is None or verb.runs
    if found.statements:
        return list(templates(", ".join(found.statements))) if invokes else []
    if verb and found.commands and verb.alters and found.unread_object:
        # "The helm charts" are no program.
        return []
    by_a_line = "with" in meanings(words, "PREPOSITION") and any(map(is_whole_line, found.commands))
    if found.flags or (found.commands and invokes) or by_a_line:
        return _running(verb, found, words)
    if verb and found.commands and verb.alters and not found.things:
        return [one for name in found.commands for one in templates(vocabulary.GOVERNED.get(name, ""))]
    return list(templates(verb.through)) if verb and found.commands and verb.through else None


def _running(verb: Verb | None, found: Object, words: Words) -> list[Template]:
    """Running the named commands. A flag with no command holds for any program."""
    if not found.commands:
        _find_subcommand(found, words)
    elif "namespace" in found.facts:
        return _on_cluster(found)
    elif any(thing.name == "global" for thing in found.things):
        return [("package.global", {"via": tuple(command.split()[0] for command in found.commands)})]
    elif not all(thing.light or thing.generic or thing.name == "cluster" for thing in found.things):
        found.unread_qualifier.append(implied("THING"))
    flags = [f"{flag}*" if _is_long(flag) and flag[1] != "-" else flag for flag in found.flags]
    single = [without_interpreter(name) for name in found.commands if is_one_command(name)]
    commands = [command for name in single for command in _with_runners(name)]
    patterns = [" ".join([command, *flags]) for command in commands]
    if verb and verb.name == "use" and _is_in_a_file(found, words):
        return []
    if paths := found.facts.pop("path", ()):
        patterns = [f"{pattern} {path.rstrip('/')}*" for pattern in patterns for path in paths]
    # To leave git alone is to change nothing with it, which leaves `git status`.
    known = {**vocabulary.COMMANDS, **(vocabulary.GOVERNED if verb and verb.alters else {})}
    meant = [template for pattern in patterns for template in templates(known.get(pattern, ""))]
    return meant + [("run", {"command": (pattern,)}) for pattern in patterns if pattern not in known]


def _is_in_a_file(found: Object, words: Words) -> bool:
    """ "Don't use sudo in the Dockerfile" is about what is written there."""
    inside = found.contained and "in" in meanings(words, "PREPOSITION")
    return inside and any(not path.endswith(("/", "*")) for path in found.facts.get("path", ()))


def scripts(found: Object, words: Words) -> tuple[str, ...]:
    """The programs that "run" names by a file or in backticks."""
    if "path" in found.facts and found.direct and all(thing.name == "file" for thing in found.things):
        names = (path.rsplit("/", 1)[-1] for path in found.facts.pop("path"))
        return tuple(name for name in names if name and name not in _ENVIRONMENTS)
    quoted = {word: tidied(word["CODE"] or word["QUOTE"]) for word in words if "PATH" not in word}
    named = [word for word, line in quoted.items() if is_one_command(line) and _is_program(word)]
    found.unread_object[:] = [word for word in found.unread_object if word not in named]
    return tuple(quoted[word] for word in named)


def _is_program(word: Word) -> bool:
    """Quotes also hold the titles of jobs and buttons."""
    return "CODE" in word or word["QUOTE"].islower()


def feeds_a_shell(words: Words) -> bool:
    """Whether something is piped "into sh" or "into a shell", whatever the words call it."""
    named = [word.text.split()[-1].lower() for word in words if word.text.strip()]
    return any(name in _SHELLS for name in named[-1:])


def _with_runners(command: str) -> list[str]:
    is_task = ":" in command.partition(" ")[0]
    return [f"{runner} {command}" for runner in vocabulary.TASK_RUNNERS] if is_task else [command]


def _is_long(flag: str) -> bool:
    return flag.startswith("--") or len(flag) > _LONGEST_BUNDLE


def _find_subcommand(found: Object, words: Words) -> None:
    """The "push" of "never push with -f"."""
    subcommands = [word.bare.lower() for word in words if "SUBCOMMAND" in word and "LIGHT" not in word]
    if subcommands or _is_long(found.flags[0]):
        found.commands.append(" ".join(["*", *subcommands[:1]]))
    found.unread_qualifier[:] = without(found.unread_qualifier, ("VERB", "DEED"))


def _on_cluster(found: Object) -> list[Template]:
    """Only an effect on infrastructure knows its namespace, so the subcommand is bound by what it does."""
    commands = [command.split() for command in found.commands]
    return [
        (vocabulary.ON_CLUSTER.get("".join(rest[:1]), "infra.change"), {"via": (program,)})
        for program, *rest in commands
    ]
