// The last seconds of state, command and latency.
"use strict";

const TRACE_SECONDS = 10;

class Traces {
  constructor(parent, run) {
    const hasCart = run.track !== null;
    const around = (least) => (_, low, high) => {
      const reach = Math.max(least, 1.08 * Math.abs(low), 1.08 * Math.abs(high));
      return [-reach, reach];
    };
    const fromZero = (_, low, high) => [0, 1.1 * high || 1];
    const ends = [-run.track, run.track];
    const traces = [
      ["angle", "Angle", "rad", "angle", around(0.05)],
      hasCart && ["position", "Position", "m", "position", around(1.1 * shortTrack(run) || 0.1), ends],
      ["u", "Command", "", "command", around(1.1)],
      ["angle_rate", "Angle rate", "rad/s", "angle", around(0.5)],
      hasCart && ["velocity", "Velocity", "m/s", "position", around(0.1)],
      ["latency", "Latency", "ms", "timing", fromZero],
    ];
    this.charts = traces.filter(Boolean).map(([key, title, unit, tint, range, limits]) => {
      const options = {
        scales: { y: { range } },
        cursor: { y: false, drag: { x: false }, sync: { key: "traces" } },
      };
      const compared = key === "u" && run.compared;
      const series = compared ? [{ tint }, { tint: "timing" }] : [{ tint }];
      if (key === "angle") series[0].paths = pathBrokenAtWraps;
      const name = compared ? "Command; policy's in violet" : title;
      return [key, new Chart(parent, { title: name, unit, series, limits, options })];
    });
  }

  /** `ticks` are the ones to show, the newest last. */
  draw(ticks) {
    const times = ticks.map((tick) => tick.t);
    const end = Math.max(times.at(-1), TRACE_SECONDS / 2);
    for (const [key, chart] of this.charts) {
      const values = ticks.map((tick) => (key === "latency" ? 1000 * tick[key] : tick[key] ?? null));
      chart.resting = fixed(values.at(-1), 3);
      const data = [times, values];
      if (chart.plot.series.length > 2) data.push(ticks.map((tick) => tick.other_u));
      chart.plot.batch(() => {
        chart.plot.setData(data, false);
        chart.plot.setScale("x", { min: Math.max(0, end - TRACE_SECONDS), max: end });
      });
      chart.showValues();
    }
  }
}

/** Leave a gap where the angle wraps, rather than a line across the chart. */
function pathBrokenAtWraps(plot, series) {
  const stroke = new Path2D();
  plot.data[series].forEach((angle, i, angles) => {
    const point = [plot.valToPos(plot.data[0][i], "x", true), plot.valToPos(angle, "y", true)];
    if (Math.abs(angle - angles[i - 1]) < Math.PI) stroke.lineTo(...point);
    else stroke.moveTo(...point);
  });
  return { stroke };
}
