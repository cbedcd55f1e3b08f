// A sortable table that draws its rows a page at a time.
import {button, element} from "./dom.js";
import {count, percent} from "./figures.js";

/**
 * @template Row
 * @typedef {object} Column
 * @property {string} title
 * @property {"number" | "share" | "name" | "extra"} kind Numbers sort downwards first, and text upwards.
 * @property {(row: Row) => number | string} key
 * @property {(row: Row) => import("./dom.js").Child} [cell] The key is shown without it.
 */

/** @typedef {{title: string, reversed: boolean}} Order The caller keeps it, so that it outlives the table. */

/** @param {number} part @param {?number} whole @param {?number} fullBar */
export function shareBar(part, whole, fullBar = whole) {
  return element("span", {class: "bar", style: `--fill: ${fullBar ? part / fullBar : 0}`}, percent(part, whole));
}

/** @template Row @param {Row[]} rows @param {Column<Row>} column @param {boolean} ascending */
function sortedBy(rows, column, ascending) {
  const sign = ascending ? 1 : -1;
  return rows.map((row) => ({row, key: column.key(row)}))
    .sort((a, b) => sign * (Number(a.key > b.key) - Number(a.key < b.key)))
    .map(({row}) => row);
}

/** @template Row @param {Row[]} rows @param {Column<Row>[]} columns @param {Order} order @param {number} pageSize */
export function sortableTable(rows, columns, order, pageSize) {
  const body = element("tbody");
  const more = button("", showMore);
  const titles = columns.map((column) => element("th", {class: column.kind, scope: "col"}, button(column.title, () => {
    order.reversed = order.title === column.title && !order.reversed;
    order.title = column.title;
    sort();
  })));
  let sorted = rows;

  function showMore() {
    for (const row of sorted.slice(body.rows.length, body.rows.length + pageSize)) {
      body.append(element("tr", {}, columns.map(({kind, key, cell}) =>
        element("td", {class: kind}, cell ? cell(row) : String(key(row))))));
    }
    more.hidden = body.rows.length === rows.length;
    more.textContent = `Show more (${count(rows.length - body.rows.length)} left)`;
  }

  function sort() {
    const column = columns.find(({title}) => title === order.title) || columns[0];
    const ascending = ["name", "extra"].includes(column.kind) !== order.reversed;
    order.title = column.title;
    titles.forEach((title, i) =>
      title.setAttribute("aria-sort", columns[i] !== column ? "none" : ascending ? "ascending" : "descending"));
    sorted = sortedBy(rows, column, ascending);
    body.replaceChildren();
    showMore();
  }

  sort();
  return element("div", {class: "table"},
    element("table", {}, element("thead", {}, element("tr", {}, titles)), body), more);
}
