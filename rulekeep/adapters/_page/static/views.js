// How sessions, held calls, rules and trials look. `act` comes from page.js.
"use strict";

const addressOf = (session) => `#${new URLSearchParams({ session })}`;

function drawInboxLink(waiting, current) {
  return el("a.entry.beside", { href: "#inbox", "aria-current": current && "page", "data-key": "inbox" },
    el("b", {}, "Inbox"), waiting > 0 && el("span.count", { "aria-label": `${waiting} waiting` }, `${waiting}`));
}

function drawSessions({ sessions, more }, current) {
  const entry = ({ id, folder, owner, touched }) =>
    el("li", {}, el("a.entry", { href: addressOf(id), "aria-current": id === current && "page", "data-key": `session ${id}` },
      el("b", {}, id), el("small", {}, `${owner === "local" ? folder.split(/[\\/]/).pop() : owner} · ${when(touched)}`)));
  return [
    sessions.length ? el("ul", {}, sessions.map(entry)) : el("p.empty", {}, "No sessions."),
    more && el("p.empty", {}, "Search to find older ones."),
  ];
}

function drawHeading(session) {
  if (!session) return el("h1", {}, "Inbox");
  return [el("h1", {}, session.id), el("p", {}, session.folder, session.owner !== "local" && ` · ${session.owner}`)];
}

function drawInbox(calls, inSession) {
  if (!calls.length) return !inSession && el("p.card.empty", {}, "No call is waiting. Held calls appear here as they happen.");
  return [inSession && el("h2", {}, "Waiting for you"), calls.map((call) => drawHeldCall(call, inSession))];
}

function drawHeldCall({ session, id, tool, agent, time, because, arguments: values }, inSession) {
  const answer = (action, label, look) => actionButton(look, label, { session, action, id });
  return el("article.card.waiting", { "aria-label": `Held call ${id}` },
    el("div.beside", {},
      el("h3", {}, el("span.id", {}, id), el("code", {}, tool),
        el("small", {}, !inSession && [el("a", { href: addressOf(session) }, session), " · "], agent && `${agent} · `, when(time))),
      el("div.actions", {}, answer("approve", "Approve", "button.primary"), answer("reject", "Reject", "button"))),
    because.map((rule) => el("p.because", {}, "Held by ", el("span.id", {}, rule.id), el("bdi", {}, rule.words))),
    el("dl", {}, Object.entries(values).map(([name, value]) => [el("dt", {}, name), el("dd", {}, value)])));
}

function drawRules({ id: session, rules }) {
  const standing = (rule) => rule.tier !== "remark" && ["active", "suspended"].includes(rule.status);
  const list = (some) => el("ul.card.rules", {}, some.map((rule) => drawRule(session, rule)));
  const folded = (title, some) =>
    some.length > 0 && el("details", { "data-key": title }, el("summary", {}, `${title} (${some.length})`), list(some));
  return [
    rules.some(standing) ? list(rules.filter(standing)) : el("p.card.empty", {}, "No rules are in force."),
    folded("Ended", rules.filter((rule) => rule.tier !== "remark" && !standing(rule))),
    folded("Remarks that may still apply", rules.filter((rule) => rule.tier === "remark" && rule.status === "active")),
  ];
}

function drawRule(session, rule) {
  const state = rule.status === "active" ? rule.tier : rule.status;
  const editor = drawEditor(session, rule);
  const edit = el("button", { type: "button", "aria-label": `Edit ${rule.id}`, "data-key": `${rule.id} edit`, onclick: editor.open }, "Edit");
  const buttons = actionsFor(rule).map(([action, label]) =>
    action === "edit" ? edit : actionButton("button", label, { session, action, id: rule.id }));
  return el(`li.rule.${state}`, { "data-rule": rule.id },
    el("span.id", {}, rule.id),
    el("div", {}, el("bdi.words", {}, rule.words), el("small", {}, state === "remark" ? "" : rule.status === "active" ? rule.terms : state)),
    rule.policy ? el("code", {}, rule.policy) : el("small", {}, "No policy"),
    el("div.actions", {}, buttons),
    editor.form);
}

function actionsFor({ locked, status, tier, sure, scope }) {
  if (locked) return [];
  if (tier === "remark") return [["confirm", "Make it a rule"], ["revoke", "Drop"]];
  if (status === "suspended") return [["edit"], ["resume", "Resume"], ["revoke", "Revoke"]];
  if (status !== "active") return [["resume", "Reinstate"]];
  const keep = { session: ["keep", "Keep"], project: ["keep-everywhere", "Keep everywhere"] }[scope.reach];
  return [!sure && ["confirm", "Confirm"], ["edit"], ["suspend", "Suspend"], keep, ["revoke", "Revoke"]].filter(Boolean);
}

function actionButton(look, label, request) {
  // Suspend and Resume share a key, so that the focus stays when one becomes the other.
  const key = `${request.session} ${request.id} ${request.action.replace("resume", "suspend")}`;
  return el(look, { type: "button", "aria-label": `${label} ${request.id}`, "data-key": key, onclick: () => act(request) }, label);
}

function drawEditor(session, rule) {
  const input = el("input", { "aria-label": `Policy of ${rule.id}`, placeholder: 'deny git.push branch "main"', required: true, spellcheck: "false" });
  const fault = el("p.fault", { role: "alert" });
  const form = el("form.editor", { hidden: true, onsubmit: save, onkeydown: (event) => event.key === "Escape" && close() },
    el("div.fields", {}, input, el("button.primary", {}, "Save"), el("button", { type: "button", onclick: close }, "Cancel")), fault);

  function open() {
    form.hidden = false;
    input.value = rule.policy;
    input.focus();
  }
  function close() {
    form.hidden = true;
    fault.textContent = "";
    form.parentElement.querySelector("[data-key$=edit]").focus();
  }
  async function save(event) {
    event.preventDefault();
    const request = { session, action: "edit", id: rule.id, policy: input.value };
    await act(request, { done: close, failed: (message) => (fault.textContent = message) });
  }
  return { form, open };
}

function drawChanges({ changes }) {
  if (!changes.length) return el("p", {}, "That changes no rule.");
  const policyOf = ({ rules }) => rules.length === 1 && rules[0].status === "active" && rules[0].policy;
  return changes.map((change) => el("p", {}, change.receipt, policyOf(change) && el("code", {}, policyOf(change))));
}

function drawDecision({ verdict, reason, effects }) {
  const facts = (effect) =>
    Object.entries(effect.facts).filter(([fact]) => fact !== "via").map(([fact, values]) => `${fact} ${[values].flat()[0]}`);
  const row = (effect) =>
    el("tr", {}, el("td", {}, el("code", {}, effect.name)), el("td", {}, facts(effect).join(", ")),
      el("td", {}, effect.matched.map((match) => `${match.rule}: ${match.policy}`).join("\n")));
  const telling = effects.filter((effect) => effect.name !== "tool" || effect.matched.length);
  return [
    el("p", {}, el(`span.verdict.${verdict}`, {}, verdict), reason),
    telling.length > 0 && el("table", {},
      el("tr", {}, ["effect", "facts", "matched"].map((title) => el("th", { scope: "col" }, title))), telling.map(row)),
  ];
}
