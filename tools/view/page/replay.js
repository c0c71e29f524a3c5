// Plays a log, fetching only the stretch around the playhead, so that its length does not matter.
"use strict";

const MARKED = ["reset", "policy", "fall", "fault"]; // each is drawn over those before it
const MARK_SLOTS = 400;
const FETCH_AHEAD_SECONDS = 40;

class Player {
  constructor(view) {
    const { run } = view;
    Object.assign(view, { notes: run.notes, models: run.models });
    Object.assign(this, { view, run, time: run.start, playing: false, criticIndex: -1 });
    this.stretch = { from: Infinity, to: -Infinity, ticks: [] };
    this.marks = run.notes.filter((note) => MARKED.includes(note.kind));
    this.drawMarks();
    this.bindControls();
    showLink("Replay", "muted");
    this.seek(run.start);
    this.play(true);
  }

  bindControls() {
    const { start, end, period } = this.run;
    byId("transport").hidden = false;
    setText("duration", fixed(end, 1, "s"));
    Object.assign(byId("seek"), { min: start, max: end });
    byId("seek").oninput = (event) => this.seek(event.target.valueAsNumber);
    byId("play").onclick = () => this.play(!this.playing);
    byId("previous").onclick = () => this.pauseAt(this.marks.findLast((m) => m.t < this.time)?.t ?? start);
    byId("next").onclick = () => this.pauseAt(this.marks.find((m) => m.t > this.time)?.t ?? end);
    document.addEventListener("keydown", (event) => {
      const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
      if (event.key === " " && !event.target.matches("button, select")) this.play(!this.playing);
      else if (step) this.pauseAt(this.time + step * (event.shiftKey ? 1 : period));
      else return;
      event.preventDefault();
    });
  }

  /** One mark of a kind for each slot of the timeline, since a run may hold thousands. */
  drawMarks() {
    const { start, end } = this.run;
    for (const kind of MARKED) {
      let lastSlot = -1;
      for (const note of this.marks.filter((mark) => mark.kind === kind)) {
        const share = (note.t - start) / (end - start || 1);
        if (Math.round(share * MARK_SLOTS) === lastSlot) continue;
        lastSlot = Math.round(share * MARK_SLOTS);
        const title = `${fixed(note.t, 2, "s")}: ${note.text}`;
        const mark = append(byId("marks"), "button", { title, tabIndex: -1 });
        mark.onclick = () => this.pauseAt(note.t);
        mark.dataset.kind = kind;
        mark.style.left = `${100 * share}%`;
      }
    }
  }

  play(playing) {
    if (playing && this.time >= this.run.end) this.seek(this.run.start);
    this.playing = playing;
    setText("play", playing ? "Pause" : "Play");
    cancelAnimationFrame(this.frame);
    let before;
    const advance = (now) => {
      // A hidden tab gets no frames, and should not leap ahead when it returns.
      const seconds = Math.min(0.25, (now - (before ?? now)) / 1000);
      before = now;
      this.seek(this.time + seconds * byId("speed").value);
      if (this.time >= this.run.end) this.play(false);
      else this.frame = requestAnimationFrame(advance);
    };
    if (playing) this.frame = requestAnimationFrame(advance);
  }

  pauseAt(time) {
    this.play(false);
    this.seek(time);
  }

  seek(time) {
    this.time = Math.min(Math.max(time, this.run.start), this.run.end);
    byId("seek").value = this.time;
    this.show().catch(() => {
      this.play(false);
      showLink("Disconnected", "bad");
      showNotice("gkadp replay is no longer running.");
    });
  }

  /** Bring the view to the playhead, which may move on while a reply is awaited. */
  async show() {
    if (this.fetching) return;
    this.fetching = true;
    try {
      while (await this.fetchMissing());
    } finally {
      this.fetching = false;
    }
    const { ticks } = this.stretch;
    const until = countUntil(ticks, this.time + this.run.period / 2);
    this.view.ticks = ticks.slice(Math.min(countUntil(ticks, this.time - TRACE_SECONDS), until - 1), until);
    this.view.redraw();
  }

  /** Fetch one thing that the playhead needs, and tell whether there was any. */
  async fetchMissing() {
    const { time, stretch, run } = this;
    if (time - TRACE_SECONDS < stretch.from || time > stretch.to) {
      const [from, to] = [time - 2 * TRACE_SECONDS, time + FETCH_AHEAD_SECONDS];
      this.stretch = { from, to, ticks: await fetchJson(`api/ticks?from=${from}&to=${to}`) };
      return true;
    }
    const index = countUntil(run.critics, time + run.period / 2) - 1;
    if (index !== this.criticIndex && !this.fetchingCritic) this.fetchCritic(index);
    return false;
  }

  /** Drawing a critic can take a while, and the ticks do not wait for it. */
  async fetchCritic(index) {
    this.fetchingCritic = true;
    const slice = index < 0 ? null : await fetchJson(`api/critic?index=${index}`).catch(() => null);
    this.view.critic.set(slice);
    Object.assign(this, { criticIndex: index, fetchingCritic: false });
    this.seek(this.time);
  }
}
