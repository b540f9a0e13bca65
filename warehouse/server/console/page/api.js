// Calls to the server. The token is no cookie, since a cookie goes to every port of a host.

const MOST_BODY_BYTES = 1 << 20;
const MOST_BYTES_AFTER_CLOSING = 60_000; // what a browser still sends for a page that has gone
const MILLISECONDS_BETWEEN_TRIES = 1000;
const MILLISECONDS_FOR_THE_FIRST_TRY = 5000;

export class Refusal extends Error {
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

class NoAnswer extends Refusal {
  isUnanswered = true;
}

export const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

export const get = (path) => call("GET", path);

/** Asks until the server answers. A cut may fail a request, or leave it hanging. */
export async function getDespiteCuts(path) {
  for (let patience = MILLISECONDS_FOR_THE_FIRST_TRY; ; ) {
    const signal = AbortSignal.timeout(patience);
    try {
      return await call("GET", path, undefined, { signal });
    } catch (refusal) {
      if (!refusal.isUnanswered) throw refusal;
      if (signal.aborted) patience *= 2; // the link may only be slow
      await pause(MILLISECONDS_BETWEEN_TRIES);
    }
  }
}

export const post = (path, body = {}, options = {}) =>
  call("POST", path, JSON.stringify(body), options);

export const hasToken = () => sessionStorage.getItem("token") !== null;

export async function signIn(user, password) {
  sessionStorage.setItem("token", (await post("login", { user, password })).token);
}

export const forgetToken = () => sessionStorage.removeItem("token");

async function call(method, path, body, { signal, outlivesPage = false } = {}) {
  const { size } = new Blob([body]);
  if (size > MOST_BODY_BYTES) throw new Refusal("The console takes up to 1 MB of SQL.");
  const headers = {
    Authorization: `Bearer ${sessionStorage.getItem("token")}`,
    "Content-Type": "application/json",
  };
  const keepalive = outlivesPage && size < MOST_BYTES_AFTER_CLOSING;
  let response, answer;
  try {
    response = await fetch(`api/${path}`, { method, headers, body, signal, keepalive });
    answer = await response.json();
  } catch {
    throw new NoAnswer("The server does not answer.");
  } finally {
    dispatchEvent(new CustomEvent("contact", { detail: answer !== undefined }));
  }
  if (!response.ok) throw new Refusal(answer.problem, response.status);
  return answer;
}
