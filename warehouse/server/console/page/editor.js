// The editor is a transparent textarea over its coloured copy, so undo and input methods work.

import { post } from "./api.js";
import { byId } from "./dom.js";
import { coloured, tokens } from "./sql.js";

export const area = byId("sql");

export function startEditor() {
  area.addEventListener("input", () => paint());
  area.addEventListener("scroll", followScroll);
  area.addEventListener("keydown", onKey);
  paint();
}

export function setText(text) {
  area.value = text;
  paint();
}

/** Type over a range. Unlike `setRangeText`, this can be undone. */
export function insert(text, start = area.selectionStart, end = area.selectionEnd) {
  area.focus();
  area.setSelectionRange(start, end);
  document.execCommand("insertText", false, text);
}

export function appendStatement(sql) {
  const before = area.value.trimEnd();
  insert(
    (before && `${missingEnd(before)}\n\n`) + sql + missingEnd(sql),
    before.length,
    area.value.length,
  );
}

function missingEnd(sql) {
  const last = tokens(sql).at(-1);
  return last?.text === ";" ? "" : last?.kind === "comment" ? "\n;" : ";";
}

/** The selection or the statement at the cursor, placed so that errors give the editor's lines. */
export async function chosenText() {
  const { value: script, selectionStart, selectionEnd } = area;
  const characters = [...script]; // the server counts these, and JavaScript UTF-16 units
  const [from, to] = [selectionStart, selectionEnd].map((at) => [...script.slice(0, at)].length);
  const { start, end } =
    from < to ? { start: from, end: to } : await post("statement", { script, cursor: from });
  const lines = characters.slice(0, start).join("").split("\n");
  const indent = " ".repeat([...lines.pop()].length);
  return "\n".repeat(lines.length) + indent + characters.slice(start, end).join("");
}

export function markMistake({ line, column }) {
  const lines = area.value.split("\n").slice(0, line);
  const lead = [...lines.pop()].slice(0, column - 1).join("");
  const offset = [...lines, lead].join("\n").length;
  paint(offset);
  area.setSelectionRange(offset, offset);
  area.blur(); // taking the focus is what scrolls to the cursor
  area.focus();
}

/** Where on the screen the character at `offset` ends. */
export function pointAt(offset) {
  const texts = document.createTreeWalker(byId("colours"), NodeFilter.SHOW_TEXT);
  while (texts.nextNode() && offset >= texts.currentNode.length) offset -= texts.currentNode.length;
  const range = new Range();
  range.setStart(texts.currentNode, offset);
  range.setEnd(texts.currentNode, offset + 1);
  return range.getBoundingClientRect();
}

function paint(mistake) {
  byId("colours").replaceChildren(coloured(`${area.value} `, mistake));
  byId("gutter").textContent = area.value
    .split("\n")
    .map((_, at) => at + 1)
    .join("\n");
  followScroll();
}

function followScroll() {
  byId("colours").style.translate = `${-area.scrollLeft}px ${-area.scrollTop}px`;
  byId("gutter").style.translate = `0 ${-area.scrollTop}px`;
}

function onKey(event) {
  const isCommand = event.ctrlKey || event.metaKey;
  const before = area.value.slice(0, area.selectionStart);
  const lineStart = before.lastIndexOf("\n") + 1;
  if (event.key === "Enter" && !isCommand && !event.isComposing) {
    insert(`\n${before.slice(lineStart).match(/^[ \t]*/)[0]}`);
  } else if (event.key === "/" && isCommand) {
    toggleComment(lineStart);
  } else {
    return;
  }
  event.preventDefault();
}

function toggleComment(start) {
  const end = `${area.value}\n`.indexOf("\n", Math.max(area.selectionStart, area.selectionEnd - 1));
  const lines = area.value.slice(start, end).split("\n");
  const areComments = lines.every((line) => /^\s*--/.test(line));
  const changed = lines.map((line) => (areComments ? line.replace(/-- ?/, "") : `-- ${line}`));
  insert(changed.join("\n"), start, end);
}
