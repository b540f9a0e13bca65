// The result grid. Each cell is the server's text or null, so no digit is lost on the way.

import { byId, html } from "./dom.js";
import { compareNumbers, counted } from "./numbers.js";

const CELLS_PER_STEP = 2000;
const LONGEST_SHOWN = 300;
const MOVES = {
  ArrowUp: [-1, 0],
  ArrowDown: [1, 0],
  ArrowLeft: [0, -1],
  ArrowRight: [0, 1],
  PageUp: [-15, 0],
  PageDown: [15, 0],
  Home: [0, -Infinity],
  End: [0, Infinity],
};

/** Gives a function that draws later rows of the same query, and keeps the order and the place. */
export function drawGrid(parent, { columns, rows, is_whole }) {
  const body = html("tbody", { onkeydown: onKey, ondblclick: (event) => open(event.target) });
  const headers = columns.map(header);
  const table = html(
    "table",
    { role: "grid" },
    html("thead", {}, html("tr", {}, html("th", {}), headers)),
    body,
  );
  const scroller = html("div", { class: "grid", onscroll }, table);
  const note = `The grid shows and sorts the first ${counted(rows.length, "row")}. The CSV has them all.`;
  let ordered = rows;

  function header({ name, type, is_numeric }, at) {
    return html(
      "th",
      { scope: "col", class: is_numeric && "numeric" },
      html(
        "button",
        { title: "Sort", onclick: () => sortBy(at) },
        html("span", {}, name),
        html("small", {}, type),
      ),
    );
  }

  function sortBy(at) {
    const order = { null: "ascending", ascending: "descending", descending: null }[
      headers[at].ariaSort
    ];
    for (const each of headers) each.ariaSort = each === headers[at] ? order : null;
    restart();
  }

  function restart() {
    const at = headers.findIndex((each) => each.ariaSort);
    const sign = headers[at]?.ariaSort === "ascending" ? 1 : -1;
    ordered = at < 0 ? rows : rows.toSorted((a, b) => sign * compare(a[at], b[at], columns[at]));
    body.replaceChildren();
    extend();
    body.querySelector("td")?.setAttribute("tabindex", 0);
  }

  function extend() {
    const from = body.rows.length;
    const step = Math.max(60, Math.ceil(CELLS_PER_STEP / (columns.length + 10)));
    for (const [at, row] of ordered.slice(from, from + step).entries()) {
      const cells = row.map((value, place) => cell(value, columns[place]));
      body.append(html("tr", {}, html("th", { scope: "row" }, from + at + 1), cells));
    }
  }

  function onscroll() {
    if (scroller.scrollTop + 2 * scroller.clientHeight > scroller.scrollHeight) extend();
  }

  function onKey(event) {
    const { target, key } = event;
    if (key === "Enter" && !event.ctrlKey && !event.metaKey) open(target);
    else if (key in MOVES) {
      const [down, right] = MOVES[key];
      const row =
        body.rows[within(target.parentElement.sectionRowIndex + down, 0, body.rows.length - 1)];
      row.cells[within(target.cellIndex + right, 1, columns.length)].focus();
    } else return;
    event.preventDefault();
  }

  function open(target) {
    const td = target.closest("td");
    if (!td) return;
    const at = td.cellIndex - 1;
    showValue(columns[at], ordered[td.parentElement.sectionRowIndex][at]);
  }

  restart();
  parent.replaceChildren(scroller);
  if (!is_whole) parent.append(html("p", { class: "footnote" }, note));
  return (later) => {
    const [count, { scrollTop }] = [body.rows.length, scroller];
    rows = later.rows;
    restart();
    while (body.rows.length < Math.min(count, rows.length)) extend();
    scroller.scrollTop = scrollTop;
  };
}

const within = (value, least, most) => Math.max(least, Math.min(most, value));

function cell(value, { is_numeric }) {
  const names = [is_numeric && "numeric", value === null && "null"].filter(Boolean);
  const content = value === null ? html("span", {}, "NULL") : onOneLine(value);
  return html("td", { tabindex: -1, class: names.join(" ") }, content);
}

/** Control characters become their pictures, such as ␊. */
function onOneLine(text) {
  const picture = (control) => String.fromCharCode(0x2400 + control.charCodeAt(0));
  const shown = text.length > LONGEST_SHOWN ? `${text.slice(0, LONGEST_SHOWN)}…` : text;
  return shown.replace(/[\0-\x1f]/g, picture);
}

function compare(a, b, { is_numeric }) {
  if (a === null || b === null) return (b === null) - (a === null);
  return is_numeric ? compareNumbers(a, b) : (a > b) - (a < b);
}

function showValue({ name, type }, value) {
  const dialog = byId("value");
  dialog.querySelector("h2").textContent = `${name} · ${type}`;
  dialog.querySelector("pre").replaceChildren(value ?? html("i", { class: "dim" }, "NULL"));
  dialog.showModal();
}
