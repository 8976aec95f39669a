// The file that `rulekeep audit --html` writes.
"use strict";

for (const timeline of JSON.parse(document.getElementById("data").textContent)) {
  const story = timeline.marks.map((mark) =>
    el("li", {}, el("b", {}, `Turn ${mark.turn} `), el("span.id", {}, mark.rules.join(", ")), " ", el("bdi", {}, mark.text)));
  document.querySelector("main").append(
    el("section", {}, el("h2", {}, timeline.title), el("div.card", {}, drawTimeline(timeline),
      story.length > 0 && el("details.story", {}, el("summary", {}, "As a list"), el("ol", {}, story)))));
}
