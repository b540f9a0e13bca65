// As much of HiveQL as colours and completion need. The server splits and parses it.

import { html } from "./dom.js";

export const KEYWORDS = new Set(
  `
  ADD ALL ALTER ANALYZE AND AS ASC BETWEEN BIGINT BINARY BOOLEAN BUCKETS BY CASCADE CASE CAST
  CLUSTER CLUSTERED COLUMNS COMMENT CREATE CROSS CUBE CURRENT DATABASE DATABASES DATE DECIMAL
  DELETE DELIMITED DESC DESCRIBE DISTINCT DISTRIBUTE DOUBLE DROP ELSE END EXCEPT EXISTS EXPLAIN
  EXTENDED EXTERNAL FALSE FIELDS FLOAT FOLLOWING FORMAT FORMATTED FROM FULL FUNCTION FUNCTIONS
  GROUP GROUPING HAVING IF IN INNER INPATH INSERT INT INTERSECT INTERVAL INTO IS JOIN LATERAL LEFT
  LIKE LIMIT LOAD LOCATION MATCHED MATERIALIZED MERGE NOT NULL NULLS ON OR ORDER OUTER OVER
  OVERWRITE PARTITION PARTITIONED PARTITIONS PRECEDING RANGE REJECTS RENAME RIGHT RLIKE ROLLUP ROW
  ROWS SELECT SEMI SERDE SET SHOW SMALLINT SORT STORED STRING TABLE TABLES TBLPROPERTIES TEMPORARY
  TERMINATED THEN TIMESTAMP TINYINT TO TRUE TRUNCATE UNBOUNDED UNION UPDATE USE USING VALUES
  VARCHAR VIEW WHEN WHERE WINDOW WITH`
    .trim()
    .split(/\s+/),
);

const PATTERNS = {
  comment: /--[^\n]*|\/\*.*?(?:\*\/|$)/,
  string: /r(?:'[^']*'?)+|r(?:"[^"]*"?)+|'(?:[^'\\]|\\.)*'?|"(?:[^"\\]|\\.)*"?|\$\$.*?(?:\$\$|$)/,
  variable: /\$\{[^}\s]*\}?/,
  name: /`[^`]*`?/,
  number: /\d+(?:\.\d*)?(?:e[-+]?\d+)?(?:bd|[lsyd])?\b/,
  word: /\w+/,
  other: /\s+|./,
};
const TOKEN = new RegExp(
  Object.entries(PATTERNS)
    .map(([kind, { source }]) => `(?<${kind}>${source})`)
    .join("|"),
  "gisu",
);
const LONGEST_COLOURED = 50_000;

export function tokens(sql) {
  return Array.from(sql.matchAll(TOKEN), ({ 0: text, index: start, groups }) => {
    const kind = Object.keys(groups).find((name) => groups[name] !== undefined);
    return { kind, text, start, end: start + text.length };
  });
}

/** Nodes for the text, with the token at the offset `mistake` underlined. */
export function coloured(sql, mistake = -1) {
  if (sql.length > LONGEST_COLOURED) return html("span", {}, sql);
  const spans = tokens(sql).map(({ kind, text, start, end }) => {
    if (kind === "word" && KEYWORDS.has(text.toUpperCase())) kind = "keyword";
    else if (kind === "word" && sql[end] === "(") kind = "call";
    if (start <= mistake && mistake < end) kind = "mistake";
    return kind === "word" || kind === "other" ? text : html("span", { class: kind }, text);
  });
  return html("span", {}, spans);
}

export function quoted(name) {
  const isPlain = /^[a-z]\w*$/.test(name) && !KEYWORDS.has(name.toUpperCase());
  return isPlain ? name : backticked(name);
}

export const fullName = ({ database, name, catalog }) =>
  [catalog, ...database.split("."), name].filter(Boolean).map(backticked).join(".");

export const backticked = (name) => `\`${name.replaceAll("`", "``")}\``;
