// The tree of databases, tables and columns. Columns and attached catalogs load when first wanted.

import { get } from "./api.js";
import { byId, empty, html, quietButton, redraw } from "./dom.js";
import { insert } from "./editor.js";
import { fullName, quoted } from "./sql.js";

const opened = new Set();
const columns = new Map();
let shownColumns = new Map();
let databases = [];
let attached = [];
const attachedParts = new Map();
let current = null;
let actions;

export const allTables = () =>
  [...databases, ...attachedParts.values()].flatMap((database) => database.tables ?? []);

export function startCatalog(tableActions) {
  actions = tableActions;
  byId("catalog-filter").addEventListener("input", draw);
}

export async function refreshCatalog() {
  const catalog = await get("catalog");
  if (current !== catalog.current) opened.add(catalog.current);
  ({ databases, attached, current } = catalog);
  // While an attached catalog is the current one, a local table's name needs its own catalog.
  if (current.includes("."))
    for (const table of databases.flatMap(({ tables }) => tables)) table.catalog = "warre";
  for (const name of attachedParts.keys()) {
    if (opened.has(name)) loadAttached(name).then(draw);
    else attachedParts.delete(name);
  }
  byId("database").textContent = current;
  byId("user").textContent = catalog.user;
  columns.clear();
  // The tree is drawn whole in one step, or it would shrink for a moment and lose its place.
  const local = databases.flatMap(({ tables }) => tables);
  const open = local.filter((table) => opened.has(fullName(table)));
  const entry = async (table) => [fullName(table), await columnsOf(table)];
  shownColumns = new Map(await Promise.all(open.map(entry)));
  draw();
}

export function columnsOf(table) {
  const path = `columns?${new URLSearchParams({ database: table.database, table: table.name })}`;
  if (!columns.has(path))
    columns.set(
      path,
      get(path).then((answer) => answer.columns),
    );
  return columns.get(path);
}

function draw() {
  const wanted = byId("catalog-filter").value.trim().toLowerCase();
  const branches = databases.flatMap(({ name, tables }) => {
    const found = tables.filter((table) => `${name}.${table.name}`.includes(wanted));
    if (wanted && !found.length) return [];
    const fill = () => (found.length ? found.map(tableBranch) : [empty("No tables yet")]);
    return branch(name, name, found.length, fill, Boolean(wanted));
  });
  branches.push(...attached.map((name) => attachedBranch(name, "attached", wanted)));
  const tree = byId("catalog");
  const { scrollTop } = tree;
  redraw(tree, branches.length ? branches : [empty("No table has that name")]);
  tree.scrollTop = scrollTop;
}

async function loadAttached(name) {
  const parts = await get(`attached?${new URLSearchParams({ name })}`);
  attachedParts.set(name, parts);
  return parts;
}

/** An attached catalog, or one of its databases. */
function attachedBranch(name, note, wanted) {
  const children = ({ problem, databases: names = [], tables = [] }) => {
    const found = [
      ...names.map((database) => attachedBranch(database, "", wanted)),
      ...tables.filter((table) => `${name}.${table.name}`.includes(wanted)).map(tableBranch),
    ];
    return found.length ? found : [empty(problem ?? "Nothing here")];
  };
  const fill = () =>
    attachedParts.has(name) ? children(attachedParts.get(name)) : loadAttached(name).then(children);
  return branch(name, name.slice(name.indexOf(".") + 1), note, fill);
}

function tableBranch(table) {
  const key = fullName(table);
  const parts = (known) => [
    ...known.map(columnButton),
    html(
      "div",
      { class: "actions" },
      Object.entries(actions).map(([label, act]) => quietButton(label, () => act(table))),
    ),
  ];
  const fill = () =>
    shownColumns.has(key) ? parts(shownColumns.get(key)) : columnsOf(table).then(parts);
  return branch(key, table.name, table.noun === "table" ? "" : table.noun, fill);
}

function columnButton({ name, type, comment, is_partition }) {
  const title = [`${name} ${type}`, is_partition && "Partition column", comment].filter(Boolean);
  return html(
    "button",
    { class: "column", title: title.join("\n"), onclick: () => insert(quoted(name)) },
    html("span", {}, name),
    html("small", {}, is_partition && "partition · ", type),
  );
}

function branch(key, name, note, fill, isForcedOpen = false) {
  const isOpen = isForcedOpen || opened.has(key);
  const ready = isOpen && fill();
  const children = html("div", {}, Array.isArray(ready) && ready);
  const ontoggle = async ({ target: { open } }) => {
    if (!isForcedOpen) opened[open ? "add" : "delete"](key);
    if (open && !children.firstChild) children.replaceChildren(...(await fill()));
  };
  return html(
    "details",
    { open: isOpen, ontoggle },
    html(
      "summary",
      { "data-key": key, title: name },
      html("span", {}, name),
      html("small", {}, note),
    ),
    children,
  );
}
