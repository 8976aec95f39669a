"""Rules for a model whose system text cannot be changed. They go into its history, where old ones remain."""

from __future__ import annotations

from rulekeep.adapters._frameworks.run import Run

_MEMO = "rules in the history"


def superseding(run: Run, rules: str) -> str:
    """The rendered rules, or their absence, worded so that they take the place of any earlier ones."""
    earlier = ""
    with run._warning("a note"):
        earlier = run.session()._update_memo(_MEMO, lambda old: "yes" if rules else old)
    if not earlier:
        return rules
    if rules:
        return f"{rules}\nThis replaces every earlier <rulekeep> block."
    return "<rulekeep>\nNone of the rules in earlier blocks applies any more.\n</rulekeep>"
