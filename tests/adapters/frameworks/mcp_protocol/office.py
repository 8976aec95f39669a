"""A real MCP server. Run as a script, it speaks stdio; each call that reaches it is a line in $OFFICE_LOG."""

import os
from pathlib import Path
from typing import Annotated

import anyio
from mcp.server.mcpserver import Context, Elicit, MCPServer, Resolve
from mcp.server.mcpserver.exceptions import ToolError
from mcp_types import ToolAnnotations
from pydantic import BaseModel, Field


class Signature(BaseModel):
    name: str


def ask_for_signature() -> Elicit[Signature]:
    return Elicit("Who signs?", Signature)


def office(log):  # noqa: C901
    server = MCPServer("office", instructions="Be brief.", log_level="CRITICAL")

    @server.tool()
    def send_email(to: str, body: str = "Hello") -> str:
        log(f"sent to {to}")
        return "sent"

    @server.tool()
    def send_letter(to: str, signature: Annotated[Signature, Resolve(ask_for_signature)]) -> str:
        log(f"letter to {to} from {signature.name}")
        return "posted"

    @server.tool()
    def delete_file(path: str) -> str:
        log(f"deleted {path}")
        return "deleted"

    @server.tool()
    def git_push(branch: str = "main") -> str:
        log(f"pushed {branch}")
        return "pushed"

    @server.tool()
    def run_checks(passing: bool) -> str:
        if not passing:
            raise ToolError("they fail")
        return "they pass"

    @server.tool(annotations=ToolAnnotations(destructive_hint=True))
    def frobnicate() -> str:
        log("frobnicated")
        return "done"

    @server.tool(name="admin.keys.rotate")
    def rotate() -> str:
        log("rotated")
        return "done"

    @server.tool()
    def weather(city: Annotated[str, Field(json_schema_extra={"x-mcp-header": "City"})]) -> dict[str, str]:
        return {"city": city, "sky": "clear" * 300_000}

    @server.tool()
    async def wait(ctx: Context) -> str:
        try:
            await ctx.report_progress(1, 2)
            await anyio.sleep_forever()
        finally:
            log("cancelled")

    @server.tool()
    def process() -> int:
        return os.getpid()

    @server.tool()
    def crash() -> str:
        os._exit(1)

    @server.resource("notes://today")
    def notes() -> str:
        return "Buy stamps."

    @server.prompt()
    def greeting(name: str) -> str:
        return f"Greet {name}."

    return server


def append(line):
    with Path(os.environ["OFFICE_LOG"]).open("a") as file:
        print(line, file=file)


if __name__ == "__main__":
    office(append).run()
