// The time axis. Times are the clock readings of a result, counted as seconds in UTC. uPlot's own
// ticks would pass them through the browser's zone, and lose the hour that it skips in spring.

const [MINUTE, HOUR, DAY] = [60, 3600, 86400];
const MONTH = 30 * DAY;
const TIME =
  /^(\d{4})[-/](\d\d)(?:[-/](\d\d)(?:[ T](\d\d)(?::(\d\d)(?::(\d\d(?:\.\d+)?))?)?)?)?(?:$|[ Z+-])/;
const STEPS = [
  [0.001, [1, 5, 10, 50, 100, 500]],
  [1, [1, 2, 5, 10, 15, 30]],
  [MINUTE, [1, 2, 5, 10, 15, 30]],
  [HOUR, [1, 2, 3, 6, 12]],
  [DAY, [1, 2, 4, 7, 14]],
  [MONTH, [1, 2, 3, 6, 12, 24, 60, 120, 600, 1200, 12000, 60000]],
].flatMap(([unit, counts]) => counts.map((count) => count * unit));

/** NaN for text that is no time. */
export function secondsOf(text) {
  const [, year, month, day = 1, hour = 0, minute = 0, second = 0] = TIME.exec(text) ?? [];
  if (!(month >= 1 && month <= 12)) return NaN;
  return (
    new Date(0).setUTCFullYear(year, month - 1, day) / 1000 +
    hour * HOUR +
    minute * MINUTE +
    +second
  );
}

const dateOf = (seconds) => new Date(Math.round(seconds * 1000));

function ticks(from, to, step) {
  const multiples = (least, most, unit) =>
    Array.from(
      { length: Math.floor(most / unit) - Math.ceil(least / unit) + 1 },
      (_, at) => (Math.ceil(least / unit) + at) * unit,
    );
  if (step < MONTH) return multiples(from, to, step);
  const monthOf = (time) =>
    12 * (dateOf(time).getUTCFullYear() - 1970) + dateOf(time).getUTCMonth();
  return multiples(monthOf(from), monthOf(to), step / MONTH)
    .map((month) => Date.UTC(1970, month) / 1000)
    .filter((time) => time >= from);
}

/** A time of day has its date below it, at the first tick of each day. */
function texts(times, step) {
  const parts = times.map((time) => dateOf(time).toISOString().split("T"));
  return parts.map(([date, clock], at) => {
    if (step >= DAY) return step >= MONTH ? date.slice(0, -"-01".length) : date;
    const form = step >= MINUTE ? "00:00" : step >= 1 ? "00:00:00" : "00:00:00.000";
    return clock.slice(0, form.length) + (date === parts[at - 1]?.[0] ? "" : `\n${date}`);
  });
}

export const TIME_AXIS = {
  space: 90,
  incrs: STEPS,
  splits: (_, __, from, to, step) => ticks(from, to, step),
  values: (_, times, __, ___, step) => texts(times, step),
};
