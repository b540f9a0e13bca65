// Lines, points and bars on an axis of times or numbers, which uPlot draws.

import { byId } from "./dom.js";
import { short } from "./numbers.js";
import { TIME_AXIS } from "./times.js";

const FONT = "11px system-ui, sans-serif";
const CHARACTER_WIDTH = 7;
const LEAST_HEIGHT = 140;
const HOUR = 3600;

/** A canvas cannot resolve a colour's variable, so the page does. */
const themed = (colour) => () => {
  const panel = byId("chart");
  panel.style.caretColor = `var(${colour})`;
  return getComputedStyle(panel).caretColor;
};

const shapeOf = (kind, { axis, name, series }) =>
  JSON.stringify([kind, axis, name, series.map((each) => each.name)]);

/** Fills its parent, and keeps up with the parent's size and the page's colours. */
export class Plot {
  #chart;
  #shape;
  #plot;
  #sizes;
  #themes = new MutationObserver(() => this.#plot.redraw());
  #systemTheme = matchMedia("(prefers-color-scheme: dark)");

  constructor(parent, kind, chart) {
    this.#chart = chart;
    this.#shape = shapeOf(kind, chart);
    parent.replaceChildren();
    this.#plot = new uPlot(this.#options(kind), this.#data(), parent);
    this.#sizes = new ResizeObserver(() =>
      parent.isConnected ? this.#fit(parent) : this.remove(),
    );
    this.#sizes.observe(parent);
    this.#themes.observe(document.documentElement, { attributeFilter: ["data-theme"] });
    this.#systemTheme.onchange = () => this.#plot.redraw();
  }

  /** Draws other values in place, and says whether it could: the series must be the same. */
  update(kind, chart) {
    if (shapeOf(kind, chart) !== this.#shape) return false;
    const { min, max } = this.#plot.scales.x;
    const isZoomed = min > this.#chart.places[0] || max < this.#chart.places.at(-1);
    this.#chart = chart;
    this.#plot.setData(this.#data(), !isZoomed);
    if (isZoomed) this.#plot.redraw();
    return true;
  }

  remove() {
    this.#sizes.disconnect();
    this.#themes.disconnect();
    this.#systemTheme.onchange = null;
    this.#plot.destroy();
  }

  #data() {
    return [this.#chart.places, ...this.#chart.series.map(({ values }) => values)];
  }

  #fit({ clientWidth: width, clientHeight }) {
    const legend = this.#plot.root.querySelector(".u-legend").offsetHeight;
    if (width)
      this.#plot.setSize({ width, height: Math.max(LEAST_HEIGHT, clientHeight - legend - 4) });
  }

  #options(kind) {
    const { axis, name, series } = this.#chart;
    const rule = { stroke: themed("--line"), width: 1 };
    const look = { font: FONT, stroke: themed("--dim"), grid: rule, ticks: rule };
    const widest = (texts) =>
      CHARACTER_WIDTH * (texts ?? []).reduce((most, text) => Math.max(most, text.length), 0);
    const across = {
      time: TIME_AXIS,
      number: { values: (_, ticks) => ticks.map(String), space: 80 },
      label: {
        values: (_, ticks) => ticks.map((at) => this.#chart.labels[at] ?? ""),
        space: (_, __, ___, ____, width) => Math.min(width / 2, 16 + widest(this.#chart.labels)),
        incrs: [1, 10, 100, 1000, 10000].flatMap((unit) => [unit, 2 * unit, 5 * unit]),
      },
    }[axis];
    // Half a step is left at each end for a bar, and for a label.
    const margin = () => (kind === "Bars" || axis === "label" ? stepOf(this.#chart) / 2 : 0);
    const span = (_, min, max) => {
      const room = min === max ? (axis === "time" ? HOUR : 1) : margin();
      return [min - room, max + room];
    };
    const fromZero = (_, min, max) => uPlot.rangeNum(Math.min(0, min), Math.max(0, max), 0.1, true);
    return {
      width: 600,
      height: LEAST_HEIGHT,
      padding: [12, 44, 0, 0],
      cursor: { dataIdx: (_, __, nearest) => nearest }, // and never a value from another time
      scales: {
        x: { time: false, range: span },
        y: kind === "Bars" ? { range: fromZero } : {},
      },
      axes: [
        { ...look, ...across },
        { ...look, values: (_, ticks) => tickTexts(ticks), size: (_, texts) => 28 + widest(texts) },
      ],
      series: [
        { label: name, value: (_, __, ___, at) => this.#chart.labels[at] ?? "" },
        ...series.map((each, order) => this.#series(kind, each, order)),
      ],
    };
  }

  #series(kind, { name, colour, isDashed }, order) {
    const stroke = themed(colour);
    const latest = () => this.#chart.series[order];
    const marks = {
      Bars: {
        paths: barsBeside(order, this.#chart.series.length, () => stepOf(this.#chart)),
        fill: stroke,
        width: 0,
        points: { show: false },
      },
      Lines: {
        width: 2,
        dash: isDashed ? [6, 4] : [],
        gaps: (plot, _, __, ___, atNulls) => gapsOf(plot, this.#chart, latest(), atNulls),
        points: { show: true, fill: stroke, size: this.#chart.places.length > 200 ? 3 : 6 },
      },
      Points: { paths: () => null, points: { show: true, fill: stroke, size: 5 } },
    }[kind];
    const value = (_, __, ___, at) =>
      latest().texts[at] === null ? "NULL" : (latest().texts[at] ?? "");
    return { label: name, stroke, value, ...marks };
  }
}

/** 12K for 12000, unless two ticks would then look the same. */
function tickTexts(ticks) {
  const texts = ticks.map((tick) => (Math.abs(tick) >= 1e4 ? short(tick) : String(tick)));
  return new Set(texts).size === ticks.length ? texts : ticks.map(String);
}

const stepsOf = (places) =>
  places
    .slice(1)
    .map((place, at) => place - places[at])
    .filter(Boolean)
    .sort((a, b) => a - b);

const stepOf = ({ places, axis }) => stepsOf(places)[0] ?? (axis === "time" ? HOUR : 1);

/** Where times come at a regular step, a line breaks at each one that has no row. */
function gapsOf(plot, { axis, places }, { values }, atNulls) {
  const steps = stepsOf(places);
  const longest = 1.5 * steps[0]; // months differ in length
  const isRegular = steps[Math.floor((steps.length - 1) / 2)] <= longest;
  if (axis !== "time" || !isRegular) return atNulls;
  const present = places.filter((_, at) => values[at] !== undefined && values[at] !== null);
  const pixel = (place) => Math.round(plot.valToPos(place, "x", true));
  return present
    .slice(1)
    .map((place, at) => [present[at], place])
    .filter(([from, to]) => to - from > longest)
    .map((gap) => gap.map(pixel));
}

/** The bars of one of `count` series, which stand side by side within a step. */
function barsBeside(order, count, step) {
  const width = () => (0.8 * step()) / count;
  const starts = (plot) => {
    const shift = (order - count / 2) * width();
    return plot.data[0].map((place) => place + shift);
  };
  return uPlot.paths.bars({
    disp: { x0: { unit: 1, values: starts }, size: { unit: 1, values: () => [width()] } },
  });
}
