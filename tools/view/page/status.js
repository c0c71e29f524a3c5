// The words and numbers beside the pictures.
"use strict";

const MODE_TONES = { running: "good", resetting: "warn", fault: "bad" };
const STORY_LINES = 60;

function setText(id, text, className) {
  const element = byId(id);
  if (element.textContent !== text) element.textContent = text;
  if (className !== undefined) element.className = className;
}

const showLink = (text, tone) => setText("link", text, `pill ${tone}`);

function showNotice(text) {
  setText("notice", text);
  byId("notice").hidden = !text;
}

function showStatus(ticks, model) {
  const now = ticks.at(-1);
  setText("clock", fixed(now.t, 2, "s"));

  setText("mode", now.mode, MODE_TONES[now.mode] ?? "muted");
  const last = ticks.findLast((tick) => tick.interventions);
  const age = last && now.t - last.t;
  const intervention = last ? `${last.interventions}, ${fixed(age, 1, "s")} ago` : "none lately";
  setText("intervention", intervention, age < 0.5 ? "warn" : "");

  setText("stage", now.stage);
  byId("progress").hidden = !Number.isFinite(now.progress);
  byId("progress").value = now.progress ?? 0;
  setText("length", fixed(model?.length, 3, "m"));
  setText("time-constant", fixed(model?.time_constant, 3, "s"));
  setText("delay", fixed(model?.delay, 1, "ticks"));

  const latencies = Float64Array.from(ticks, (tick) => 1000 * tick.latency).sort();
  setText("latency", fixed(latencies[latencies.length >> 1], 2, "ms"));
  setText("latency-worst", fixed(latencies.at(-1), 2, "ms"));
  setText("missed", `${now.missed}`, now.missed ? "warn" : "");
}

let newestNoteShown;

/** List the notes up to `time`, the newest first, and repeats as one line. */
function showStory(notes, time) {
  const count = countUntil(notes, time);
  if (notes[count - 1] === newestNoteShown) return;
  newestNoteShown = notes[count - 1];
  byId("story").replaceChildren();
  for (let end = count; end > 0 && byId("story").children.length < STORY_LINES; ) {
    const note = notes[end - 1];
    const last = end;
    while (notes[end - 1]?.text === note.text) end--;
    const text = last - end > 1 ? `${note.text} (×${last - end})` : note.text;
    const line = append(byId("story"), "li");
    line.dataset.kind = note.kind;
    append(line, "time", { textContent: fixed(note.t, 1, "s") });
    append(line, "span", { textContent: text });
  }
}
