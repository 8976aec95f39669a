// rulekeep for OpenClaw. It passes the hooks on to `rulekeep stream`, and decides nothing itself.

import { Stream } from "./stream.js";

// Longer than the stream's deadline, so that the agent is told why there is no answer.
const PATIENCE = { timeoutMs: 60_000 };
const WAY_OUT = "`rulekeep doctor` looks into it, and `rulekeep uninstall openclaw` takes the checks away.";
const MOST_CHATS = 1000;

function register(api) {
  const { stream, chats } = sharedState(api.pluginConfig);

  /** What waits for a later hook of this session. The one that was longest unused is forgotten. */
  function chat({ sessionKey }) {
    const known = chats.get(sessionKey) ?? { trigger: undefined, untold: new Set() };
    chats.delete(sessionKey);
    chats.set(sessionKey, known);
    if (chats.size > MOST_CHATS) chats.delete(chats.keys().next().value);
    return known;
  }

  /** rulekeep's outcome. If there is none, a call is denied and the user is warned. */
  async function send(name, ctx, fields = {}) {
    const { trigger, untold } = chat(ctx);
    const input = () => ({ hook_event_name: name, trigger, ...scene(api, ctx), ...fields });
    const outcome = await stream
      .ask(() => ({ event: "hook", host: "openclaw", input: input() }))
      .then((answer) => answer.output ?? failure(name, answer.error))
      .catch((error) => failure(name, error.message));
    if (outcome.notice) {
      api.logger.warn(outcome.notice);
      untold.add(`Tell the user: ${outcome.notice}`);
    }
    if (outcome.context && name !== "before_prompt_build") untold.add(outcome.context);
    return outcome;
  }

  // Every message passes here, also one that steers a running turn. This hook cannot wait, but the
  // stream keeps the order, so the message is read before the next call is checked.
  api.on("before_message_write", ({ message }, ctx) => {
    if (message.role !== "user") return;
    const content = message.content?.filter?.((block) => block.type === "text") ?? message.content;
    send("before_message_write", ctx, { message: { ...message, content } });
  });

  // The rules go into the system prompt, which no compaction touches.
  async function beforePrompt(_, ctx) {
    const known = Object.assign(chat(ctx), { trigger: ctx.trigger });
    const { context } = await send("before_prompt_build", ctx);
    const untold = [...known.untold].join("\n\n");
    known.untold.clear();
    return { appendSystemContext: context, appendContext: untold || undefined };
  }
  api.on("before_prompt_build", beforePrompt, PATIENCE);

  async function beforeCall(event, ctx) {
    const { verdict, reason } = await send("before_tool_call", ctx, call(event));
    if (verdict) return { block: true, blockReason: reason };
  }
  api.on("before_tool_call", beforeCall, PATIENCE);

  api.on("after_tool_call", async (event, ctx) => {
    const ending = { error: event.error, exit_code: event.result?.details?.exitCode };
    await send("after_tool_call", ctx, { ...call(event), ...ending });
  });

  api.on("after_compaction", async (event, ctx) => {
    if (event.compactedCount !== 0) await send("after_compaction", ctx);
  });

  async function beforeReply({ lastAssistantMessage }, ctx) {
    const { verdict, reason } = await send("before_agent_finalize", ctx, { reply: lastAssistantMessage });
    if (verdict) return { action: "revise", reason };
  }
  api.on("before_agent_finalize", beforeReply, PATIENCE);
}

/** OpenClaw loads several copies of a plugin in one process. They share this. */
function sharedState(settings) {
  const key = Symbol.for(`rulekeep ${JSON.stringify(settings)}`);
  return (globalThis[key] ??= { stream: new Stream(settings), chats: new Map() });
}

/** A subagent keeps the rules of the session at the top of those that spawned it. */
function scene({ runtime: { agent }, config }, ctx) {
  const agentOf = (sessionKey) => /^agent:([^:]+):/.exec(sessionKey)?.[1] ?? ctx.agentId;
  const own = ctx.sessionKey ?? ctx.sessionId ?? `agent:${ctx.agentId ?? "main"}:main`;
  const line = new Set([own]);
  for (const sessionKey of line) {
    line.add(agent.session.getSessionEntry({ sessionKey, agentId: agentOf(sessionKey) })?.spawnedBy ?? own);
  }
  const session = [...line].at(-1);
  const cwd = ctx.workspaceDir ?? agent.resolveAgentWorkspaceDir(config, agentOf(own));
  return { session, agent: session === own ? "" : own, cwd };
}

function call({ toolName, toolKind, toolCallId, params }) {
  return { tool_name: toolName, tool_kind: toolKind, tool_use_id: toolCallId, tool_input: params };
}

function failure(name, cause) {
  const why = `${cause}. ${WAY_OUT}`;
  if (name !== "before_tool_call") return { notice: `rulekeep failed, so a rule may have been missed: ${why}` };
  const reason = `rulekeep could not check this call, so it is stopped. Tell the user: ${why}`;
  return { verdict: "deny", reason };
}

export default { id: "rulekeep", name: "rulekeep", register };
