"""An MCP server behind `rulekeep mcp proxy`. This file is both the server and its client."""

import asyncio
import sys
import tempfile
from pathlib import Path

from mcp import Client, StdioServerParameters
from mcp.client.session import ClientRequestContext
from mcp.server.mcpserver import MCPServer
from mcp_types import ElicitRequestParams, ElicitResult

from rulekeep import Session

server = MCPServer("office", log_level="WARNING")


@server.tool()
def send_email(to: str) -> str:
    return f"sent to {to}"


@server.tool()
def delete_file(path: str) -> str:
    return f"deleted {path}"


async def ask_the_user(context: ClientRequestContext, params: ElicitRequestParams) -> ElicitResult:
    print(params.message.splitlines()[0])
    return ElicitResult(action="accept", content={"approve": True})


async def main(home: str) -> None:
    session = Session("desk", store=Path(home, "rulekeep.db"))
    session.observe("Never delete any files. Show me every e-mail before you send it.")

    proxy = ["-m", "rulekeep", "mcp", "proxy", "--session", "desk", "--", sys.executable, __file__, "serve"]
    command = StdioServerParameters(command=sys.executable, args=proxy, env={"RULEKEEP_HOME": home})
    async with Client(command, elicitation_callback=ask_the_user) as client:
        denied = await client.call_tool("delete_file", {"path": "report.txt"})
        print(denied.is_error, denied.model_dump()["content"][0]["text"][:39])
        # > True Rule r1 says: "Never delete any files."

        sent = await client.call_tool("send_email", {"to": "sarah@example.com"})
        # > Allow this call of mcp__office__send_email?
        print(sent.structured_content)
        # > {'result': 'sent to sarah@example.com'}


if __name__ == "__main__":
    if sys.argv[1:] == ["serve"]:
        server.run()
    else:
        with tempfile.TemporaryDirectory() as folder:
            asyncio.run(main(folder))
