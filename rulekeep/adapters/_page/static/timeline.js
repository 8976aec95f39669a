// Draws what timeline.py describes.
"use strict";

const LEGEND = {
  "bar.enforced": "enforced",
  "bar.reminder": "only restated",
  "bar.suspended": "suspended",
  "mark.denied": "denied",
  "mark.held": "held",
  "mark.grant": "let through",
  "mark.broken": "broken",
  "mark.compaction": "compaction",
};

function drawTimeline({ start, end, rows, marks }) {
  const place = (at) => `${(100 * (at - start)) / (end - start)}%`;
  const caption = el("p.caption", { "aria-hidden": "true" }, "Point at a mark, or tab to one and use the arrow keys.");
  const known = new Set(rows.map((row) => row.id));

  function drawMark(mark, row) {
    const order = marks.indexOf(mark);
    const label = visible(`Turn ${mark.turn}, ${when(mark.time)}. ${mark.text}`);
    const show = () => caption.replaceChildren(el("b", {}, `Turn ${mark.turn}`), ` · ${when(mark.time)} · `, el("bdi", {}, mark.text));
    return el(`button.mark.${mark.kind}`, {
      type: "button", tabindex: -1, "aria-label": label, "data-order": order, "data-key": `mark ${order} ${row}`,
      style: { left: place(mark.at) }, onfocus: show, onmouseenter: show,
    });
  }

  function drawRow({ id, words, status, bars }, own = marks.filter((mark) => mark.rules.includes(id))) {
    const span = (bar) => ({ left: place(bar.from), width: place(start + bar.to - bar.from) });
    return el(`div.row.${status}`, {},
      el("div.label", { title: words }, el("span.id", {}, id), el("bdi", {}, words)),
      el("div.track", {}, bars.map((bar) => el(`div.bar.${bar.state}`, { style: span(bar) })), own.map((mark) => drawMark(mark, id))));
  }

  const step = Math.ceil((end - start) / 12);
  const turns = Array.from({ length: Math.ceil((end - start) / step) }, (_, index) => start + index * step);
  const compactions = marks.filter((mark) => mark.kind === "compaction");
  const strays = marks.filter((mark) => mark.rules.length && !mark.rules.some((id) => known.has(id)));
  const chart = el("div.chart", { role: "group", "aria-label": "Timeline", onkeydown: moveBetweenMarks },
    el("div.lines", {},
      turns.map((turn) => el("div.tick", { style: { left: place(turn) } }, turn ? `${turn}` : "start")),
      compactions.map((mark) => el("div.cut", { style: { left: place(mark.at) } }))),
    el("div.row.axis", {}, el("div.label", {}, "turn"), el("div.track", {}, compactions.map((mark) => drawMark(mark, "axis")))),
    rows.map((row) => drawRow(row)),
    strays.length > 0 && drawRow({ id: "", words: "Self-protection and outside policy", status: "other", bars: [] }, strays));
  marksInOrder(chart)[0]?.setAttribute("tabindex", 0);

  const keys = Object.entries(LEGEND).filter(([look]) => chart.querySelector(`.${look}`));
  const legend = el("ul.legend", {}, keys.map(([look, meaning]) => el("li", {}, el(`span.${look}`), meaning)));
  return rows.length ? el("div.timeline", {}, chart, legend, caption) : el("p.empty", {}, "No rule has been given.");
}

function marksInOrder(chart) {
  return [...chart.querySelectorAll(".mark")].sort((a, b) => a.dataset.order - b.dataset.order);
}

// The chart is one stop for the tab key, however many marks it has.
function moveBetweenMarks(event) {
  const marks = marksInOrder(event.currentTarget);
  const at = marks.indexOf(event.target);
  const next = marks[{ ArrowLeft: at - 1, ArrowRight: at + 1, Home: 0, End: marks.length - 1 }[event.key]];
  if (!next) return;
  event.preventDefault();
  for (const mark of marks) mark.tabIndex = mark === next ? 0 : -1;
  next.focus();
}
