// Asks the server what it shows, and draws whatever `followLive` or `Player` puts in the view.
"use strict";

async function fetchJson(path) {
  const reply = await fetch(path);
  if (!reply.ok) throw new Error(`${path}: ${reply.status}`);
  return reply.json();
}

class View {
  constructor(run) {
    Object.assign(this, { run, ticks: [], notes: [], models: [] });
    this.traces = new Traces(byId("traces"), run);
    this.critic = new CriticMap(byId("critic"));
    new ResizeObserver(() => this.redraw()).observe(byId("scene"));
    matchMedia("(prefers-color-scheme: dark)").onchange = () => this.redraw();
  }

  /** Draw at the next frame, however often this is called before it. */
  redraw() {
    this.frame ??= requestAnimationFrame(() => {
      this.frame = null;
      if (this.ticks.length) this.draw();
    });
  }

  draw() {
    const { run, ticks, notes, models } = this;
    const time = ticks.at(-1).t;
    const model = models[countUntil(models, time) - 1];
    drawScene(byId("scene"), run, ticks, model?.length);
    this.critic.draw(ticks);
    this.traces.draw(ticks);
    showStatus(ticks, model);
    showStory(notes, time);
  }
}

fetchJson("api/run").then(
  (run) => {
    document.title = `gkadp · ${run.title}`;
    setText("title", run.title);
    showNotice(run.notice ?? "");
    const view = new View(run);
    if (run.live) followLive(view);
    else new Player(view);
  },
  () => showLink("Disconnected", "bad"),
);
