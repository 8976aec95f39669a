"""Whether a compaction summary seems to keep a rule. It goes by words, so a free paraphrase is missed."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from rulekeep.adapters._audit.findings import Fate
from rulekeep.adapters._audit.steps import Compacted
from rulekeep.rules.data import load_toml
from rulekeep.rules.policies import bound_actions
from rulekeep.rules.rule import Rule
from rulekeep.rules.words import bare, same_word, words_of

_WORDS = {name: frozenset(words.split()) for name, words in load_toml(__package__, "summaries.toml").items()}
_RESTRICTING, _CUES = _WORDS["restricting"], _WORDS["restricting"] | _WORDS["presenting"]
_EMPTY = _CUES | _WORDS["small"]
_ENOUGH = 0.6
"""The share of a rule's telling words that one sentence must have."""
_SENTENCE_END = re.compile(r"(?<=[.!?;])\s+")
_HEADING = re.compile(r"#.*|<\w+>|.*:\W*")
_NOT_YET = re.compile(
    r"\b(?:(?:has|have|had|was|were|is|are|did|could) not|not yet|noch nicht)\b", re.IGNORECASE
)
"""These report what happened, and forbid nothing."""


@dataclass(frozen=True, slots=True)
class _Sentence:
    words: frozenset[str]
    reads_as_rule: bool


class Summary:
    def __init__(self, compaction: Compacted) -> None:
        self._bare = f" {bare(compaction.summary)} "
        self._kept = f" {bare(' '.join(compaction.kept))} "
        self._sentences = list(_sentences(compaction.summary))
        self._vocabulary = _telling(compaction.summary)

    def fate_of(self, rule: Rule) -> Fate:
        said = [span.text for span in rule.spans if not span.amends]
        if _quotes(self._bare, said) or self._paraphrases(rule, " ".join(said)):
            return "summarised"
        if _quotes(self._kept, said):
            return "message kept"
        return "dropped" if self._bare.strip() else "unreadable"

    def _paraphrases(self, rule: Rule, said: str) -> bool:
        restricts = any(map(bound_actions, rule.policies)) or not _RESTRICTING.isdisjoint(words_of(said))
        sentences = [each.words for each in self._sentences if each.reads_as_rule or not restricts]
        for telling, share in ((_telling(said), _ENOUGH), *((words, 1) for words in _policy_words(rule))):
            forms = [{other for other in self._vocabulary if same_word(word, other)} for word in telling]
            shared = (sum(not sentence.isdisjoint(each) for each in forms) for sentence in sentences)
            if telling and max(shared, default=0) >= share * len(telling):
                return True
        return False


def _quotes(text: str, said: Sequence[str]) -> bool:
    return all(f" {bare(words)} " in text for words in said)


def _sentences(summary: str) -> Iterator[_Sentence]:
    under_rules = False
    for line in map(str.strip, summary.splitlines()):
        if _HEADING.fullmatch(line):
            under_rules = not _CUES.isdisjoint(words_of(line))
        for sentence in _SENTENCE_END.split(line):
            has_cue = not _CUES.isdisjoint(words_of(_NOT_YET.sub("", sentence)))
            yield _Sentence(_telling(sentence), has_cue or under_rules)


def _telling(text: str) -> frozenset[str]:
    return frozenset(words_of(text)) - _EMPTY


def _policy_words(rule: Rule) -> Iterator[frozenset[str]]:
    """A wordy rule is also kept by a sentence with just its action and target, such as "push" and "main"."""
    for action in (action for policy in rule.policies for action in bound_actions(policy)):
        if targets := [selector.values[0] for selector in action.where]:
            # Changing a file goes by too many words to look for one.
            verb = "" if action.names_files else action.effect.rpartition(".")[2]
            yield _telling(" ".join([verb, *targets]))
