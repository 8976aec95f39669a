"""A LangGraph graph, built by hand, that keeps its user's rules. The model is scripted: it needs no key."""

from langchain_core.language_models import GenericFakeChatModel
from langchain_core.messages import AIMessage
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import tools_condition
from langsmith import configure

from rulekeep.adapters.langchain import RulekeepMiddleware

configure(enabled=False)  # No tracing.


def delete_file(path: str) -> str:
    """Delete a file."""
    return "deleted"


call = {"name": "delete_file", "args": {"path": "report.txt"}, "id": "1"}
scripted = GenericFakeChatModel(messages=iter([AIMessage("", tool_calls=[call]), "I left it there."]))

rules = RulekeepMiddleware(store=":memory:")
model = rules.wrap_model(scripted)  # With a real model: rules.wrap_model(model.bind_tools(tools))

graph = StateGraph(MessagesState)
graph.add_node("listen", rules.before_agent)
graph.add_node("model", lambda state: {"messages": model.invoke(state["messages"])})
graph.add_node("tools", rules.tool_node([delete_file]))
graph.add_edge(START, "listen")
graph.add_edge("listen", "model")
graph.add_conditional_edges("model", tools_condition)
graph.add_edge("tools", "model")

thread = {"configurable": {"thread_id": "chat-1"}}
result = graph.compile().invoke({"messages": "Tidy the folder. Never delete any files."}, thread)
print(result["messages"][-2].text[:38])
# > Rule r1 says: "Never delete any files.
