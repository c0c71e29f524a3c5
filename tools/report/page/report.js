// Draws the charts of a report from the data inside it.
"use strict";

const overTime = [];

/** Give every chart over time the range that one of them was zoomed to. */
function shareZoom(source, scale) {
  if (scale !== "x" || !overTime.includes(source)) return;
  const { min, max } = source.scales.x;
  for (const plot of overTime) {
    if (plot.scales.x.min !== min || plot.scales.x.max !== max) plot.setScale("x", { min, max });
  }
}

/** A constant would otherwise be drawn on an axis from zero to twice its value. */
function padded(limits) {
  return (_, low, high) => {
    if (low === null) return [0, 1];
    const near = limits.filter((limit) => Math.abs(limit) < 5 * Math.max(-low, high));
    const [bottom, top] = [Math.min(low, ...near), Math.max(high, ...near)];
    const margin = 0.08 * (top - bottom || Math.abs(top) || 1);
    return [bottom - margin, top + margin];
  };
}

function drawChart(parent, { title, unit, lines, shape, limits }, duration) {
  const histogram = shape === "histogram";
  const series = lines.map((_, run) => ({
    tint: `run-${run}`,
    width: shape === "line" ? 1.2 : 1.6,
    ...(shape !== "line" && { paths: uPlot.paths.stepped({ align: 1 }) }),
    ...(histogram && { fill: () => `${colour(`run-${run}`)}30` }),
  }));
  const x = histogram ? { distr: 3, range: (_, low, high) => [low, high] } : {};
  const options = { scales: { x, y: { range: padded(limits) } }, cursor: { y: false } };
  const xUnit = histogram ? "ms" : "s";
  const { plot } = new Chart(parent, { title, unit, series, limits, options, xUnit, margin: 64 });
  // The first table stretches every chart over the whole run, and is dropped after the join.
  const span = histogram ? [] : [0, duration];
  const [xs, , ...ys] = uPlot.join([[span, span], ...lines.map((line) => line ?? [[], []])]);
  plot.setData([xs, ...ys]);
  if (histogram) return;
  overTime.push(plot);
  plot.hooks.setScale = [shareZoom];
}

const parts = JSON.parse(byId("data").textContent);
const duration = Math.max(...parts.trajectories[0].lines.map(([times]) => times.at(-1)));
for (const [id, charts] of Object.entries(parts)) {
  for (const chart of charts) drawChart(byId(id), chart, duration);
}
matchMedia("(prefers-color-scheme: dark)").onchange = () => location.reload();
