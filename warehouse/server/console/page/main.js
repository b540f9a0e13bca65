// Signs in, starts the parts of the page, and ties them to buttons and keys.

import { Refusal, forgetToken, get, hasToken, post, signIn } from "./api.js";
import { refreshCatalog, startCatalog } from "./catalog.js";
import { forgetNames, startCompletion } from "./completion.js";
import { byId } from "./dom.js";
import { area, chosenText, markMistake, startEditor } from "./editor.js";
import { refreshHistory, startHistory } from "./history.js";
import { endOf, submit, submitToExplain, submitToFollow } from "./queries.js";
import { offerTables, startRejects } from "./rejects.js";
import { restoreTexts, sendDraft, startSaved } from "./saved.js";
import { refreshSchedules, startSchedules } from "./schedules.js";
import { fullName } from "./sql.js";
import { showTab, startTabs } from "./tabs.js";
import { cancelShown, startViewer, view } from "./viewer.js";

const MILLISECONDS_PER_REFRESH = 1500;
const UNAUTHORIZED = 401;
const login = byId("login");
const root = document.documentElement;
const running = new Set();

/** A second press while the same text still runs is a slip, which would write twice. */
async function run(text, options = {}) {
  const key = `${options.send?.name} ${text.trim()}`;
  if (!text.trim()) return;
  if (running.has(key)) {
    byId("notice").textContent = "That is running already, and was not sent again.";
    return;
  }
  running.add(key);
  await runToItsEnd(text, options).finally(() => running.delete(key));
  await refreshSession();
}

async function runToItsEnd(text, { isFromEditor = false, send = submit }) {
  byId("notice").textContent = "";
  const script = area.value;
  const query = await send(text);
  const ended = await view(query);
  if (ended?.error?.position && isFromEditor && area.value === script)
    markMistake(ended.error.position);
  if (!ended) await endOf(query); // it may yet change the catalog
}

const runChosen = async () => run(await chosenText(), { isFromEditor: true });

const runAll = () => run(area.value, { isFromEditor: true });

function runForRows(text, options) {
  showTab("result");
  return run(text, options);
}

const follow = async () => run(await chosenText(), { isFromEditor: true, send: submitToFollow });

const explain = async () => runForRows(await chosenText(), { send: submitToExplain });

async function refreshSession() {
  forgetNames();
  await Promise.all([refreshCatalog(), refreshSchedules()]);
  offerTables();
}

async function enter() {
  await Promise.all([refreshSession(), refreshHistory()]);
  await restoreTexts(byId("user").textContent);
  login.hidden = true;
  byId("console").hidden = false;
  area.focus();
}

/** A new page, so that nothing of one user's results is left for the next. */
function leave() {
  forgetToken();
  location.reload();
}

async function onLogin(event) {
  event.preventDefault();
  const { user, password } = login.elements;
  try {
    await signIn(user.value, password.value);
  } catch (refusal) {
    byId("login-problem").textContent = refusal.message;
    return password.select();
  }
  password.value = "";
  await enter();
}

async function logOut() {
  await sendDraft();
  await post("logout");
  sessionStorage.clear();
  leave();
}

function onRefusal(event) {
  if (!(event.reason instanceof Refusal)) return;
  event.preventDefault();
  if (event.reason.status === UNAUTHORIZED) return leave();
  byId("login-problem").textContent = event.reason.message;
  if (!event.reason.isUnanswered) byId("notice").textContent = event.reason.message;
  login.hidden = !byId("console").hidden;
}

function onKey(event) {
  if (!login.hidden || document.querySelector("dialog[open]")) return;
  if (event.key === "Escape") area.focus();
  const act = {
    Enter: event.shiftKey ? runAll : runChosen,
    ".": cancelShown,
    k: () => byId("catalog-filter").select(),
  }[event.key];
  if (!act || !(event.ctrlKey || event.metaKey)) return;
  event.preventDefault();
  if (!event.repeat) act();
}

/** A quick statement has ended before a double click's second half, which must not run it again. */
function dropRepeatedClick(event) {
  if (event.detail > 1 && event.target.closest("#run, #run-all, #schedules"))
    event.stopPropagation();
}

function refreshLists() {
  if (!hasToken() || document.hidden) return;
  refreshHistory();
  refreshSchedules();
}

function switchTheme() {
  const isDark = root.dataset.theme
    ? root.dataset.theme === "dark"
    : matchMedia("(prefers-color-scheme: dark)").matches;
  root.dataset.theme = isDark ? "light" : "dark";
  localStorage.setItem("theme", root.dataset.theme);
}

root.dataset.theme = localStorage.getItem("theme") ?? "";
startTabs();
startEditor();
startSaved();
startCompletion();
startSchedules(runForRows);
startViewer();
startRejects();
startHistory(async (id) => view(await get(`queries/${id}`)));
startCatalog({
  Preview: (table) => runForRows(`SELECT * FROM ${fullName(table)} LIMIT 100`),
  Describe: (table) => runForRows(`DESCRIBE FORMATTED ${fullName(table)}`),
});

const buttons = {
  run: runChosen,
  "run-all": runAll,
  follow: follow,
  explain: explain,
  refresh: refreshSession,
  "show-keys": () => byId("keys").showModal(),
  theme: switchTheme,
  logout: logOut,
};
for (const [id, act] of Object.entries(buttons)) byId(id).addEventListener("click", act);
addEventListener("click", dropRepeatedClick, { capture: true });
addEventListener("contact", ({ detail: isAnswered }) => (byId("offline").hidden = isAnswered));
login.addEventListener("submit", onLogin);
addEventListener("keydown", onKey);
addEventListener("unhandledrejection", onRefusal);
setInterval(refreshLists, MILLISECONDS_PER_REFRESH);

if (hasToken()) {
  enter();
} else {
  login.hidden = false;
  login.elements.password.focus();
}
