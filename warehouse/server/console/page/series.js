// A result's rows as the series of a chart. Places are approximate, and texts are exact.

import { secondsOf } from "./times.js";

const COLOURS = ["honey", "blue", "green", "violet", "red", "teal"];
const MOST_SERIES = 12;

const numberOf = (text) => (text !== null && Number.isFinite(Number(text)) ? Number(text) : null);

/** "time", "number" or "label". Text such as a partition's 2024-03-01 is a time too. */
export function axisKind({ columns, rows }, at) {
  if (columns[at].is_numeric) return "number";
  const texts = rows.map((row) => row[at]).filter((text) => text !== null);
  return texts.length && texts.every((text) => !isNaN(secondsOf(text))) ? "time" : "label";
}

export function hasRepeats(rows, places) {
  return new Set(rows.map((row) => JSON.stringify(places.map((at) => row[at])))).size < rows.length;
}

/** Each series has a value and a text for each of `places`, which ascend. */
export function seriesOf({ columns, rows }, { across, axis, split, measures }) {
  const placeOf = { time: secondsOf, number: (text) => numberOf(text) ?? NaN }[axis];
  const groupOf = (row) => (split === null ? null : (row[split] ?? "NULL"));
  const slots = [];
  const slotsByLabel = new Map();
  const groups = new Map();
  for (const row of rows) {
    const [label, group] = [row[across] ?? "NULL", groupOf(row)];
    const place = placeOf ? placeOf(row[across]) : slots.length;
    if (isNaN(place)) continue;
    // Groups share a slot, and rows of one group never do, so that none hides another.
    if (!groups.has(group)) groups.set(group, new Map());
    const taken = groups.get(group).get(label) ?? 0;
    groups.get(group).set(label, taken + 1);
    if (!slotsByLabel.has(label)) slotsByLabel.set(label, []);
    const shared = slotsByLabel.get(label);
    if (taken === shared.length) slots.push((shared[taken] = { place, label, rows: new Map() }));
    shared[taken].rows.set(group, row);
  }
  slots.sort((a, b) => a.place - b.place);

  const wanted = [...groups.keys()].flatMap((group) => measures.map((at) => ({ group, at })));
  const series = wanted.slice(0, MOST_SERIES).map(({ group, at }, order) => {
    const texts = slots.map((slot) => slot.rows.get(group)?.[at]);
    return {
      name: group === null ? columns[at].name : `${columns[at].name} (${group})`,
      colour: `--${COLOURS[order % COLOURS.length]}`,
      isDashed: order >= COLOURS.length,
      texts,
      values: texts.map((text) => (text === undefined ? undefined : numberOf(text))),
    };
  });
  return {
    axis,
    name: columns[across].name,
    places: slots.map(({ place }) => place),
    labels: slots.map(({ label }) => label),
    series,
    hasMoreSeries: wanted.length > series.length,
  };
}
