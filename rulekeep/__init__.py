"""rulekeep keeps the rules that a user gives an agent, enforces them, and restates them.

The names are imported on first use, so that `import rulekeep` costs next to nothing.
"""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from rulekeep.adapters._api import Session, forget_owner, guard
    from rulekeep.adapters._guards import ApprovalRequired, Denied, Stopped
    from rulekeep.engine.calls import Decision
    from rulekeep.engine.models.compiler import CompilerModel
    from rulekeep.errors import NotFoundError, RulekeepError, RuleSyntaxError, StoreError, UsageError
    from rulekeep.rules.grants import StoppedCall
    from rulekeep.rules.receipts import Change
    from rulekeep.rules.rule import Rule

__all__ = [
    "ApprovalRequired",
    "Change",
    "CompilerModel",
    "Decision",
    "Denied",
    "NotFoundError",
    "Rule",
    "RuleSyntaxError",
    "RulekeepError",
    "Session",
    "Stopped",
    "StoppedCall",
    "StoreError",
    "UsageError",
    "forget_owner",
    "guard",
]

_HOMES = {
    "adapters._api": ("Session", "forget_owner", "guard"),
    "adapters._guards": ("ApprovalRequired", "Denied", "Stopped"),
    "engine.calls": ("Decision",),
    "engine.models.compiler": ("CompilerModel",),
    "errors": ("NotFoundError", "RulekeepError", "RuleSyntaxError", "StoreError", "UsageError"),
    "rules.grants": ("StoppedCall",),
    "rules.receipts": ("Change",),
    "rules.rule": ("Rule",),
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        from importlib import import_module

        for module, names in _HOMES.items():
            if name in names:
                return getattr(import_module(f"rulekeep.{module}"), name)
        raise AttributeError(f"module 'rulekeep' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
