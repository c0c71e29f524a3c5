// The cart, the pole and the ends of the track.
"use strict";

const GHOST_TICKS = [10, 8, 6, 4, 2];
const CART = { width: 52, height: 24 };
const LONGEST_TRACK_SHOWN = 5; // m from the centre; on a longer one the cart would not seem to move

/** Half the travel, or 0 if the ends are too far away to show. */
const shortTrack = (run) => (run.track <= LONGEST_TRACK_SHOWN ? run.track : 0);

/** The newest ticks, back to the last reset, which no line or blur should reach across. */
function recentPath(ticks, count) {
  const recent = ticks.slice(-count);
  return recent.slice(recent.findLastIndex((tick, i) => !i || tick.reset));
}

function drawScene(canvas, run, ticks, poleLength) {
  const { pen, width, height } = blankCanvas(canvas);
  const rail = height / 2;
  const now = ticks.at(-1);
  const reach = shortTrack(run) || 2 ** Math.ceil(Math.log2(Math.max(0.5, Math.abs(now.position ?? 0))));
  // The pole is drawn to the scale of the track where that leaves it visible and inside the box.
  const scale = run.track ? (width / 2 - CART.width / 2 - 36) / reach : 0;
  const longest = rail - 10;
  const pole = Math.min(longest, Math.max(0.55 * longest, scale * poleLength || longest));
  const across = (metres) => width / 2 + scale * (metres ?? 0);
  const drawPole = (tick, thickness) => {
    const x = across(tick.position);
    const tip = [x + pole * Math.sin(tick.angle), rail - pole * Math.cos(tick.angle)];
    strokePath(pen, [[x, rail], tip], colour("angle"), thickness);
  };

  if (run.track) drawTrack(pen, across, rail, reach, reach === run.track);
  const path = recentPath(ticks, GHOST_TICKS[0] + 1);
  for (const age of GHOST_TICKS) {
    pen.globalAlpha = 0.2 - 0.016 * age;
    if (path.length > age) drawPole(path.at(-1 - age), 6);
  }
  pen.globalAlpha = 1;

  const x = across(now.position);
  if (run.track) {
    pen.fillStyle = colour("position");
    pen.beginPath();
    pen.roundRect(x - CART.width / 2, rail - CART.height / 2, CART.width, CART.height, 5);
    pen.fill();
  } else {
    fillDisc(pen, x, rail, 11, colour("position"));
  }
  drawPush(pen, x, rail + CART.height, now.u);
  drawPole(now, 7);
  fillDisc(pen, x, rail, 2.5, colour("card"));
}

function drawTrack(pen, across, rail, reach, hasEnds) {
  const [left, right] = [across(-reach) - CART.width / 2 - 3, across(reach) + CART.width / 2 + 3];
  strokePath(pen, [[left, rail], [right, rail]], colour("line"), 6);
  for (const x of hasEnds ? [left, right] : []) {
    strokePath(pen, [[x, rail - 15], [x, rail + 15]], colour("bad"), 5);
  }
  pen.fillStyle = colour("muted");
  for (const share of [-1, -0.5, 0, 0.5, 1]) {
    const x = across(share * reach);
    strokePath(pen, [[x, rail + 36], [x, rail + 41]], colour("muted"), 1);
    pen.fillText(`${brief(share * reach)} m`, x, rail + 55);
  }
}

/** An arrow as long as the command. */
function drawPush(pen, x, y, u) {
  if (!(Math.abs(u) > 0.02)) return;
  const tip = x + 70 * u;
  const back = tip - 6 * Math.sign(u);
  strokePath(pen, [[x, y], [tip, y]], colour("command"), 3);
  strokePath(pen, [[back, y - 5], [tip, y], [back, y + 5]], colour("command"), 3);
}
