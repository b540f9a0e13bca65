// Shows one query in all the tabs, and keeps them up to date while it runs.

import { post } from "./api.js";
import { drawChart } from "./chart.js";
import { byId, empty, html, quietButton } from "./dom.js";
import { appendStatement } from "./editor.js";
import { drawGrid } from "./grid.js";
import { refreshHistory } from "./history.js";
import { cancel, follow, outcome, rowsOf } from "./queries.js";
import { drawRejects } from "./rejects.js";
import { coloured } from "./sql.js";
import { drawStages } from "./stages.js";
import { showTab, stopWaiting, waitInStages } from "./tabs.js";

const WARNING = /^WARN\s*: /;
let current = null;

export function startViewer() {
  byId("cancel").addEventListener("click", cancelShown);
  byId("download").addEventListener("click", download);
  for (const name of ["result", "chart", "stages", "rejected-lines", "statement"]) {
    byId(name).replaceChildren(empty("Run a query, or choose one from the list."));
  }
}

export async function cancelShown() {
  if (current?.query.is_active) await cancel(current.query);
}

/** Gives the query once it has ended, or nothing if another has taken its place. */
export async function view(first) {
  const mine = (current = { query: first });
  if (first.is_active && !first.live) waitInStages();
  drawMessages(first);
  drawRejects(first);
  drawStatement(first);
  drawNoRows(first);
  refreshHistory(first.id);
  let drawn = 0;
  let redraw = null;
  for await (const query of follow(first)) {
    const edition = query.live ? query.live.edition : Number(query.has_rows);
    const rows = edition > drawn ? await rowsOf(query) : null;
    if (current !== mine) return null;
    const earlier = mine.query;
    mine.query = query;
    drawProgress(query);
    if (query.live && query.log.length > earlier.log.length) drawMessages(query);
    if (query.live && query.rejects.length > earlier.rejects.length) drawRejects(query);
    if (rows && redraw) redraw(rows);
    else if (rows) redraw = drawRows(rows);
    else if (!edition) drawNoRows(query);
    if ((rows && !drawn) || !query.is_active) stopWaiting();
    drawn = edition;
  }
  drawStatement(mine.query);
  drawMessages(mine.query);
  drawRejects(mine.query);
  refreshHistory();
  return mine.query;
}

function drawProgress(query) {
  byId("status").textContent = outcome(query);
  byId("cancel").textContent = query.live ? "Stop" : "Cancel";
  byId("cancel").hidden = !query.is_active;
  byId("download").hidden = query.is_active || !query.has_rows;
  drawStages(byId("stages"), query);
}

/** Gives a function that draws later rows of the query in their place. */
function drawRows(rows) {
  const redraws = [drawGrid(byId("result"), rows), drawChart(byId("chart"), rows)];
  return (later) => redraws.forEach((redraw) => redraw(later));
}

function drawNoRows({ is_active, has_rows, error, row_count }) {
  let text =
    row_count === null
      ? "Done. This statement gives no rows."
      : "The server has let these rows go. Run the query again.";
  if (is_active || has_rows) text = "Waiting for rows…";
  for (const name of ["result", "chart"]) byId(name).replaceChildren(empty(error ? "" : text));
}

function drawStatement({ text, is_text_whole, submitted, client, log }) {
  const origin = `Sent from ${client} on ${new Date(submitted * 1000).toLocaleString()}`;
  byId("statement").replaceChildren(
    html(
      "div",
      { class: "bar" },
      html("span", { class: "dim" }, origin, !is_text_whole && ". Not all of it was kept."),
      is_text_whole &&
        html("button", { class: "end", onclick: () => appendStatement(text) }, "Add to the editor"),
    ),
    html("pre", {}, coloured(text)),
    html("pre", { class: "dim" }, log.join("\n")),
  );
}

function drawMessages({ error, state, log, script }) {
  const warnings = log
    .filter((line) => WARNING.test(line))
    .map((line) =>
      html(
        "p",
        { class: "warning" },
        line.replace(WARNING, ""),
        " ",
        line.includes("SHOW REJECTS") && quietButton("See the rejects", () => showTab("rejects")),
      ),
    );
  const endings = [state === "failed" && failure(error), script && steps(script, state)];
  byId("messages").replaceChildren(...endings.filter(Boolean), ...warnings);
}

/** Which statements of a script that ended early are committed. */
function steps({ summary, total, steps }, state) {
  const items = steps.map(({ number, line, text, outcome }) =>
    html(
      "li",
      {},
      html("b", {}, `${number}. ${outcome === "stopped" ? state : outcome}`),
      ` at line ${line}: `,
      html("code", {}, text),
    ),
  );
  const next = (steps.at(-1)?.number ?? 0) + 1;
  const rest = next === total ? total : `${next} to ${total}`;
  if (next <= total) items.push(html("li", {}, html("b", {}, `${rest}. not run`)));
  return html("div", { class: "warning steps" }, html("p", {}, summary), html("ol", {}, items));
}

function failure({ kind, message, position }) {
  return html(
    "div",
    { class: "failure" },
    html(
      "p",
      {},
      html("b", {}, kind),
      position && ` at line ${position.line}, column ${position.column}`,
      `: ${message}`,
    ),
    position && html("pre", {}, position.excerpt),
  );
}

async function download() {
  const { url } = await post(`queries/${current.query.id}/ticket`);
  html("a", { href: url, download: "" }).click();
}
