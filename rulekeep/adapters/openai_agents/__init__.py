"""The OpenAI Agents SDK: `RulekeepRunner()` in place of `Runner`."""

from rulekeep.engine.extras import extra

with extra("openai-agents"):
    from rulekeep.adapters.openai_agents._runner import RulekeepRunner

__all__ = ["RulekeepRunner"]
