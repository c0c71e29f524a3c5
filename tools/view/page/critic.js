// The critic's value over angle and angle rate, with its samples and the path of the state.
"use strict";

// From the lowest cost to the highest.
const VALUE_RAMP = [[253, 238, 160], [112, 200, 160], [40, 140, 170], [45, 75, 145], [28, 27, 72]];
const TRAIL_TICKS = 40;

class CriticMap {
  constructor(canvas) {
    this.canvas = canvas;
    this.slice = null;
  }

  /** `slice.values` has one row for each angle rate, the highest first. */
  set(slice) {
    this.slice = slice;
    this.canvas.dataset.samples = slice?.sample_count ?? 0;
    if (!slice) return;
    const values = slice.values.flat();
    this.low = Math.min(...values);
    this.high = Math.max(...values);
    const shade = (value) => rampColour((value - this.low) / (this.high - this.low || 1));
    this.image = new OffscreenCanvas(slice.values[0].length, slice.values.length);
    const pixels = Uint8ClampedArray.from(values.flatMap((value) => [...shade(value), 255]));
    this.image.getContext("2d").putImageData(new ImageData(pixels, this.image.width), 0, 0);
  }

  draw(ticks) {
    const { pen, width, height } = blankCanvas(this.canvas);
    pen.fillStyle = colour("muted");
    if (!this.slice) {
      pen.font = "13px system-ui, sans-serif";
      pen.fillText("No critic at this point of the run", width / 2, height / 2);
      return;
    }
    const box = { left: 40, top: 22, width: width - 46, height: height - 42 };
    const place = ([angle, rate]) => [
      box.left + (box.width * (1 + angle / this.slice.angle)) / 2,
      box.top + (box.height * (1 - rate / this.slice.angle_rate)) / 2,
    ];
    this.drawLabels(pen, box);
    pen.beginPath();
    pen.roundRect(box.left, box.top, box.width, box.height, 4);
    pen.clip();
    pen.drawImage(this.image, box.left, box.top, box.width, box.height);
    const radius = this.slice.samples.length > 200 ? 1.3 : 2.2;
    for (const sample of this.slice.samples) fillDisc(pen, ...place(sample), radius, "#ffffff90");

    const trail = recentPath(ticks, TRAIL_TICKS).map((tick) => [tick.angle, tick.angle_rate]);
    trail.forEach((state, i) => {
      if (!(Math.abs(state[0] - trail[i - 1]?.[0]) < Math.PI)) return;
      pen.globalAlpha = i / trail.length;
      strokePath(pen, [place(trail[i - 1]), place(state)], "#f97316", 2);
    });
    pen.globalAlpha = 1;
    fillDisc(pen, ...place(trail.at(-1)), 5.5, "#fff");
    fillDisc(pen, ...place(trail.at(-1)), 4, "#ea580c");
  }

  drawLabels(pen, { left, top, width, height }) {
    const { angle, angle_rate: rate, sample_count: count } = this.slice;
    const label = (text, x, y, align) => {
      pen.textAlign = align;
      pen.fillText(text, x, y);
    };
    const [right, bottom] = [left + width, top + height];
    label(fixed(-angle, 2), left, bottom + 15, "left");
    label("angle, rad", left + width / 2, bottom + 15, "center");
    label(fixed(angle, 2), right, bottom + 15, "right");
    label(fixed(rate, 1), left - 5, top + 9, "right");
    label("rad/s", left - 5, top + height / 2 + 4, "right");
    label(fixed(-rate, 1), left - 5, bottom, "right");
    label(`${count} samples`, left, 12, "left");

    const [low, high] = [this.low, this.high].map((value) => brief(+value.toPrecision(2)));
    const bar = right - pen.measureText(high).width - 66;
    label(`cost ${low}`, bar - 5, 12, "right");
    label(high, right, 12, "right");
    for (let i = 0; i < 60; i++) {
      pen.fillStyle = `rgb(${rampColour(i / 59)})`;
      pen.fillRect(bar + i, 4, 1.5, 8);
    }
  }
}

function rampColour(share) {
  const position = share * (VALUE_RAMP.length - 1);
  const below = Math.min(Math.floor(position), VALUE_RAMP.length - 2);
  const [from, to] = VALUE_RAMP.slice(below);
  return from.map((channel, i) => Math.round(channel + (position - below) * (to[i] - channel)));
}
