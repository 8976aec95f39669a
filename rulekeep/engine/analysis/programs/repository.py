"""The git checkout as the earlier commands of a call would leave it."""

from __future__ import annotations

from rulekeep.engine.analysis import checkout
from rulekeep.engine.analysis.programs.context import Context
from rulekeep.engine.analysis.programs.values import UNKNOWN, sanitised


def _key(what: str, context: Context) -> str:
    return f"{what} {context.machine}:{checkout.work_tree(context.world)}"


def current_branch(context: Context) -> str:
    if switched := context.analysis.selected.get(_key("branch", context)):
        return switched
    return UNKNOWN if context.machine else sanitised(checkout.checked_out(context.world)) or UNKNOWN


def previous_branch(context: Context) -> str:
    return context.analysis.selected.get(_key("previous", context), UNKNOWN)


def switch_branch(context: Context, branch: str) -> None:
    previous = current_branch(context)
    context.analysis.selected |= {_key("previous", context): previous, _key("branch", context): branch}


def git_setting(context: Context, key: str) -> str:
    if (changed := context.analysis.selected.get(_key(key, context))) is not None:
        return changed
    return "" if context.machine else sanitised(checkout.setting(key, context.world) or "")


def change_setting(context: Context, key: str, value: str) -> None:
    context.analysis.selected[_key(key, context)] = value
