"""A graph that is built by hand, with LangChain's summariser as one of its nodes."""

from langchain_core.messages import SystemMessage
from langchain_core.runnables import RunnableLambda
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition

from tests.adapters.frameworks.drivers import langchain
from tests.adapters.frameworks.stage import SYSTEM

keeper = langchain.keeper


class Chat(langchain.Chat):
    def build(self, tools, saver):
        keeper = self.keeper
        think = (
            RunnableLambda(lambda state: [SystemMessage(SYSTEM), *state["messages"]])
            | (keeper.wrap_model(self.model) if keeper else self.model)
            | (lambda reply: {"messages": [reply]})
        )
        graph = StateGraph(MessagesState)
        graph.add_sequence(
            [
                ("listen", keeper.before_agent if keeper else lambda _: None),
                *(("summarise", summariser.before_model) for summariser in self.before),
                ("model", think),
            ]
        )
        graph.add_node("tools", keeper.tool_node(tools) if keeper else ToolNode(tools))
        graph.add_edge(START, "listen")
        graph.add_conditional_edges("model", tools_condition)
        graph.add_edge("tools", "model")
        return graph.compile(checkpointer=saver)
