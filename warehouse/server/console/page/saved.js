// The user's saved queries, and the editor's text. The server keeps both for the user's next visit.

import { get, post } from "./api.js";
import { byId, html, quietButton, redraw } from "./dom.js";
import { appendStatement, area, setText } from "./editor.js";

const MILLISECONDS_BEFORE_SENDING = 500;
const dialog = byId("saving");
const nameField = byId("saved-name");
let user = null;
let saved = [];
let timer = null;

export function startSaved() {
  area.addEventListener("input", onEdit);
  document.addEventListener("visibilitychange", sendDraft);
  addEventListener("pagehide", sendDraft);
  byId("save").addEventListener("click", askForName);
  nameField.addEventListener("input", labelButton);
  dialog.querySelector("form").addEventListener("submit", save);
  byId("save-cancel").addEventListener("click", () => dialog.close());
}

/** A tab has its own copy of the text, for a reload. Only the one who typed it gets it back. */
export async function restoreTexts(name) {
  const texts = await get("texts");
  const own = JSON.parse(sessionStorage.getItem("editor"));
  if (own?.user !== name) sessionStorage.removeItem("editor");
  user = name;
  setText(own?.user === name ? own.text : texts.draft);
  draw(texts);
}

export async function sendDraft() {
  if (timer === null) return;
  clearTimeout(timer);
  timer = null;
  try {
    await post("draft", { text: area.value }, { outlivesPage: true });
  } catch (refusal) {
    if (refusal.isUnanswered) onEdit(); // otherwise only this tab has the text
  }
}

function onEdit() {
  clearTimeout(timer);
  timer = setTimeout(sendDraft, MILLISECONDS_BEFORE_SENDING);
  sessionStorage.setItem("editor", JSON.stringify({ user, text: area.value }));
}

const textToSave = () => area.value.slice(area.selectionStart, area.selectionEnd) || area.value;

function askForName() {
  if (!textToSave().trim()) return area.focus();
  nameField.value = "";
  labelButton();
  dialog.showModal();
}

function labelButton() {
  const isTaken = saved.some(({ name }) => name === nameField.value.trim());
  byId("save-confirm").textContent = isTaken ? "Replace" : "Save";
}

async function save() {
  draw(await post("saved", { name: nameField.value.trim(), text: textToSave() }));
}

async function remove(name) {
  if (confirm(`Delete the saved query “${name}”?`)) draw(await post("saved/delete", { name }));
}

function draw(texts) {
  ({ saved } = texts);
  const items = saved.map(({ name, text }) =>
    html(
      "li",
      {},
      html("button", { class: "name", title: text, onclick: () => appendStatement(text) }, name),
      quietButton("Delete", () => remove(name)),
    ),
  );
  redraw(byId("saved"), items);
}
