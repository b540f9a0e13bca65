// Offers columns, then tables, keywords and functions.

import { get } from "./api.js";
import { allTables, columnsOf } from "./catalog.js";
import { byId, html } from "./dom.js";
import { area, insert, pointAt } from "./editor.js";
import { KEYWORDS, quoted, tokens } from "./sql.js";

const MOST_CHOICES = 8;
const SHORTEST_PREFIX = 2;
const MARGIN = 4;
const menu = byId("completions");
let chosen = 0;
let sessionNames = null;

/** A statement may have changed the functions and the columns. */
export function forgetNames() {
  sessionNames = null;
}

export function startCompletion() {
  area.addEventListener("keydown", onKey, { capture: true });
  area.addEventListener("input", ({ data }) =>
    /^\w$/.test(data ?? "") ? offer(SHORTEST_PREFIX) : close(),
  );
  for (const name of ["blur", "click"]) area.addEventListener(name, close);
}

function close() {
  menu.hidden = true;
}

async function offer(shortestPrefix) {
  const { value: sql, selectionStart: end } = area;
  const all = tokens(sql);
  const token = all.find((each) => each.start < end && end <= each.end);
  const prefix = token?.kind === "word" ? sql.slice(token.start, end).toLowerCase() : "";
  if (prefix.length < shortestPrefix || ["string", "comment"].includes(token?.kind)) return close();

  const known = await names(wordsOfStatement(all, end));
  if (area.value !== sql) return;
  const start = end - prefix.length;
  const choices = [...known].filter(([name]) => name.toLowerCase().startsWith(prefix));
  menu.replaceChildren(
    ...choices.slice(0, MOST_CHOICES).map((choice) => option(choice, start, end)),
  );
  menu.hidden = choices.every(([name]) => name.length === prefix.length);
  place(pointAt(start));
  choose(0);
}

/** Under the word, or wherever else all of the menu is on the screen. */
function place({ left, top, bottom }) {
  const { clientWidth, clientHeight } = document.documentElement;
  menu.style.left = "0";
  const { width, height } = menu.getBoundingClientRect();
  const x = Math.min(left - 12, clientWidth - width - MARGIN);
  const y = bottom + height + MARGIN > clientHeight ? top - height - MARGIN : bottom + MARGIN;
  Object.assign(menu.style, { left: `${Math.max(MARGIN, x)}px`, top: `${Math.max(MARGIN, y)}px` });
}

/** The words of the statement at the cursor, but for the one being typed. */
function wordsOfStatement(all, cursor) {
  const from = all.findLastIndex(({ text, end }) => text === ";" && end <= cursor);
  const to = all.findIndex(({ text, start }) => text === ";" && start >= cursor);
  const others = all.slice(from + 1, to < 0 ? undefined : to).filter(({ end }) => end !== cursor);
  return new Set(others.map(({ text }) => text.replaceAll("`", "").toLowerCase()));
}

/** Until the statement names a table, any column of the current database may be meant. */
async function names(words) {
  sessionNames ??= get("names").catch((refusal) => {
    forgetNames();
    throw refusal;
  });
  const { functions, columns: anyColumns } = await sessionNames;
  const named = allTables().filter((table) => words.has(table.name));
  const own = (await Promise.all(named.map(columnsOf))).flat().map(({ name, type }) => [name, type]);
  return new Map([
    ...(named.length ? own : anyColumns).map(([name, note]) => [quoted(name), note]),
    ...allTables().map((table) => [quoted(table.name), table.noun]),
    ...Array.from(KEYWORDS, (word) => [word, ""]),
    ...functions.map(([name, signature]) => [`${name}(`, signature]),
  ]);
}

function option([name, note], start, end) {
  const onmousedown = (event) => {
    event.preventDefault();
    insert(name, start, end);
    close();
  };
  const parts = [html("code", {}, name), html("span", { class: "dim" }, note.slice(0, 30))];
  return html("li", { role: "option", onmousedown }, parts);
}

function choose(index) {
  chosen = (index + menu.children.length) % menu.children.length;
  for (const [at, item] of [...menu.children].entries()) item.ariaSelected = at === chosen;
}

function onKey(event) {
  if (event.key === " " && event.ctrlKey) offer(0);
  else if (menu.hidden || event.key === "Shift") return;
  else if (event.key === "ArrowDown") choose(chosen + 1);
  else if (event.key === "ArrowUp") choose(chosen - 1);
  else if (event.key === "Tab") menu.children[chosen].dispatchEvent(new Event("mousedown"));
  else return close();
  event.preventDefault();
}
