// Lines that could not be read: the first that a query met, or all, by SHOW REJECTS.

import { allTables } from "./catalog.js";
import { byId, empty, html } from "./dom.js";
import { drawGrid } from "./grid.js";
import { endOf, rowsOf, submit, submitToListRejects } from "./queries.js";
import { fullName } from "./sql.js";

const COLUMNS = [
  { name: "table", type: "" },
  { name: "count", type: "", is_numeric: true },
  { name: "first at line", type: "", is_numeric: true },
  { name: "reason", type: "" },
  { name: "file", type: "" },
];
const NONE_MET = "This query has met none.";
const ADVICE = "Choose the table to list its lines, or run the query again.";
const panel = byId("rejected-lines");
const source = byId("rejects-source");
let shown = null;

export function startRejects() {
  byId("list-rejects").addEventListener("click", list);
}

export function offerTables() {
  const tables = allTables().filter(({ noun }) => noun !== "view");
  source.replaceChildren(
    html("option", { value: "" }, "this query"),
    ...tables.map((table) =>
      html("option", { value: ` FROM ${fullName(table)}` }, `${table.database}.${table.name}`),
    ),
  );
}

export function drawRejects(query) {
  shown = query;
  const rows = query.rejects.map(({ table, count, line, reason, path }) =>
    [table, count, line, reason, path].map(String),
  );
  if (rows.length) drawGrid(panel, { columns: COLUMNS, rows, is_whole: true });
  else panel.replaceChildren(empty(query.is_active ? "Waiting for its end…" : NONE_MET));
}

async function list() {
  const table = source.value;
  if (!table && !shown?.rejects.length)
    return shown ? drawRejects(shown) : panel.replaceChildren(empty("Choose a table."));
  if (!table && !shown.can_list_rejects) {
    drawRejects(shown);
    return panel.prepend(html("p", { class: "warning" }, `Only the counts were kept. ${ADVICE}`));
  }
  const waiting = empty("Reading…");
  panel.replaceChildren(waiting);
  const listing = table ? submit(`SHOW REJECTS${table}`) : submitToListRejects(shown);
  const query = await endOf(await listing);
  const rows = query.has_rows && query.row_count && (await rowsOf(query));
  const none = table ? "Every line could be read." : `Its files have changed since. ${ADVICE}`;
  if (rows && waiting.isConnected) drawGrid(panel, rows);
  else waiting.textContent = query.error?.message ?? none;
}
