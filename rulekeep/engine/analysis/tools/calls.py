"""From a call to its effects."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping
from dataclasses import replace

from rulekeep.engine.analysis import qualifiers
from rulekeep.engine.analysis.arguments import Arguments
from rulekeep.engine.analysis.checkout import checked_out
from rulekeep.engine.analysis.network import method_among, request_effects
from rulekeep.engine.analysis.targets import targeted
from rulekeep.engine.analysis.tools import files, programs
from rulekeep.engine.analysis.tools.meaning import HOSTS, Meaning, is_set, meanings, named_facts
from rulekeep.engine.analysis.tools.names import ToolName
from rulekeep.engine.analysis.world import Call, World
from rulekeep.rules.effects import Effect, includes

_URL_IN_PROSE = re.compile(r"\b(?:https?://|www\.)[^\s<>\"'`]*[^\s<>\"'`.,;:!?)\]]", re.IGNORECASE)
_MAY_FOLLOW_LINKS = frozenset({"unknown", "other.read", "file.read", "web.search"})
_WRAPPERS = frozenset(HOSTS["wrappers"].split())
_VIEWING = frozenset({"read", "view", "open"})


def effects_of(call: Call, world: World) -> list[Effect]:
    """What the call would do: first the `tool` effect, then one effect for each target.

    Nothing is run. Raises `UsageError` only if the user's own catalogue is broken.
    """
    outer = ToolName.parse(call.tool)
    name, args = _unwrapped(outer, Arguments(call.args))
    text = files.without_replaced(args.text())
    if call.declared:
        effects = _declared(call.declared, name, args, world)
    elif effects := programs.patched(name, args, world):
        text = "\n".join(dict.fromkeys(line for e in effects for line in (e.facts["path"][0], e.text)))
    elif (ran := programs.executed(name, args, world)) is not None:
        effects = ran
    else:
        effects = _inferred(meanings(name, args, call.annotations), name, args, world)
    spellings = name.spellings if name is outer else tuple(dict.fromkeys(outer.spellings + name.spellings))
    tool = Effect("tool", {"name": spellings}, text=text)
    environment = _environment(name, args)
    return [_placed(effect, spellings, environment) for effect in [tool, *effects]]


def _unwrapped(name: ToolName, args: Arguments) -> tuple[ToolName, Arguments]:
    """The call inside one such as Cline's `use_mcp_tool`."""
    if name.joined not in _WRAPPERS or not (tool := args.first("tool")):
        return name, args
    inner = next((field.value for field in args.fields("wrapped")), {})
    if isinstance(inner, str):
        try:
            inner = json.loads(inner)
        except (ValueError, RecursionError):
            inner = {"input": inner}
    full = f"mcp__{server}__{tool}" if (server := args.first("server")) else tool
    return ToolName.parse(full), Arguments(inner if isinstance(inner, Mapping) else {"input": inner})


def _declared(declared: tuple[str, ...], name: ToolName, args: Arguments, world: World) -> list[Effect]:
    effects: list[Effect] = []
    for effect in declared:
        ran = programs.executed(name, args, world) if effect == "run" or effect.startswith("db.") else None
        if ran and effect == "run":
            effects += ran
        elif ran and (tables := [replace(e, name=effect) for e in ran if "table" in e.facts]):
            effects += tables
        else:
            effects += _effects(Meaning(effect, named_facts(name, args)), name, args, world)
    return effects


def _inferred(found: list[Meaning], name: ToolName, args: Arguments, world: World) -> list[Effect]:
    effects: list[Effect] = []
    for meaning in found:
        if "storage" in name.hints and meaning.effect in ("file.search", "file.glob"):
            meaning = replace(meaning, effect="other.read")  # It searches the service, not the project.
        effects += (own := _effects(meaning, name, args, world))
        if meaning.effect in ("calendar.create", "calendar.update"):
            effects += _invitations(meaning, args)
        elif meaning.effect.startswith("file.") and ("storage" in name.hints or _lacks_path(own)):
            effects += targeted(_on_a_service(own), args, meaning.facts)
    names = {meaning.effect for meaning in found}
    if names and not any(effect.startswith("file.") for effect in names):
        effects += files.beside(found[0].effect, args, world)
    if names & _MAY_FOLLOW_LINKS and "net.write" not in names:
        links = (url for url in args.strings("url") if "://" in url)
        effects += (effect for url in links for effect in _request(url, "GET", "", world))
    return effects


def _invitations(meaning: Meaning, args: Arguments) -> list[Effect]:
    if not args.fields("to", nested=True) or is_set(HOSTS["invitations"]["silenced"], args):
        return []
    mails = targeted("message.send", args, {**meaning.facts, "medium": ("email",)})
    return [mail for mail in mails if "to" in mail.facts]


def _lacks_path(effects: list[Effect]) -> bool:
    return any("path" not in effect.facts for effect in effects)


def _on_a_service(effects: list[Effect]) -> str:
    """What file effects amount to when the file is kept by a service."""
    names = {effect.name for effect in effects}
    if "file.delete" in names:
        return "other.delete"
    return "other.change" if any(includes("change", name) for name in names) else "other.read"


def _effects(meaning: Meaning, name: ToolName, args: Arguments, world: World) -> list[Effect]:
    if meaning.effect.startswith("file."):
        views = not _VIEWING.isdisjoint(meaning.facts.get("verb", name.words))
        effects = files.on_files(meaning.effect, args, world, views=views)
    elif meaning.effect in ("net.request", "net.write", "net.delete"):
        effects = _requests(meaning.effect, name, args, world)
    elif meaning.effect == "unknown":
        effects = [Effect("unknown", {"name": name.spellings}, text=args.text())]
    else:
        local = meaning.effect.startswith("git.") and "forge" not in name.hints
        branch = checked_out(programs.moved(args, world)) if local else ""
        known = {**meaning.facts, "branch": (branch,) if branch else ()}
        effects = targeted(meaning.effect, args, known)
    return effects if meaning.certain else [replace(effect, certain=False) for effect in effects]


def _requests(effect: str, name: ToolName, args: Arguments, world: World) -> list[Effect]:
    verb = name.clauses[0].verb
    body = next((field.value for field in args.fields("body") if field.key != "param"), None)
    implied = {"net.write": "post", "net.delete": "delete"}.get(effect, "get" if body is None else "post")
    told = [args.first("method"), verb.word, "post" if verb.word == "trigger" else ""]
    method = method_among(*told, implied)
    urls = args.strings("url") or _URL_IN_PROSE.findall(args.text())
    sent = body if isinstance(body, str) else _as_json(body) or args.text(without=["url", "method", "text"])
    found = [effect for url in urls for effect in _request(url, method, sent, world)]
    return found if urls else [Effect(effect, unknown=frozenset({"host"}), text=args.text())]


def _as_json(body: object) -> str:
    try:
        return "" if body is None else json.dumps(body, ensure_ascii=False)
    except (TypeError, ValueError, RecursionError):
        return ""


def _request(url: str, method: str, body: str, world: World) -> list[Effect]:
    if url.lower().startswith("file:"):
        return files.on_files("file.read", Arguments({"path": url}), world)
    return request_effects(url, method=method, body=body)


def _environment(name: ToolName, args: Arguments) -> tuple[str, ...]:
    flagged = ["production"] if "true" in (args.setting("prod"), args.setting("production")) else []
    if named := args.strings("environment") + flagged:
        return qualifiers.environment(*named)
    told = name.environments + args.strings("place")
    return qualifiers.told_environment(*told) if told else ()


def _placed(effect: Effect, via: tuple[str, ...], environment: tuple[str, ...]) -> Effect:
    """The effect with the tool that causes it, and the environment that the call names."""
    facts = {fact: spelt for fact, spelt in effect.facts.items() if spelt}
    facts["via"] = tuple(dict.fromkeys(via + facts["via"])) if "via" in facts else via
    if environment:
        facts.setdefault("env", environment)
    return effect.but(facts=facts)
