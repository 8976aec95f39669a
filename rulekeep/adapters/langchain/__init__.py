"""LangChain and LangGraph: `create_agent(model, tools, middleware=[RulekeepMiddleware()])`."""

from rulekeep.engine.extras import extra

with extra("langchain"):
    from rulekeep.adapters.langchain._middleware import RulekeepMiddleware

__all__ = ["RulekeepMiddleware"]
