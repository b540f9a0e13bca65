// What the page does with a query on the server.

import { Refusal, getDespiteCuts, pause, post } from "./api.js";
import { counted, duration, whole } from "./numbers.js";

const MILLISECONDS_PER_LOOK = 250;

export const submit = (text) =>
  post("queries", { text }).catch((refusal) => {
    if (!refusal.isUnanswered) throw refusal;
    throw new Refusal(
      "No answer came, but it may have run. Look under Queries before you rerun it.",
    );
  });

export const submitToListRejects = ({ id }) => post(`queries/${id}/rejects`);

export const submitToExplain = (text) => post("explain", { text });

export const submitToFollow = (text) => post("follow", { text });

export const cancel = ({ id }) => post(`queries/${id}/cancel`);

export const rowsOf = ({ id }) => getDespiteCuts(`queries/${id}/rows`);

/** The query as it is now, and again and again until it ends. */
export async function* follow(query) {
  yield query;
  while (query.is_active) {
    await pause(MILLISECONDS_PER_LOOK);
    query = await getDespiteCuts(`queries/${query.id}`);
    yield query;
  }
}

export async function endOf(query) {
  for await (const latest of follow(query)) query = latest;
  return query;
}

export function outcome({ state, row_count, rows_affected, seconds, live }) {
  if (live?.edition) {
    const part = live.is_stream
      ? `the latest ${whole(live.kept)} of `
      : `the first ${whole(live.kept)} of `;
    const rows = `${live.kept < live.total ? part : ""}${counted(live.total, "row")}`;
    const order = live.is_stream ? ", newest first" : "";
    return `${state === "running" ? "Following" : "Stopped"} · ${rows}${order}`;
  }
  let words = state[0].toUpperCase() + state.slice(1);
  if (state === "finished" && row_count !== null) words = counted(row_count, "row");
  if (state === "finished" && rows_affected !== null)
    words = `${counted(rows_affected, "row")} changed`;
  return `${words} · ${duration(seconds)}`;
}
