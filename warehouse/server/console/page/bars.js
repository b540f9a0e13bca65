// Bars that lie on their sides, so that a label has room to be whole, however long it is.

import { html } from "./dom.js";

export function drawBars(parent, { labels, series }, most) {
  const values = series.flatMap(({ values }) => values.slice(0, most).map((value) => value ?? 0));
  const [low, high] = [Math.min(0, ...values), Math.max(0, ...values)];
  const share = (length) => `${(100 * length) / (high - low || 1)}%`;

  function bar({ name, colour, values, texts }, at) {
    const value = values[at] ?? 0;
    const style = {
      marginLeft: share(Math.min(0, value) - low),
      width: share(Math.abs(value)),
      background: `var(${colour})`,
    };
    return html(
      "dd",
      {},
      html("span", {}, series.length > 1 && `${name}: `, texts[at] ?? "NULL"),
      html("div", {}, html("div", { class: "mark", style })),
    );
  }

  const entries = labels
    .slice(0, most)
    .flatMap((label, at) => [
      html("dt", {}, label),
      ...series.filter(({ texts }) => texts[at] !== undefined).map((each) => bar(each, at)),
    ]);
  parent.replaceChildren(html("dl", {}, entries));
}
