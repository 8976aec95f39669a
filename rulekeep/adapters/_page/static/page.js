// Talks to the server, and keeps the page in step with the store.
"use strict";

const POLL_MS = 1500;
const EXAMPLES = { sentence: "Never push to main.", command: "git push origin main", tool: '{"to": "ann@example.com"}' };
const byId = (id) => document.getElementById(id);
const inAddress = (name) => new URLSearchParams(location.hash.slice(1)).get(name);
const drawn = new Map();
let refreshes = 0;
let toastTimer;

async function ask(route, fields = {}) {
  // Not a cookie: browsers send those to every port of loopback, and so to any server that an agent starts.
  const headers = { Authorization: `Bearer ${localStorage.getItem("token")}`, "Content-Type": "application/json" };
  const response = await fetch(`api/${route}`, { method: "POST", headers, body: JSON.stringify(fields) }).catch(() => {
    throw new Error("rulekeep does not answer. Start `rulekeep ui` again, and open its new link.");
  });
  const answer = await response.json().catch(() => ({ error: "rulekeep failed; its terminal has the cause." }));
  if (!response.ok) throw new Error(answer.error[0].toUpperCase() + answer.error.slice(1));
  return answer;
}

// Redraws a part only if its data changed, and keeps the focus and what was unfolded.
function show(id, draw, ...data) {
  const part = byId(id);
  const key = JSON.stringify(data);
  if (drawn.get(id) === key || part.querySelector(".editor:not([hidden])")) return;
  drawn.set(id, key);
  const focused = part.contains(document.activeElement) && document.activeElement;
  const unfolded = [...part.querySelectorAll("details[open]")].map((details) => details.dataset.key);
  const find = (wanted) => [...part.querySelectorAll("[data-key]")].find((element) => element.dataset.key === wanted);
  part.replaceChildren(...el("div", {}, draw(...data)).childNodes);
  for (const wanted of unfolded) find(wanted)?.setAttribute("open", "");
  if (focused) {
    // Never a neighbouring button: a second press of Enter must not approve the next call.
    part.tabIndex = -1;
    (find(focused.dataset.key) ?? part).focus({ preventScroll: true });
  }
}

async function refresh() {
  const mine = ++refreshes;
  const id = inAddress("session");
  const [overview, session] = await Promise.allSettled([ask("sessions", { containing: byId("filter").value }), id && ask("session", { id })]);
  if (mine !== refreshes) return;
  const problems = new Set([overview.reason?.message, session.reason?.message, ...(overview.value?.problems ?? [])]);
  show("problem", (texts) => texts.map((text) => el("p.card", {}, text)), [...problems].filter(Boolean));
  if (!overview.value) return;

  const { inbox, ...listing } = overview.value;
  document.title = `${inbox.length ? `(${inbox.length}) ` : ""}rulekeep`;
  show("inbox-link", drawInboxLink, inbox.length, !id);
  show("sessions", drawSessions, listing, id);
  show("heading", drawHeading, session.value && { ...session.value, rules: null, timeline: null });
  show("inbox", drawInbox, inbox.filter((call) => !session.value || call.session === id), Boolean(session.value));
  byId("session").hidden = !session.value;
  if (!session.value) return;
  show("timeline", drawTimeline, session.value.timeline);
  show("rules", drawRules, { id, rules: session.value.rules });
}

async function act(request, { done, failed = toast } = {}) {
  try {
    toast((await ask("act", request)).done);
    done?.();
  } catch (error) {
    failed(error.message);
  }
  await refresh();
}

function toast(message) {
  byId("toast").textContent = visible(message);
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => (byId("toast").textContent = ""), 8000);
}

async function tryIt(event) {
  event.preventDefault();
  const { kind, tool, text } = Object.fromEntries(new FormData(event.target));
  const session = inAddress("session");
  const call = kind === "tool" ? { tool, arguments: text } : { tool: "Bash", arguments: JSON.stringify({ command: text }) };
  try {
    if (kind === "sentence") show("trial", drawChanges, await ask("try-sentence", { session, text }));
    else show("trial", drawDecision, await ask("try-call", { session, ...call }));
  } catch (error) {
    show("trial", (message) => el("p.fault", {}, message), error.message);
  }
}

function chooseTrial() {
  const { kind, tool, text } = byId("try").elements;
  tool.required = kind.value === "tool";
  tool.hidden = !tool.required;
  text.placeholder = EXAMPLES[kind.value];
}

async function navigate() {
  if (inAddress("code")) await enter(inAddress("code"));
  for (const id of ["rules", "trial"]) {
    byId(id).replaceChildren();
    drawn.delete(id);
  }
  await refresh();
}

async function enter(code) {
  const session = inAddress("session");
  history.replaceState(null, "", session ? addressOf(session) : "#inbox");
  // If the link has been used, the token from that time may still hold. The next request tells.
  await ask("enter", { code }).then(({ token }) => localStorage.setItem("token", token), () => {});
}

async function poll() {
  await refresh();
  setTimeout(poll, POLL_MS);
}

addEventListener("hashchange", navigate);
byId("filter").addEventListener("input", refresh);
byId("skip").addEventListener("click", () => document.querySelector("main").focus());
byId("undo").addEventListener("click", () => act({ session: inAddress("session"), action: "undo" }));
byId("try").addEventListener("submit", tryIt);
byId("try").elements.kind.addEventListener("change", chooseTrial);
chooseTrial();
navigate().then(() => setTimeout(poll, POLL_MS));
