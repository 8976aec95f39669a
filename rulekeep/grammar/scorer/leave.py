"""Estimate whether words that sound like leave give it, and give all that they seem to."""

from rulekeep.grammar.scorer.model import shipped
from rulekeep.grammar.scorer.words import words
from rulekeep.rules.directives import Doubt

THRESHOLDS: dict[Doubt, float] = {"all": 0.5, "extent": 0.5}
"""The evidence from which each doubt is raised, in the order of the model's rows."""
_LONGEST = 600


def doubt(text: str) -> Doubt | None:
    """The gravest doubt that the words raise."""
    evidence = shipped("leave").logits(words(text[:_LONGEST]), len(THRESHOLDS))
    raised = (
        name for (name, least), found in zip(THRESHOLDS.items(), evidence, strict=True) if found > least
    )
    return next(raised, None)
