// What the page's parts share: the profile, numbers as words, and charts with a row for each rank.
// Names from the program reach the page only as text nodes.
"use strict";

const byId = (id) => document.getElementById(id);
const profile = JSON.parse(byId("profile").textContent);
const rankByNumber = new Map(profile.ranks.map((rank) => [rank.rank, rank]));
const sum = (items, value) => items.reduce((total, item) => total + value(item), 0);
const most = (items, value) => items.reduce((best, item) => Math.max(best, value(item)), 0);

// `value` is in the first unit, and each is `step` times the one before.
function inUnits(value, units, step = 1000) {
  let index = 0;
  for (; value >= 999.5 && index < units.length - 1; index++) value /= step;
  return `${value < 999.5 ? Number(value.toPrecision(3)) : Math.round(value)} ${units[index]}`;
}

const duration = (seconds) => (seconds ? inUnits(seconds * 1e9, ["ns", "µs", "ms", "s"]) : "0");
const volume = (bytes) => inUnits(bytes, ["B", "KB", "MB", "GB", "TB"]);
const count = (number) => number.toLocaleString("en");
const counted = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;
const percent = (part, whole) => `${whole ? Math.round((100 * part) / whole) : 0}%`;

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

const colour = (name) => getComputedStyle(document.body).getPropertyValue(`--${name}`).trim();
const channels = (name) => [1, 3, 5].map((at) => parseInt(colour(name).slice(at, at + 2), 16));

// Returns a context that counts in CSS pixels.
function clearCanvas(canvas, height) {
  canvas.style.height = `${height}px`;
  canvas.width = canvas.clientWidth * devicePixelRatio;
  canvas.height = height * devicePixelRatio;
  const context = canvas.getContext("2d");
  context.scale(devicePixelRatio, devicePixelRatio);
  context.font = "12px system-ui, sans-serif";
  context.textBaseline = "middle";
  return context;
}

function drawText(context, text, x, y, align, ink = "faint") {
  context.fillStyle = colour(ink);
  context.textAlign = align;
  context.fillText(text, x, y);
}

// `describe` gets a position in the canvas, and returns lines of text or nothing.
function addTip(canvas, describe) {
  const tip = byId("tip");
  canvas.addEventListener("pointerleave", () => (tip.hidden = true));
  canvas.addEventListener("pointermove", (event) => {
    const box = canvas.getBoundingClientRect();
    const lines = describe(event.clientX - box.left, event.clientY - box.top);
    tip.hidden = !lines;
    if (!lines) return;
    tip.textContent = lines.filter(Boolean).join("\n");
    tip.style.left = `${Math.max(0, Math.min(event.clientX + 14, innerWidth - tip.offsetWidth - 20))}px`;
    tip.style.top = `${Math.min(event.clientY + 14, innerHeight - tip.offsetHeight - 4)}px`;
  });
}

// How many rows of this height share a label: a power of two.
const labelStep = (size, room) => 2 ** Math.max(0, Math.ceil(Math.log2(room / size)));

// Ranks go down, and time goes across from `from` to `to`.
class RankChart {
  static LEFT = 76;
  static RIGHT = 28;
  static AXIS = 24;
  static TOP = 8;

  constructor(canvas, from, to) {
    Object.assign(this, { canvas, from, to });
    const even = 512 / profile.size;
    this.rowHeight = even < 1 ? even : Math.min(26, Math.floor(even));
    this.barHeight = this.rowHeight - Math.floor(this.rowHeight / 6);
    this.bottom = this.y(profile.size);
  }

  get width() {
    return Math.max(1, this.canvas.clientWidth - RankChart.LEFT - RankChart.RIGHT);
  }

  x(time) {
    return RankChart.LEFT + ((time - this.from) / (this.to - this.from)) * this.width;
  }

  y(rank) {
    return RankChart.TOP + rank * this.rowHeight;
  }

  timeAt(x) {
    return this.from + ((x - RankChart.LEFT) / this.width) * (this.to - this.from);
  }

  rankAt(y) {
    return rankByNumber.get(Math.floor((y - RankChart.TOP) / this.rowHeight));
  }

  clear() {
    const context = clearCanvas(this.canvas, this.bottom + RankChart.AXIS);
    this.drawRanks(context);
    this.drawTimes(context);
    return context;
  }

  // The rank that the others wait for always has a label.
  drawRanks(context) {
    const room = 15;
    const label = (rank, ink) =>
      drawText(context, `rank ${rank}`, RankChart.LEFT - 8, this.y(rank) + this.barHeight / 2, "right", ink);
    for (let rank = 0; rank < profile.size; rank += labelStep(this.rowHeight, profile.size > 32 ? 40 : room))
      if (profile.culprit < 0 || Math.abs(rank - profile.culprit) * this.rowHeight >= room) label(rank);
    if (profile.culprit < 0) return;
    context.save();
    context.font = `bold ${context.font}`;
    label(profile.culprit, "ink");
    context.restore();
  }

  drawTimes(context) {
    const least = ((this.to - this.from) * 110) / this.width;
    const power = 10 ** Math.floor(Math.log10(least));
    const step = power * [1, 2, 5, 10].find((factor) => power * factor >= least);
    const [unit, name] = [[1, "s"], [1e-3, "ms"], [0, "µs"]].find(([size]) => this.to >= size);
    const scale = unit || 1e-6;
    const digits = Math.max(0, Math.ceil(-Math.log10(step / scale) - 1e-9));
    for (let i = Math.ceil(this.from / step); i * step <= this.to; i++) {
      const x = Math.round(this.x(i * step));
      context.fillStyle = colour("faint");
      context.fillRect(x, this.bottom, 1, 4);
      drawText(context, `${((i * step) / scale).toFixed(digits)} ${name}`, x, this.bottom + 14, "center");
    }
  }
}
