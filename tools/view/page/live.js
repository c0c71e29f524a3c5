// Follows a running node through server-sent events, and offers Stop.
"use strict";

const KEPT_NOTES = 10000;
const STALE_MS = 1500;

function followLive(view) {
  const stop = byId("stop");
  const stream = new EventSource("api/stream");
  const on = (name, handle) => stream.addEventListener(name, (e) => handle(JSON.parse(e.data)));
  let staleTimer;

  function finish(text, tone, notice) {
    stream.close();
    clearTimeout(staleTimer);
    stop.disabled = true;
    showLink(text, tone);
    showNotice(notice);
  }

  on("ticks", (ticks) => {
    const all = view.ticks.concat(ticks);
    view.ticks = all.slice(countUntil(all, all.at(-1).t - TRACE_SECONDS));
    showLink("Live", "good");
    // An old picture must not pass for the present.
    clearTimeout(staleTimer);
    staleTimer = setTimeout(() => showLink("No data", "warn"), STALE_MS);
    view.redraw();
  });
  on("notes", (notes) => (view.notes = view.notes.concat(notes).slice(-KEPT_NOTES)));
  on("models", (models) => (view.models = models));
  on("critic", (slices) => {
    view.critic.set(slices.at(-1));
    view.redraw();
  });
  on("end", () => finish("Ended", "muted", "The run has ended. gkadp replay plays its log back."));
  stream.onerror = () =>
    finish("Disconnected", "bad", "The node is out of reach, and Stop will not work. Reload to try again.");

  stop.hidden = false;
  stop.onclick = async () => {
    const reply = await fetch("api/stop", { method: "POST" }).catch(() => null);
    if (!reply?.ok && !stop.disabled) showNotice("Stop did not reach the node. Cut the motor's power.");
  };
  document.addEventListener("keydown", (event) => event.key === "Escape" && stop.click());
}
