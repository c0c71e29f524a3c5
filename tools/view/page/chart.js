// One titled uPlot chart that follows the size of its box.
"use strict";

class Chart {
  /**
   * `series` are uPlot series whose `tint` names a colour of the theme. `limits` are values to
   * mark with a dashed line, `margin` is the room for the y labels, and `options` go to uPlot as they are.
   */
  constructor(parent, { title, unit = "", series, limits = [], xUnit = "s", margin = 48, options = {} }) {
    const box = append(parent, "div", { className: "chart" });
    const head = append(box, "div", { className: "chart-head" });
    append(head, "b", { textContent: unit ? `${title}, ${unit}` : title });
    this.readout = append(head, "span");
    this.xUnit = xUnit;
    const area = append(box, "div", { className: "plot" });
    const size = () => ({ width: area.clientWidth, height: area.clientHeight });
    const axis = {
      stroke: () => colour("muted"),
      font: "11px system-ui, sans-serif",
      grid: { stroke: () => colour("line"), width: 1 },
      ticks: { show: false },
      values: (_, ticks) => ticks.map((tick) => (tick === null ? "" : brief(tick, 7))),
      gap: 4,
    };
    const style = ({ tint, ...rest }) => ({
      stroke: () => colour(tint),
      width: 1.5,
      points: { show: false },
      ...rest,
    });
    this.plot = new uPlot(
      {
        ...size(),
        legend: { show: false },
        padding: [8, 14, 0, 0],
        axes: [{ ...axis, size: 22 }, { ...axis, size: margin, space: 22 }],
        series: [{}, ...series.map(style)],
        hooks: { draw: [() => this.drawLimits(limits)], setCursor: [() => this.showValues()] },
        ...options,
        scales: { ...options.scales, x: { time: false, ...options.scales?.x } },
      },
      [[], ...series.map(() => [])],
      area,
    );
    new ResizeObserver(() => this.plot.setSize(size())).observe(area);
  }

  drawLimits(limits) {
    const { ctx, bbox, scales } = this.plot;
    ctx.save();
    ctx.setLineDash([4 * devicePixelRatio, 4 * devicePixelRatio]);
    for (const limit of limits.filter((y) => y >= scales.y.min && y <= scales.y.max)) {
      const y = this.plot.valToPos(limit, "y", true);
      strokePath(ctx, [[bbox.left, y], [bbox.left + bbox.width, y]], colour("bad"), 1);
    }
    ctx.restore();
  }

  /** Put the values under the pointer beside the title, or else `this.resting`. */
  showValues() {
    const { cursor, data } = this.plot;
    if (cursor.idx === null || cursor.idx === undefined) {
      this.readout.textContent = this.resting ?? "";
      return;
    }
    const [x, ...values] = data.map((column) => column[cursor.idx]);
    const told = values.map((value) => brief(value)).join(" · ");
    this.readout.textContent = `${told} at ${brief(x, 6)} ${this.xUnit}`;
  }
}
