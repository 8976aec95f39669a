"""Which Kubernetes cluster a command works on when it names none."""

from __future__ import annotations

import re

from rulekeep.engine.analysis.programs.context import Context

_CURRENT_CONTEXT = re.compile(r"""^current-context:[ \t]*["']?([^\s"']+)""", re.MULTILINE)


def current_cluster(context: Context) -> list[str]:
    if switched := context.variable("kube.context"):
        return [switched]
    settings = context.read(context.variable("KUBECONFIG") or "~/.kube/config")
    return _CURRENT_CONTEXT.findall(settings or "")[:1]
