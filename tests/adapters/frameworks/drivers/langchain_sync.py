"""A `create_agent` agent, run with `invoke`."""

import asyncio

from tests.adapters.frameworks.drivers import langchain

keeper = langchain.keeper


class Chat(langchain.Chat):
    def delegate(self, task: str) -> str:
        """Hand a task to a helper."""
        return self.helper.invoke({"messages": [("user", task)]})["messages"][-1].text

    async def invoke(self, given):
        return await asyncio.to_thread(self.agent.invoke, given, self.config)
