// The user's scheduled queries: when each is due, and how its last run went.

import { get } from "./api.js";
import { byId, html, quietButton, redraw } from "./dom.js";
import { backticked } from "./sql.js";

const STATES = { EXECUTING: "running", FINISHED: "finished", FAILED: "failed" };
const RUNS = `SELECT scheduled_time, state, elapsed, cause, error_message, warnings
FROM information_schema.scheduled_executions`;
let drawn = null;
let run;

export function startSchedules(runForRows) {
  run = runForRows;
}

export async function refreshSchedules() {
  const { schedules } = await get("schedules");
  // Buttons that stay cannot be replaced between a press and a release.
  if (drawn !== (drawn = JSON.stringify(schedules))) redraw(byId("schedules"), schedules.map(item));
}

const when = (seconds) => new Date(seconds * 1000).toLocaleString();

function item(schedule) {
  const { scheduled_query_id: id, schedule_name: name, enabled, next_execution } = schedule;
  const state = STATES[schedule.last_state];
  const alter = (action) => () => run(`ALTER SCHEDULED QUERY ${backticked(name)} ${action}`);
  const showRuns = () =>
    run(`${RUNS}\nWHERE scheduled_query_id = '${id}' ORDER BY scheduled_time DESC`);
  const next = next_execution ? `Next: ${when(next_execution)}` : "No run is due";
  return html(
    "li",
    { "data-state": state },
    html("button", { class: "name", title: schedule.query, onclick: showRuns, "data-key": id }, name),
    html("small", {}, `${schedule.schedule} · ${schedule.time_zone}`),
    html("small", {}, enabled ? next : "Disabled"),
    state && html("small", { class: "last" }, `Last: ${state}, ${when(schedule.last_start_time)}`),
    state === "failed" && html("small", { class: "last" }, schedule.last_error_message),
    quietButton("Run now", alter("EXECUTE")),
    enabled ? quietButton("Disable", alter("DISABLE")) : quietButton("Enable", alter("ENABLE")),
  );
}
