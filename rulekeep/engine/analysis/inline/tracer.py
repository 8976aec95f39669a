"""What the calls of an inline program do. The two languages' readers only work out the arguments."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from functools import lru_cache
from pathlib import Path
from typing import TypeAlias

from rulekeep.engine.analysis import qualifiers
from rulekeep.engine.analysis.arguments import Arguments, strings_in
from rulekeep.engine.analysis.locations import exists, is_folder, locate
from rulekeep.engine.analysis.network import method_among, request_effects
from rulekeep.engine.analysis.paths import file_effects, is_watched
from rulekeep.engine.analysis.programs.secrets import is_secret_name
from rulekeep.engine.analysis.programs.vocabulary import verb_class
from rulekeep.engine.analysis.services import service_named
from rulekeep.engine.analysis.sql import looks_like_sql, sql_effects
from rulekeep.engine.analysis.targets import targeted
from rulekeep.engine.analysis.words import words_of
from rulekeep.engine.analysis.world import World
from rulekeep.rules.data import load_toml
from rulekeep.rules.effects import EFFECTS, Effect

HOLE = "\ufffc"
"""Stands in a string for a part that is only known when the program runs."""
MAX_STEPS = 50_000
MAX_STRING = 20_000

_FUNCTIONS = load_toml(__package__, "functions.toml")
_PATH_EFFECTS = {"read": "file.read", "create": "file.create", "chmod": "file.chmod", "delete": "file.delete"}
_WRITES = {"overwrite": "file.overwrite", "append": "file.write"}
_ENVIRONMENT = re.compile(r"(?:os\.environ|process\.env)(?:\.(\w+))?")
_QUOTED = re.compile(r"""(?<=['"`])[^'"`\s]{1,300}(?=['"`])""")


@dataclass(frozen=True, slots=True)
class Ref:
    """A module, function or object, by the dotted name that led to it."""

    name: str
    path: str = ""
    """For an open file, its path."""


Value: TypeAlias = "str | Ref | list[Value] | dict[str, Value]"
Shell: TypeAlias = Callable[[str | Sequence[str]], list[Effect]]


class TooLongError(Exception):
    """Following the program takes more steps than a short one needs."""


def text_of(value: Value) -> str:
    return value if isinstance(value, str) and len(value) <= MAX_STRING else HOLE


def _secrets_among(values: Sequence[Value]) -> Iterator[str]:
    for value in values:
        found = _ENVIRONMENT.fullmatch(value.name) if isinstance(value, Ref) else None
        if found and (not found[1] or is_secret_name(found[1])):
            yield found[1] or "environment"


@lru_cache(maxsize=1024)
def _action(language: str, name: str) -> str:
    for action, patterns in _FUNCTIONS[language].items():
        if any(fnmatchcase(name, f"*{p}" if p.startswith(".") else p) for p in patterns.split()):
            return str(action)
    return ""


@dataclass(slots=True)
class Tracer:
    language: str
    world: World
    shell: Shell
    effects: list[Effect] = field(default_factory=list)
    variables: dict[str, Value] = field(default_factory=dict)
    unresolved: set[str] = field(default_factory=set)
    """File effects whose path could not be worked out."""
    steps: int = 0

    def step(self, cost: int = 1) -> None:
        self.steps += cost
        if self.steps > MAX_STEPS:
            raise TooLongError

    def member(self, owner: Value, name: str) -> Value:
        """An attribute or an item of a value."""
        if isinstance(owner, dict):
            return owner.get(name, HOLE)
        if not isinstance(owner, Ref):
            return posixpath.dirname(owner) if name == "parent" and isinstance(owner, str) else HOLE
        if owner.name in ("os.environ", "process.env") and name in ("HOME", "USERPROFILE"):
            return "~"
        return owner if name in ("promises", "default") else Ref(f"{owner.name[:200]}.{name}", owner.path)

    def method(self, owner: Value, name: str, args: list[Value], options: Mapping[str, Value]) -> Value:
        if isinstance(owner, Ref):
            return self.call(self.member(owner, name), args, options)
        if name == "replace" and len(args) > 1:
            return f"{HOLE}{text_of(args[1])}{HOLE}"
        if _action(self.language, f"@{name}") == "inert" and _action(self.language, f".{name}"):
            return self.call(Ref(f".{name}"), args, options)
        return self.call(Ref(f"@{name}"), [owner, *args], options)

    def call(self, function: Value, args: list[Value], options: Mapping[str, Value]) -> Value:
        """Records what the call does, and gives what it returns."""
        if not isinstance(function, Ref):
            return HOLE
        name = function.name.removesuffix("Sync")
        verb = name.rpartition(".")[2].lstrip("@")
        args = args or [value for key, value in options.items() if key in ("file", "path", "url", "args")]
        if function.path:
            if verb in ("write", "writelines", "end"):
                self._file("file.write", function.path, text="\n".join(strings_in(args)))
            return HOLE
        action = _action(self.language, name)
        if (result := self._computed(action, args)) is not None:
            return result
        self.step(10)
        texts = [*map(text_of, args), HOLE, HOLE]
        if action == "request":
            self._request(verb, args, options)
        elif action in EFFECTS and action not in _PATH_EFFECTS:
            self._on_service(action, name, options)
        elif action == "cloud":
            self._on_cloud(name, [*args, *options.values()])
        elif action == "shell":
            self._start(args)
        elif (result := self._on_files(action, texts, options)) is not None:
            return result
        else:
            self._otherwise(action, texts, args)
        return Ref(name)

    def _computed(self, action: str, args: list[Value]) -> Value | None:
        first = args[0] if args else "."
        match action:
            case "join":
                return posixpath.join(*map(text_of, args or ["."]))
            case "same":
                return first
            case "split":
                return [*text_of(first).split()] if len(args) == 1 else HOLE
            case "home" | "here":
                return "~" if action == "home" else "."
            case "getenv":
                return self.member(Ref("os.environ"), text_of(first))
            case "client":
                return Ref(f"aws.{text_of(first)}")
            case "print":
                self.effects += (Effect("secret.print", {"name": (name,)}) for name in _secrets_among(args))
                return HOLE
        return HOLE if action == "inert" else None

    def _on_files(self, action: str, texts: list[str], options: Mapping[str, Value]) -> Value | None:
        path, second = texts[:2]
        if action == "open":
            mode = text_of(options.get("mode", second)).partition(":")[0]
            writes = "file.overwrite" if "w" in mode else "file.write" if set("ax+") & set(mode) else ""
            self._file(writes or "file.read", path)
            return Ref("file", path)
        if action in ("list", "entries", "walk", "glob", "rglob"):
            return self._listing(action, "." if len(texts) == 2 else path, second)
        if action in ("move", "copy"):
            self._file("file.move" if action == "move" else "file.read", path, recursive=True)
            into = is_folder(locate(second, self.world.cwd, self.world))
            self._file("file.overwrite", posixpath.join(second, posixpath.basename(path)) if into else second)
        elif action == "read" and "://" in path:
            self.effects += request_effects(path)
        elif action in _PATH_EFFECTS:
            self._file(_PATH_EFFECTS[action], path, recursive=action == "delete")
        elif action in _WRITES and len(texts) > 2:
            self._file(_WRITES[action], path, text=second)
        elif action == "link":
            self._file("file.create", second)
        elif action == "dotenv":
            self._file("file.read", text_of(options.get("path", ".env" if path == HOLE else path)))
        else:
            return None
        return HOLE

    def _listing(self, action: str, folder: str, pattern: str) -> Value:
        """A list of one glob, which stands for every name found."""
        tail = {"list": "*", "entries": "*", "walk": "**/*", "rglob": f"**/{pattern}"}.get(action, pattern)
        found = folder if action == "glob" and pattern == HOLE else posixpath.join(folder, tail)
        self._file("file.list", folder if tail == "*" else found)
        if action == "walk":
            return [[posixpath.join(folder, "**"), ["*"], ["*"]]]
        return ["*" if action == "list" else found]

    def _file(self, name: str, path: str, *, recursive: bool = False, text: str = "") -> None:
        text = text.replace(HOLE, "")
        if path.startswith(HOLE):
            self.unresolved.add(name)
            self.effects.append(Effect(name, text=text))
            return
        glob = path.replace(HOLE, "*")
        found = file_effects(name, glob, self.world, recursive=recursive, glob=True, text=text)
        self.effects += (replace(effect, certain=effect.certain and HOLE not in path) for effect in found)

    def _request(self, verb: str, args: list[Value], options: Mapping[str, Value]) -> None:
        words = [arg for arg in args if isinstance(arg, str)]
        told = [verb, text_of(options.get("method", "")), *words[:1]]
        sent = strings_in(options[key] for key in ("json", "data", "body", "params") if key in options)
        method = method_among(*told, "post" if "data" in options else "get")
        urls = [
            word
            for word in (*words, *strings_in([options.get("url"), options.get("hostname")]))
            if "." in word or "://" in word
        ]
        for url in urls[:1]:
            self.effects += request_effects(url.replace(HOLE, "$"), method=method, body="\n".join(sent))
        if verb == "urlretrieve" and len(words) > 1:
            self._file("file.overwrite", words[1])
        if not urls and (method_among(verb) or verb == "fetch" or HOLE in words):
            self.effects += request_effects("$", method=method)

    def _on_service(self, effect: str, function: str, options: Mapping[str, Value]) -> None:
        """A client library's named arguments are read as those of a tool."""
        known = {key: value for key, value in options.items() if HOLE not in "".join(strings_in([value]))}
        service = tuple(filter(None, map(service_named, words_of(function.partition(".")[0]))))
        self.effects += targeted(effect, Arguments(known), {"service": service})

    def _on_cloud(self, function: str, given: list[Value]) -> None:
        """A cloud library names its functions as the CLI does: `aws.s3.delete_object`."""
        _, service, *_, last = function.split(".")
        verb, *nouns = last.split("_")
        facts = {"service": qualifiers.provider(service, "aws"), "object": qualifiers.resource(*nouns)}
        facts["name"] = tuple(name for name in strings_in(given) if HOLE not in name)
        if kind := verb_class(verb):
            self.effects.append(Effect(f"infra.{kind if kind in ('read', 'delete') else 'change'}", facts))

    def _start(self, args: list[Value]) -> None:
        parts = [arg for arg in args[:2] if isinstance(arg, str | list)]
        words = [text_of(word) for part in parts for word in (part if isinstance(part, list) else [part])]
        if len(words) == 1:
            self.effects += self.shell(words[0].replace(HOLE, "${_unknown_}"))
        elif words:
            self.effects += self.shell(["python" if words[0] == HOLE else words[0], *words[1:]])

    def _otherwise(self, action: str, texts: list[str], args: list[Value]) -> None:
        if action == "sql" and looks_like_sql(texts[0]):
            self.effects += sql_effects(texts[0].replace(HOLE, "_unknown_"))
        elif action == "chdir":
            self.world = replace(self.world, cwd=Path(locate(texts[0], self.world.cwd, self.world)))
        elif action == "kill":
            self.effects.append(Effect("process.kill", unknown=frozenset({"name"})))
        elif action == "mail":
            mail = Effect("message.send", {"medium": ("email",)}, text=texts[2])
            people = qualifiers.recipients([to for to in strings_in(args[1:2]) if "@" in to])
            sent = [replace(mail, facts={**mail.facts, "to": to}) for to in people]
            self.effects += sent or [replace(mail, unknown=frozenset({"to", "text"}))]
        else:
            self.effects += self._if_watched("file.read", texts[0])

    def _if_watched(self, name: str, path: str) -> list[Effect]:
        is_a_word = path.isalnum() and not exists(locate(path, self.world.cwd, self.world))
        if is_a_word or " " in path or HOLE in path or not is_watched(path, self.world):
            return []
        return [replace(effect, certain=False) for effect in file_effects(name, path, self.world)]

    def suspected(self, code: str) -> Iterator[Effect]:
        """Where a path could not be worked out, any watched one that the program spells out may be meant."""
        for quoted in dict.fromkeys(_QUOTED.findall(code)) if self.unresolved else ():
            for name in sorted(self.unresolved):
                yield from self._if_watched(name, quoted)
