// Draws the charts that server/web/chart.h describes, as SVG. Their colours are in style.css, so a
// change of theme needs no new drawing.
"use strict";

// A marker is the outline of a shape of radius r, relative to its centre.
const MARKERS = [
  (r) => `m${-r} 0a${r} ${r} 0 0 0 ${2 * r} 0a${r} ${r} 0 0 0 ${-2 * r} 0`,
  (r) => `m${-0.8 * r} ${-0.8 * r}h${1.6 * r}v${1.6 * r}h${-1.6 * r}z`,
  (r) => `m0 ${-r}l${r} ${1.7 * r}h${-2 * r}z`,
  (r) => `m0 ${-r}l${r} ${r} ${-r} ${r} ${-r} ${-r}z`,
  (r) => `m${-r} ${-r}l${2 * r} ${2 * r}m0 ${-2 * r}l${-2 * r} ${2 * r}`,
  (r) => `m0 ${r}l${r} ${-1.7 * r}h${-2 * r}z`,
  (r) => `m${-1.25 * r} 0h${2.5 * r}m${-1.25 * r} ${-1.25 * r}v${2.5 * r}`,
];
const DASHES = ["none", "7 4", "2 3", "10 3 2 3", "4 4"];
const COLOURS = 8;  // As many as style.css has.
const PREFIXES = {
  s: [1e-9, 1000, ["ns", "µs", "ms", "s"]],
  B: [1, 1024, ["B", "KiB", "MiB", "GiB", "TiB"]],
  "B/s": [1, 1000, ["B/s", "kB/s", "MB/s", "GB/s", "TB/s"]],
  "FLOP/s": [1, 1000, ["FLOP/s", "kFLOP/s", "MFLOP/s", "GFLOP/s", "TFLOP/s", "PFLOP/s"]],
};
// These are in pixels: a line of text, how near the pointer must come to a point, and a sheet of paper.
const ROW = 15;
const REACH = 14;
const PAPER_WIDTH = 640;

const clamp = (value, least, most) => Math.min(Math.max(value, least), most);
const greatest = (values, start = -Infinity) => values.reduce((a, b) => Math.max(a, b), start);
const extent = (values) => [-greatest(values.map((value) => -value)), greatest(values)];
const range = (first, last) => Array.from({ length: last - first + 1 }, (_, index) => first + index);

// Elements and text

// Children that are strings become text, never markup.
function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}
const html = (tag, attributes, ...children) => filled(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

// Text is measured on a canvas, because measuring an element would lay out the whole page.
const ruler = document.createElement("canvas").getContext("2d");
const FONT = `12px ${getComputedStyle(document.body).fontFamily}`;

function widthOf(text, weight = 400) {
  ruler.font = `${weight} ${FONT}`;
  return ruler.measureText(text).width;
}

// A text that is too wide loses its middle, because names tend to differ at one of their ends.
function shortened(text, room, weight = 400) {
  const letters = [...text];
  let kept = Math.min(letters.length, Math.ceil(room / 3));
  while (kept > 0 && widthOf(text, weight) > room) {
    kept--;
    text = [...letters.slice(0, Math.ceil(kept / 2)), "…", ...letters.slice(letters.length - (kept >> 1))].join("");
  }
  return text;
}

// Axes

// The size and the name of the multiple of `unit` in which `value` reads best.
function prefixOf(value, unit) {
  if (unit === "fraction") return [0.01, "%"];
  if (!Object.hasOwn(PREFIXES, unit)) return [1, unit && ` ${unit}`];
  const [first, step, names] = PREFIXES[unit];
  const index = clamp(Math.floor(Math.log(Math.abs(value) / first) / Math.log(step) + 1e-9), 0, names.length - 1);
  return [first * step ** index, ` ${names[index]}`];
}

function tickOf(value, [size, name]) {
  const number = Number((value / size).toPrecision(13));
  const digits = Math.abs(number) >= 1e10 && number % 1e6 === 0 ? number.toExponential() : number;
  return { value, text: value === 0 ? "0" : `${digits}${name}` };
}

// At most about `count` steps of 1, 2 or 5 times a power of ten, whose ticks enclose the range.
function evenTicks(least, most, unit, count) {
  const prefix = prefixOf(Math.max(-least, most), unit);
  const rough = (most - least) / count;
  const power = prefix[0] * 10 ** Math.floor(Math.log10(rough / prefix[0]));
  const step = power * [1, 2, 5, 10].find((lead) => lead * power >= rough * (1 - 1e-9));
  return range(Math.floor(least / step + 1e-9), Math.ceil(most / step - 1e-9))
    .map((index) => tickOf(index * step, prefix));
}

// Ticks at powers of ten, or of two for bytes, with 2 and 5 between them if there is room.
function logarithmicTicks(least, most, unit, count) {
  const base = unit === "B" ? 2 : 10;
  const [first, last] = [least, most].map((value) => Math.log(value) / Math.log(base));
  const leads = base === 10 && 3 * (last - first) <= count + 1 ? [1, 2, 5] : [1];
  const stride = Math.ceil((last - first) / (count + 1));
  const isWithin = ({ value }) => value >= least && value <= most;
  const ticks = range(Math.floor(first), Math.ceil(last)).filter((power) => power % stride === 0)
    .flatMap((power) => leads.map((lead) => lead * base ** power))
    .map((value) => tickOf(value, prefixOf(value, unit))).filter(isWithin);
  return ticks.length > 1 ? ticks : evenTicks(least, most, unit, count + 1).filter(isWithin);
}

// A scale has `ticks`, and `share` says how far along the axis a value lies, from 0 to 1. `margin` is
// the share of the values' range that stays free at each end. Without `given` ticks, it chooses some.
function scaleOf(axis, values, count, margin, given) {
  // An axis with a value of zero or less is linear, because a logarithmic one has no place for it.
  const isLogarithmic = axis.logarithmic && values.length > 0 && values.every((value) => value > 0);
  const [forth, back] = isLogarithmic
    ? [(value) => Math.log10(Math.max(value, 0)), (power) => 10 ** power] : [Number, Number];
  const hasZero = axis.fromZero && !isLogarithmic;
  // The limit keeps the arithmetic from overflowing.
  const limit = isLogarithmic ? 300 : 1e300;
  let [least, most] = extent(values.map((value) => clamp(forth(value), -limit, limit)).concat(hasZero ? [0] : []));
  if (!(Math.max(-least, most) > 1e-300) && !isLogarithmic) [least, most] = [0, 1];
  const size = isLogarithmic ? 1 : Math.max(-least, most);
  const free = most - least > 1e-9 * size ? margin * (most - least) : 0.1 * size;
  // A margin does not cross zero, since most quantities cannot.
  least = isLogarithmic || least < 0 ? least - free : Math.max(least - free, 0);
  most = isLogarithmic || most !== 0 ? most + free : 0;
  const ticks = given ?? (isLogarithmic ? logarithmicTicks : evenTicks)(back(least), back(most), axis.unit, count);
  if (!given && !isLogarithmic) [least, most] = [ticks[0].value, ticks.at(-1).value];
  return { ticks, share: (value) => clamp((forth(value) - least) / (most - least), 0, 1) };
}

// An axis has a tick for each name, or for each measured value if those are few.
function xScaleOf({ x: axis, series }, width) {
  if (axis.labels.length > 0) {
    return { ticks: axis.labels.map((text, value) => ({ value, text })), share: (x) => (x + 0.5) / axis.labels.length };
  }
  const values = [...new Set(series.flatMap((one) => one.points.map((point) => point.x)))].sort((a, b) => a - b);
  const hasFew = series.some((one) => one.kind === "line") && values.length <= 16;
  const ticks = hasFew ? values.map((value) => tickOf(value, prefixOf(value, axis.unit))) : null;
  return scaleOf(axis, values, clamp(width / 60, 3, 10), hasFew ? 0.03 : 0, ticks);
}

function yScaleOf(axis, series, height) {
  // An interval that reaches below zero is cut off, so that it does not change the kind of the axis.
  const fits = (bound) => Number.isFinite(bound) && (bound > 0 || !(axis.logarithmic || axis.fromZero));
  const values = series.flatMap((one) => one.points).flatMap(({ y, low, high }) => [y, ...[low, high].filter(fits)]);
  return scaleOf(axis, values, clamp(height / 40, 3, 7), axis.fromZero ? 0.02 : axis.logarithmic ? 0.06 : 0.15);
}

// A name takes a row for each of its parts, up to four.
function rowsOf(text, room) {
  const parts = text.split(", ");
  return [...parts.slice(0, 3), parts.slice(3).join(", ")].filter(Boolean).map((part) => shortened(part, room));
}

// Decides where everything goes. `x` and `y` give the pixel of a value.
function frameOf(spec, shown, width, height) {
  const yScale = yScaleOf(spec.y, shown.length > 0 ? shown : spec.series, height);
  const yTicks = yScale.ticks.map((tick) => ({ ...tick, rows: [shortened(tick.text, width / 3)] }));
  const widest = (ticks) => greatest(ticks.flatMap((tick) => tick.rows).map((row) => widthOf(row)), 0);
  const left = Math.ceil(widest(yTicks)) + ROW + 12;
  const xScale = xScaleOf(spec, width - left);
  const room = Math.max((width - left - 8) / xScale.ticks.length - 12, 100);
  const all = xScale.ticks.map((tick) => ({ ...tick, rows: rowsOf(tick.text, room) }));
  const right = width - Math.max(8, spec.x.labels.length > 0 ? 0 : Math.ceil(widest(all.slice(-1)) / 2) + 1);
  const x = (value) => Math.round(100 * (left + xScale.share(value) * (right - left))) / 100;
  // Every label claims the width of the widest, so that those that remain are evenly spaced.
  const pitch = widest(all) + 8;
  const xTicks = [];
  for (const tick of all) {
    const [at, half] = [x(tick.value), widest([tick]) / 2];
    const isClear = xTicks.length === 0 || at - x(xTicks.at(-1).value) >= pitch;
    if (isClear && at >= half && at + half <= width) xTicks.push(tick);
  }
  const top = 8;
  const bottom = height - 8 - ROW * greatest(xTicks.map((tick) => tick.rows.length), 1) - (spec.x.title ? ROW + 3 : 0);
  const y = (value) => Math.round(100 * (bottom - yScale.share(value) * (bottom - top))) / 100;
  return { width, height, left, right, top, bottom, x, y, xTicks, yTicks };
}

function drawAxes(spec, { width, height, left, right, top, bottom, x, y, xTicks, yTicks }) {
  // A label that was shortened shows its whole text when it is pointed at.
  const tick = ({ text, rows }, line, place) => svg("g", { class: "tick" }, svg("line", line),
    ...rows.map((row, index) => svg("text", { x: place.x, y: place.y + ROW * index }, row)),
    rows.join(", ") === text ? "" : svg("title", {}, text));
  const title = (text, room, transform) => svg("text", { class: "title", transform }, shortened(text, room));
  return [
    svg("path", { class: "frame", d: `M${left} ${top}V${bottom}H${right}` }),
    svg("g", { class: "x" },
      ...xTicks.map((one) => tick(one, { x1: x(one.value), x2: x(one.value), y1: top, y2: bottom + 4 },
        { x: x(one.value), y: bottom + 14 })),
      title(spec.x.title, right - left, `translate(${(left + right) / 2} ${height - 8})`)),
    svg("g", { class: "y" },
      ...yTicks.map((one) => tick(one, { x1: left - 4, x2: right, y1: y(one.value), y2: y(one.value) },
        { x: left - 7, y: y(one.value) })),
      title(spec.y.title, bottom - top, `translate(8 ${(top + bottom) / 2}) rotate(-90)`)),
  ];
}

// Series and marks

// How a series looks, both in the plot and in the legend.
function penOf({ kind, look, points }, spec) {
  if (kind === "guide") return { classes: "guide", width: 1.5, dash: "none" };
  const classes = `colour${look % COLOURS}`;
  if (kind === "steps") return { classes, width: 2, dash: look === 0 ? "4 3" : "none", isFilled: look !== 0 };
  const isCrowded = points.length > 60;
  // Points along an axis without a title are not joined: a line between unrelated shapes would suggest a trend.
  const isJoined = spec.x.title !== "";
  return { classes, width: !isJoined ? 0 : isCrowded ? 1 : 2, dash: DASHES[look % DASHES.length],
    marker: MARKERS[look % MARKERS.length], radius: points.length > 400 ? 1 : isCrowded ? 2 : isJoined ? 3.5 : 5 };
}

// Each part is one path, so that thousands of points are still only a few elements.
function drawWith(pen, { line, floor, places, intervals = [] }) {
  const part = (name, d, more) => (d ? svg("path", { class: name, d, ...more }) : "");
  return svg("g", { class: `series ${pen.classes}` },
    part("area", pen.isFilled && line.length > 0 && `M${line[0][0]},${floor}L${line.join("L")}V${floor}z`),
    part("intervals", intervals.map(([x, low, high]) => `M${x},${low}V${high}`).join("")),
    part("line", pen.width > 0 && line.length > 1 && `M${line.join("L")}`,
      { "stroke-width": pen.width, "stroke-dasharray": pen.dash }),
    part("markers", pen.marker && places.map((place) => `M${place}${pen.marker(pen.radius)}`).join("")));
}

function drawSeries(series, spec, { x, y, left, right }) {
  const places = series.points.map((point) => [x(point.x), y(point.y)]);
  let line = places;
  if (series.kind === "steps") {
    const edge = (index, neighbour) => (places[index][0] + (places[neighbour] ?? places[index])[0]) / 2;
    line = places.flatMap(([, level], index) => [[edge(index, index - 1), level], [edge(index, index + 1), level]]);
  } else if (series.kind === "guide" && places.length === 1) {
    line = [-40, 40].map((offset) => [clamp(places[0][0] + offset, left, right), places[0][1]]);
  }
  const intervals = series.points.filter(({ low, high }) => low < high)
    .map((point) => [x(point.x), y(point.low), y(point.high)]);
  const group = drawWith(penOf(series, spec), { line, floor: y(0), places, intervals });
  group.dataset.label = series.label;
  return group;
}

// A label takes the first of four rows in which it covers no other. If there is none, pointing at the
// mark shows the label.
function drawMarks(marks, { x, left, right, top, bottom }) {
  const ends = Array(4).fill(-Infinity);
  return marks.map((mark) => {
    const [at, text] = [x(mark.x), shortened(mark.tip ?? "", right - left - 10, 600)];
    const width = widthOf(text, 600);
    const start = at + 5 + width <= right ? at + 5 : Math.max(at - 5 - width, left + 5);
    const row = ends.findIndex((end) => end < start);
    if (row >= 0) ends[row] = start + width + 6;
    return svg("g", { class: "mark" }, svg("title", {}, mark.tip ?? ""),
      svg("line", { x1: at, x2: at, y1: top, y2: bottom }),
      row >= 0 ? svg("text", { x: start, y: top + 9 + ROW * row }, text) : "");
  });
}

// A chart on the page

class Plot {
  #hidden = new Set();
  #targets = [];
  #tip = html("div", { class: "tip", role: "tooltip", hidden: "" });
  #ring = svg("circle", { class: "ring" });

  // The legend is made at once, so that the page does not shift when the plot is drawn.
  constructor(element) {
    this.element = element;
    this.spec = JSON.parse(element.dataset.chart);
    this.picture = element.querySelector("svg");
    element.append(this.#tip);
    element.after(html("div", { class: "legend" }, ...this.spec.series.map((series) => this.#keyOf(series))));
    this.picture.addEventListener("mousemove", (event) => this.#show(this.#nearest(event)));
    this.picture.addEventListener("mouseleave", () => this.#show([]));
    this.picture.addEventListener("click", (event) => {
      const link = this.#nearest(event)[0]?.link;
      if (link) location.assign(link);
    });
  }

  draw(width = this.element.clientWidth) {
    if (width === 0) return;
    const { spec, element: { clientHeight: height } } = this;
    const shown = spec.series.filter((series) => !this.#hidden.has(series) && series.points.length > 0);
    const frame = frameOf(spec, shown, width, height);
    // Guides come first, so that they lie below the measurements.
    shown.sort((a, b) => (b.kind === "guide") - (a.kind === "guide"));
    const isEmpty = spec.series.every((series) => series.points.length === 0);
    this.picture.setAttribute("viewBox", `0 0 ${width} ${height}`);
    this.picture.replaceChildren(...isEmpty
      ? [svg("text", { x: width / 2, y: height / 2 }, "There is nothing to draw.")]
      : [...drawAxes(spec, frame), ...shown.map((series) => drawSeries(series, spec, frame)),
        ...drawMarks(spec.marks, frame), this.#ring]);
    this.#targets = shown.toReversed().flatMap((series) => series.points.filter((point) => point.tip || point.link)
      .map((point) => ({ ...point, x: frame.x(point.x), y: frame.y(point.y), series })));
    this.#show([]);
  }

  #keyOf(series) {
    const sample = drawWith({ ...penOf(series, this.spec), radius: 3.5 },
      { line: [[0, 6], [30, 6]], floor: 12, places: [[15, 6]] });
    const key = html("button", { type: "button", "aria-pressed": true, title: series.label },
      svg("svg", { width: 30, height: 12, "aria-hidden": true }, sample), html("span", {}, series.label));
    key.addEventListener("click", () => {
      const isShown = this.#hidden.delete(series);
      if (!isShown) this.#hidden.add(series);
      key.setAttribute("aria-pressed", isShown);
      this.draw();
    });
    return key;
  }

  // The point nearest to the pointer, and any that lie beneath it. Empty if none is within reach.
  #nearest({ clientX, clientY }) {
    const box = this.picture.getBoundingClientRect();
    const distance = ({ x, y }) => Math.hypot(box.x + x - clientX, box.y + y - clientY);
    const near = this.#targets.filter((target) => distance(target) <= REACH).sort((a, b) => distance(a) - distance(b));
    return near.filter(({ x, y }) => x === near[0].x && Math.abs(y - near[0].y) < 1);
  }

  #show(targets) {
    const [first] = targets;
    this.picture.classList.toggle("leads", Boolean(first?.link));
    this.#ring.setAttribute("r", first ? 8 : 0);
    this.#tip.hidden = !first?.tip;
    if (!first) return;
    filled(this.#ring, { cx: first.x, cy: first.y, class: `ring ${penOf(first.series, this.spec).classes}` }, []);
    this.#tip.textContent = targets.map((target) => target.tip).join("\n");
    const { offsetWidth: width, offsetHeight: height } = this.#tip;
    // The security policy forbids a style attribute, but lets a script set single properties.
    this.#tip.style.left = `${clamp(first.x - width / 2, 0, this.element.clientWidth - width)}px`;
    this.#tip.style.top = `${first.y >= height + 12 ? first.y - height - 12 : first.y + 12}px`;
  }
}

const plots = new Map();
// A plot is drawn when it comes near the window, and again whenever its size changes there. Observing
// a size reports it once, which makes the first drawing.
const sizes = new ResizeObserver((entries) => entries.forEach(({ target }) => plots.get(target).draw()));
const nearView = new IntersectionObserver((entries) => {
  for (const { target, isIntersecting } of entries) sizes[isIntersecting ? "observe" : "unobserve"](target);
}, { rootMargin: "200px" });
for (const element of document.querySelectorAll("[data-chart]")) {
  // A chart that cannot be read is only reported, so that the rest of the page still works.
  try {
    plots.set(element, new Plot(element));
    nearView.observe(element);
  } catch (error) {
    reportError(error);
  }
}
// The width of the paper is not known before printing. The drawing is scaled to the real one.
addEventListener("beforeprint", () => plots.forEach((plot) => plot.draw(PAPER_WIDTH)));
addEventListener("afterprint", () => plots.forEach((plot) => plot.draw()));
