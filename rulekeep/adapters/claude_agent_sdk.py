"""Rules for agents of the Claude Agent SDK, through its hooks."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from rulekeep.adapters._claude_sdk.attachment import PROPOSE, SERVER, Attachment, Payload
from rulekeep.adapters._frameworks import Keeper, Run, enclosing_run
from rulekeep.adapters._hooks.events import Scene
from rulekeep.adapters._hooks.hosts.claude_code import DIALECT
from rulekeep.engine import validation
from rulekeep.engine.extras import extra
from rulekeep.errors import UsageError

with extra("claude-agent-sdk"):
    import claude_agent_sdk as sdk
    from anyio.to_thread import run_sync

    from rulekeep.adapters._claude_sdk import servers

__all__ = ["RulekeepHooks"]


class RulekeepHooks(Keeper[dict[str, Any]]):
    """Rules go by the SDK's session id. A `session` or `owner` function gets a hook's input."""

    def attach(
        self, options: sdk.ClaudeAgentOptions | None = None, *, approve: Mapping[str, bool] | None = None
    ) -> sdk.ClaudeAgentOptions:
        """A copy of the options, with rulekeep's hooks beside their own.

        A held call goes to `can_use_tool`. Without one it is deferred: resume the session, and give the
        answer in `approve`, under the id of `ResultMessage.deferred_tool_use`.
        """
        options = options or sdk.ClaudeAgentOptions()
        attachment = Attachment(
            self._find_run, _answers(approve), options.can_use_tool is not None, self._parent(options)
        )
        hooks: dict[Any, list[sdk.HookMatcher]] = dict(options.hooks or {})
        if any(isinstance(hook, _Hook) for matcher in hooks.get("Stop", ()) for hook in matcher.hooks):
            raise UsageError("these options have rulekeep's hooks already; attach the original ones")
        for name, hook in DIALECT.hooks.items():
            own = sdk.HookMatcher(hooks=[_Hook(attachment, name)], on_failure="block" if hook.gate else None)
            hooks[name] = [*hooks.get(name, ()), own]
        callback = options.can_use_tool and _checked(options.can_use_tool, attachment)
        return self._with_servers(replace(options, hooks=hooks, can_use_tool=callback), attachment)

    def _find_run(self, payload: Payload, scene: Scene) -> Run:
        run = self._run(payload, scene.session, agent=scene.agent)
        sessions = run.sessions.in_folder(scene.cwd) if scene.cwd else run.sessions
        return replace(run, sessions=sessions, outermost=run.outermost and not scene.agent)

    def _parent(self, options: sdk.ClaudeAgentOptions) -> str | None:
        if options.fork_session and not (options.resume or self._chosen["session"] or enclosing_run()):
            raise UsageError("a fork would start without its parent's rules; name the parent with resume=")
        return options.resume if options.fork_session else None

    def _with_servers(
        self, options: sdk.ClaudeAgentOptions, attachment: Attachment
    ) -> sdk.ClaudeAgentOptions:
        if not isinstance(configs := options.mcp_servers, dict):
            if self._proposes:
                raise UsageError("propose=True adds an MCP server; give mcp_servers as a dict, not a file")
            return options
        if self._proposes:
            configs = {**configs, SERVER: servers.proposals(SERVER)}
            options = replace(options, allowed_tools=[*options.allowed_tools, PROPOSE])
        return replace(options, mcp_servers={n: servers.bound(c, attachment) for n, c in configs.items()})


class _Hook:
    def __init__(self, attachment: Attachment, event: str) -> None:
        self._attachment, self._event = attachment, event

    async def __call__(self, payload: Any, tool_use_id: str | None, context: sdk.HookContext) -> Any:
        return await run_sync(self._attachment.answer, self._event, payload)


def _checked(can_use_tool: sdk.CanUseTool, attachment: Attachment) -> sdk.CanUseTool:
    """The callback's answer is the user's. Arguments that it changes are checked anew."""

    async def checked(
        tool: str, args: dict[str, Any], context: sdk.ToolPermissionContext
    ) -> sdk.PermissionResult:
        result = await can_use_tool(tool, args, context)
        yes, edited = isinstance(result, sdk.PermissionResultAllow), getattr(result, "updated_input", None)
        objection = await run_sync(
            lambda: attachment.permitted(context.tool_use_id or "", yes=yes, edited=edited)
        )
        if isinstance(result, sdk.PermissionResultDeny):
            return replace(result, message=result.message or objection)
        return sdk.PermissionResultDeny(message=objection) if objection else result

    return checked


def _answers(approve: object) -> dict[str, bool]:
    if not isinstance(approve, Mapping | None):
        raise UsageError("approve takes answers by call, as in {result.deferred_tool_use.id: True}")
    return {
        validation.name("approve", id): validation.flag("approve", yes) for id, yes in (approve or {}).items()
    }
