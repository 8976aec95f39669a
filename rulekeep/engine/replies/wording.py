"""Texts that a reply must or must not have, anywhere or at either end."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import assert_never

from rulekeep.engine.replies.reply import Reply
from rulekeep.engine.replies.sentences import sentences
from rulekeep.rules.content import Position, find_forbidden, is_punctuation, stands_in
from rulekeep.rules.policies import ContentDeny, ReplyText

_MARKUP = frozenset("*_#`>|~")
_CODE = re.compile(r"(?<![`~])(`{1,4}+|~~~).+?\1", re.DOTALL)
_WRAPPING = "\"'“”„‘’«»()*_` \n"
_DECORATION = re.compile(r"[\u2600-\u27bf\ufe0f\u200d\U0001f000-\U0001faff]")
_VERBS: dict[Position, str] = {"starting": "start with", "ending": "end with", "containing": "contain"}


def text_fault(policy: ReplyText, reply: Reply) -> str | None:
    match policy.position:
        case "starts":
            return required_fault(policy.texts, "starting", reply)
        case "ends":
            return required_fault(policy.texts, "ending", reply)
        case "contains":
            return required_fault(policy.texts, "containing", reply)
        case "never starts":
            return _banned_fault(policy.texts, "starting", reply)
        case "never ends":
            return _banned_fault(policy.texts, "ending", reply)
        case _:
            assert_never(policy.position)


def required_fault(texts: Sequence[str], position: Position, reply: Reply) -> str | None:
    if any(stands_in(view, text, position) for view in _views(reply, position) for text in texts):
        return None
    return f"it does not {_VERBS[position]} " + " or ".join(f'"{text}"' for text in texts)


def forbidden_fault(policy: ContentDeny, reply: Reply) -> str | None:
    """Words and classes are forbidden in code and links too. Punctuation is a matter of prose."""
    for part in [policy.model_copy(update={"texts": (text,)}) for text in policy.texts] or [policy]:
        if part.texts and _is_style(part.texts[0]):
            views = [_CODE.sub("", reply.source) if set(part.texts[0]) <= _MARKUP else reply.prose]
        else:
            views = [reply.source, reply.text]
        if found := next(filter(None, (find_forbidden(part, view) for view in views)), None):
            return f"it contains {found}"
    return None


def _is_style(text: str) -> bool:
    return is_punctuation(text) and not _DECORATION.search(text)


def _banned_fault(texts: Sequence[str], position: Position, reply: Reply) -> str | None:
    """A banned "Certainly!" also bans "Certainly, ...", and a banned closing bans the sentence it opens."""
    views = _views(reply, position)
    for text in texts:
        phrase = text if is_punctuation(text) else text.rstrip(".,!?…").lower()
        found = any(stands_in(view, phrase, position) for view in views)
        if position == "ending" and not is_punctuation(text):
            found = found or stands_in(
                _last_sentence(reply), phrase, "containing" if " " in phrase else position
            )
        if found:
            return f'it must not {_VERBS[position]} "{text}"'
    return None


def _last_sentence(reply: Reply) -> str:
    return ["", *sentences(_shown(reply, "ending"))][-1].rstrip("?")


def _views(reply: Reply, position: Position) -> set[str]:
    """The reply as written, as shown, and without the quotes or symbols around its opening and closing."""
    shown = _shown(reply, position)
    return {reply.source, shown, shown.strip(_WRAPPING), _DECORATION.sub("", shown).strip(_WRAPPING)}


def _shown(reply: Reply, position: Position) -> str:
    """The text without markup, or nothing if code stands at the end in question."""
    edge = {"starting": reply.blocks[:1], "ending": reply.blocks[-1:], "containing": ()}[position]
    return "" if {"fence", "code_block"} & set(edge) else reply.text
