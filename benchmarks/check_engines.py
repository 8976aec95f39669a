"""Each engine, set up as its manual advises, as a function that says whether a call is allowed.

Only rulekeep is given the call as it is. The others are handed the path or the command, and match it as text.
"""

from __future__ import annotations

import http.client
import json
import shutil
import socket
import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

import casbin  # type: ignore[import-untyped]
import cedarpy
from casbin.model import FastModel  # type: ignore[import-untyped]

from benchmarks import check_stores as stores
from benchmarks.check_work import Rules
from rulekeep import Session

Engine = Callable[[str, dict[str, str]], bool]

_REGO = """
package rules
default deny := false
deny if data.denied[input.tool].whole[input.target]
deny if strings.any_prefix_match(input.target, data.denied[input.tool].starts)
deny if strings.any_suffix_match(input.target, data.denied[input.tool].ends)
"""
_CASBIN_MODEL = """
[request_definition]
r = subject, tool, target
[policy_definition]
p = subject, tool, target, eft
[policy_effect]
e = !some(where (p.eft == deny))
[matchers]
m = r.subject == p.subject && r.tool == p.tool && like(r.target, p.target)
"""


def _target(args: dict[str, str]) -> str:
    return args.get("file_path") or args["command"]


def _globs(rules: Rules) -> list[tuple[str, str]]:
    """Each rule as a tool and a pattern in which `*` is any text."""
    paths = [("Write", pattern.replace("**", "*")) for pattern in rules.paths]
    return paths + [("Bash", f"{command}*") for command in rules.commands]


def rulekeep(rules: Rules, store: Path, project: Path) -> Engine:
    stores.fill(store, project, {"benchmark": stores.ledger(rules.written)})
    session = Session("benchmark", store=store, cwd=project)
    assert len(session.rules()) == len(rules.written)
    return lambda tool, args: session.check(tool, args).verdict == "allow"


def cedar(rules: Rules) -> Engine:
    """Policies and entities are parsed once, and the request needs no Cedar syntax parsed."""
    forbids = (
        f'forbid(principal, action == Action::"{tool}", resource) when {{ context.target like "{glob}" }};'
        for tool, glob in _globs(rules)
    )
    policies = cedarpy.PolicySet.from_str("\n".join(["permit(principal, action, resource);", *forbids]))
    entities = cedarpy.Entities.from_json_str("[]")
    agent, project = {"type": "Agent", "id": "agent"}, {"type": "Project", "id": "shop"}

    def allows(tool: str, args: dict[str, str]) -> bool:
        action, context = {"type": "Action", "id": tool}, {"target": _target(args)}
        request = {"principal": agent, "action": action, "resource": project, "context": context}
        return cedarpy.is_authorized(request, policies, entities).allowed

    return allows


def pycasbin(rules: Rules) -> Engine:
    """`FastEnforcer` files the policies under subject and tool. Its `keyMatch` knows no leading `*`."""

    def like(text: str, glob: str) -> bool:
        head, star, tail = glob.partition("*")
        return text.startswith(head) and text.endswith(tail) if star else text == glob

    model = FastModel([0, 1])
    model.load_model_from_text(_CASBIN_MODEL)
    enforcer = casbin.FastEnforcer(model, cache_key_order=[0, 1])
    enforcer.add_function("like", like)
    for tool, glob in _globs(rules):
        enforcer.add_policy("agent", tool, glob, "deny")
    return lambda tool, args: bool(enforcer.enforce("agent", tool, _target(args)))


def opa(rules: Rules, server: http.client.HTTPConnection) -> Engine:
    """The patterns are data, which OPA matches far faster than a `glob.match` rule for each.

    It is asked over a connection that stays open.
    """
    denied: dict[str, dict[str, Any]] = defaultdict(lambda: {"whole": {}, "starts": [], "ends": []})
    for tool, glob in _globs(rules):
        if "*" in glob:
            denied[tool]["starts" if glob.endswith("*") else "ends"].append(glob.strip("*"))
        else:
            denied[tool]["whole"][glob] = True

    def request(method: str, path: str, body: str) -> bytes:
        server.request(method, path, body.encode())
        answer = server.getresponse()
        text = answer.read()
        assert answer.status in (200, 204), text
        return text

    def allows(tool: str, args: dict[str, str]) -> bool:
        question = json.dumps({"input": {"tool": tool, "target": _target(args)}})
        return not json.loads(request("POST", "/v1/data/rules/deny", question))["result"]

    request("PUT", "/v1/data/denied", json.dumps(denied))
    request("PUT", "/v1/policies/rules", _REGO)
    return allows


@contextmanager
def opa_server() -> Iterator[http.client.HTTPConnection]:
    if not (program := shutil.which("opa")):
        sys.exit("opa is not on the PATH; install it, or leave it out with --engines")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    options = ["--server", f"--addr=127.0.0.1:{port}", "--skip-version-check", "--log-level=error"]
    with subprocess.Popen([program, "run", "--optimize-store-for-read-speed", *options]) as process:
        try:
            with closing(_connect(port)) as connection:
                yield connection
        finally:
            process.kill()


def _connect(port: int) -> http.client.HTTPConnection:
    connection = http.client.HTTPConnection("127.0.0.1", port)
    for _ in range(300):
        with suppress(ConnectionRefusedError):
            connection.connect()
            return connection
        time.sleep(0.1)
    sys.exit("opa did not start")
