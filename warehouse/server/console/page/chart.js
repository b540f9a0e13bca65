// The chart of a result, and the controls that choose what it draws.

import { drawBars } from "./bars.js";
import { empty, html } from "./dom.js";
import { counted } from "./numbers.js";
import { Plot } from "./plot.js";
import { axisKind, hasRepeats, seriesOf } from "./series.js";

const KINDS = ["Bars", "Lines", "Points"];
const MOST_LABELLED_BARS = 100;

/** Gives a function that draws later rows of the same query, and keeps the user's choices. */
export function drawChart(parent, result) {
  const { columns, rows } = result;
  const places = [...columns.keys()];
  const numeric = places.filter((at) => columns[at].is_numeric);
  if (!numeric.length || !rows.length) {
    parent.replaceChildren(empty("A chart needs rows, with a column of numbers."));
    let drawLater = null;
    return (later) => {
      if (drawLater) drawLater(later);
      else if (later.rows.length) drawLater = drawChart(parent, later);
    };
  }
  const names = columns.map(({ name }) => name);
  const time = places.find((at) => axisKind(result, at) === "time");
  const label = time ?? places.find((at) => !columns[at].is_numeric) ?? 0;
  const measures = numeric.filter((at) => at !== label);
  // Rows such as (hour, status, hits) make a line for each status, and not one that zigzags.
  const isLong = time !== undefined && places.length > 2 && hasRepeats(rows, [time]);
  const splitter = places.find((at) => isLong && at !== time && !hasRepeats(rows, [time, at]));
  const firstMeasure = measures.find((at) => at !== splitter) ?? numeric[0];
  const isLine =
    time !== undefined || (columns[label].is_numeric && rows.length > MOST_LABELLED_BARS);

  const kind = select("Kind of chart", KINDS, Number(isLine));
  const across = select("Across", names, label);
  const split = select(
    "Split",
    ["not split", ...names.map((name) => `split by ${name}`)],
    splitter === undefined || splitter === firstMeasure ? 0 : splitter + 1,
  );
  const choices = numeric.map((at) => ({
    at,
    box: html("input", { type: "checkbox", checked: at === firstMeasure }),
  }));
  const note = html("span", { class: "dim end" });
  const figure = html("figure", { "aria-label": "Chart of the result" });
  let plot = null;

  function draw() {
    const axis = axisKind(result, across.selectedIndex);
    const isLabelled = kind.value === "Bars" && axis !== "time";
    const chart = seriesOf(result, {
      across: across.selectedIndex,
      axis: isLabelled ? "label" : axis,
      split: split.selectedIndex ? split.selectedIndex - 1 : null,
      measures: choices.filter(({ box }) => box.checked).map(({ at }) => at),
    });
    const notes = [
      !result.is_whole && counted(result.rows.length, "row"),
      isLabelled && chart.labels.length > MOST_LABELLED_BARS && counted(MOST_LABELLED_BARS, "bar"),
      chart.hasMoreSeries && `${chart.series.length} series`,
    ].filter(Boolean);
    note.textContent = notes.length ? `The first ${notes.join(", and the first ")}` : "";
    if (!isLabelled && plot?.update(kind.value, chart)) return;
    plot?.remove();
    plot = isLabelled ? null : new Plot(figure, kind.value, chart);
    if (isLabelled) drawBars(figure, chart, MOST_LABELLED_BARS);
  }

  const boxes = choices.map(({ at, box }) => html("label", {}, box, html("span", {}, names[at])));
  parent.replaceChildren(
    html("div", { class: "bar", onchange: draw }, kind, boxes, "by", across, split, note),
    figure,
  );
  draw();
  return (later) => {
    result = later;
    draw();
  };
}

function select(label, options, chosen) {
  return html(
    "select",
    { "aria-label": label },
    options.map((text, at) => html("option", { selected: at === chosen }, text)),
  );
}
