"""Requests, logins and mail."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace
from email.parser import HeaderParser

from rulekeep.engine.analysis.network import host_of, method_among, request_effects
from rulekeep.engine.analysis.programs.actions.registry import action
from rulekeep.engine.analysis.programs.entries import Clause
from rulekeep.engine.analysis.programs.invocation import Invocation
from rulekeep.engine.analysis.programs.values import UNKNOWN, Hole, filled, holes, is_known, is_opaque, shown
from rulekeep.engine.analysis.qualifiers import recipients
from rulekeep.engine.analysis.services import MEDIA
from rulekeep.engine.analysis.words import words_of

_UPLOAD = re.compile(r"(?:[\w.\[\]-]*:?=?)[@<]([^;\s]+)(?:;.*)?")
_PROXY_JUMP = re.compile(r"proxyjump[= ](?!none$)(.+)", re.IGNORECASE)
_HTTPIE_FIELD = re.compile(r"[\w\[\].-]+(:=|=(?!=)|@)")


@action("request", "url method data text upload base save")
def request(call: Invocation, clause: Clause) -> None:
    """`data` is the body and may name files as `@file`, `text` the headers, and `save` a folder."""
    data = [_with_uploads(call, value) for value in call.setting(clause, "data")]
    for path in (uploads := call.setting(clause, "upload")):
        call.touch("file.read", path)
        data.append(call.context.content_of(path))
    method = "".join(call.setting(clause, "method")[-1:]) or ("PUT" if uploads else "POST" if data else "GET")
    base = "".join(call.setting(clause, "base"))
    for url in call.setting(clause, "url"):
        url = url if "://" in url or not base else f"{base}/{url.lstrip('/')}"
        _request(call, url, method, "&".join(data), call.setting(clause, "text"))
        for folder in call.setting(clause, "save"):
            name = url.partition("://")[2].partition("?")[0].partition("/")[2].rpartition("/")[2]
            call.touch("file.overwrite", f"{folder}/{name or 'index.html'}")


@action("httpie")
def httpie(call: Invocation, _: Clause) -> None:
    """`http [METHOD] URL [ITEM...]`"""
    operands = list(call.args.operands)
    method = operands.pop(0).upper() if method_among(*operands[:1]) else ""
    if operands:
        url, *items = operands
        body = [*(_with_uploads(call, item) for item in items), *call.values("--raw,$stdin")]
        sends = any(map(_HTTPIE_FIELD.match, items)) or call.holds("--raw|$stdin")
        url = f"localhost{url}" if url.startswith(":") else url
        _request(call, url, method or ("POST" if sends else "GET"), "\n".join(body))


def _with_uploads(call: Invocation, value: str) -> str:
    found = _UPLOAD.fullmatch(value)
    if not found or not (value[0] == "@" or "=@" in value or "=<" in value or call.context.exists(found[1])):
        return value
    call.touch("file.read", found[1])
    return call.context.content_of(found[1])


def _request(call: Invocation, url: str, method: str, body: str, headers: Sequence[str] = ()) -> None:
    if url.startswith("file://"):
        call.touch("file.read", url.removeprefix("file://"))
        return
    host, body = host_of(url), call.context.reveal(body)
    hidden = {"host": not is_known(host), "method": not is_known(method), "text": is_opaque(body)}
    unknown = frozenset(fact for fact, is_hidden in hidden.items() if is_hidden)
    effects = request_effects(filled(url, "0"), method=filled(method, "POST"), body=shown(body))
    for effect in effects:
        facts = {fact: value for fact, value in effect.facts.items() if fact != "host" or not is_opaque(host)}
        text = "\n".join([effect.text, *map(shown, headers)]) if "host" in effect.facts else effect.text
        call.record([replace(effect, facts=facts, text=text, unknown=effect.unknown | unknown)])
    if is_opaque(host) and method != "GET":
        _post_to_webhook(call, holes(host)[0].variable, body)
    call.prints(str(Hole(names=(shown(url if "://" in url else f"http://{url}"),))))


def _post_to_webhook(call: Invocation, variable: str, body: str) -> None:
    """An address that cannot be seen may still be told by its name: `$SLACK_WEBHOOK_URL`."""
    for service in (word for word in words_of(variable) if word in MEDIA):
        call.emit("message.send", service=[service], medium=MEDIA[service], channel=[UNKNOWN], text=body)


@action("connect", "host effect")
def connect(call: Invocation, clause: Clause) -> None:
    """Contacts each host, however its address is written. The `effect` is `net.request` unless given."""
    for address in call.setting(clause, "host") or [UNKNOWN]:
        call.env.append(host := host_of(address.lstrip("@")))
        call.emit(clause.settings.get("effect", "net.request"), host=[host])


@action("jump", "host option")
def jump(call: Invocation, clause: Clause) -> None:
    """The machines that ssh passes through, given as a list or as a `ProxyJump` option."""
    options = (_PROXY_JUMP.fullmatch(option) for option in call.setting(clause, "option"))
    for hops in (*call.setting(clause, "host"), *(found[1] for found in options if found)):
        for hop in hops.split(","):
            call.emit("net.login", host=[host_of(hop)])


@action("registry", "name")
def registry(call: Invocation, clause: Clause) -> None:
    """Contacts the host that a name such as `example.com/team/image` starts with, or else a default one."""
    for name in call.setting(clause, "name") or [""]:
        call.emit("net.request", host=source_host(name))


def source_host(name: str) -> list[str]:
    head, slash, _ = name.partition("/")
    return [host_of(name)] if "://" in name or (slash and "." in head.strip(".")) else []


@action("mail", "to text")
def mail(call: Invocation, clause: Clause) -> None:
    """Recipients come from the command line and from the headers of the message."""
    parts = [call.context.reveal(part) for part in call.setting(clause, "text")]
    headers = HeaderParser().parsestr(shown("".join(parts[-1:]))[:10_000])
    lines = [
        *call.setting(clause, "to"),
        *(str(v) for key in ("to", "cc", "bcc") for v in headers.get_all(key, [])),
    ]
    people = [one for line in lines for one in ([(line,)] if is_opaque(line) else recipients(shown(line)))]
    for person in people or [(UNKNOWN,)]:
        call.emit("message.send", medium=["email"], to=person, text="\n".join(parts))
    call.emit("net.request")
