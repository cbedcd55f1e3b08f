// What changed since the baseline.
import {element, note, panel, warning} from "./dom.js";
import {counted, highest, inBrief, inFull, percent} from "./figures.js";
import {profile} from "./profile.js";
import {functionName} from "./route.js";
import {sortableTable} from "./table.js";
import {totalsBySource} from "./totals.js";

/** @typedef {import("./types.js").Change} Change */
/** @typedef {import("./types.js").Diff} Diff */
/** @typedef {import("./types.js").DiffRow} DiffRow */

/** @param {Change} change */
function direction([before, after, beyondNoise]) {
  return !beyondNoise ? "same" : after > before ? "grew" : "shrank";
}

/** @param {Change} change @param {(size: number) => string} show */
function signed([before, after], show) {
  return (after > before ? "+" : after < before ? "−" : "") + show(Math.abs(after - before));
}

/** @param {Change} change */
function relative(change) {
  const [before, after] = change;
  return before || !after ? signed(change, (size) => percent(size, before)) : "new";
}

/** @param {Diff["events"][number]} event */
function changedTotal(event) {
  const [before, after, beyondNoise] = event.change;
  const title = signed(event.change, (size) => inFull(event, size));
  const noise = before !== after && !beyondNoise ? ", within sampling noise" : "";
  return {
    name: event.name,
    source: event.source,
    figure: element("strong", {class: direction(event.change), title}, relative(event.change)),
    remark: `${inBrief(event, before)} → ${inBrief(event, after)}${noise}`,
  };
}

/** @param {DiffRow} row */
function changedName(row) {
  return element("span", {}, functionName(row.function, {name: row.name, short: Boolean(row.text)}),
    row.text && element("small", {}, `  ${row.text}`));
}

/** @param {string} title @param {import("./types.js").DiffLevel} level @param {Diff} diff @param {number} column */
function levelPanel(title, level, diff, column) {
  const event = diff.events[column];
  const rows = level.rows.map((row) => ({...row, change: row.changes[column]})).filter(({change}) => change[2]);
  /** @param {{change: Change}} row */
  const size = ({change: [before, after]}) => Math.abs(after - before);
  const largest = highest(rows.map(size));
  return rows.length > 0 && panel(title, [], sortableTable(rows, [
    {title: "Change", kind: "share", key: size, cell: (row) =>
      element("span", {class: `bar ${direction(row.change)}`, style: `--fill: ${size(row) / largest}`},
        signed(row.change, (amount) => inFull(event, amount)))},
    {title: "Percent", kind: "number", key: ({change}) => change[1] / change[0], cell: ({change}) => relative(change)},
    {title: "Before", kind: "number", key: ({change}) => change[0], cell: ({change}) => inFull(event, change[0])},
    {title: "After", kind: "number", key: ({change}) => change[1], cell: ({change}) => inFull(event, change[1])},
    {title: "Name", kind: "name", key: ({name}) => name, cell: changedName},
    {title: "Place", kind: "extra", key: ({place}) => place || ""},
  ], {title: "Change", reversed: false}, 15),
  level.leftOut > 0 && note(`Left out: ${counted(level.leftOut, "smaller change")}. reckon diff lists them all.`));
}

/** @param {import("./route.js").Route} route */
export function diffView(route) {
  const {event} = route;
  const diff = /** @type {Diff} */ (profile.diff);
  const column = diff.events.findIndex(({name}) => name === event.name);
  const levels = column < 0 ? [] : [
    levelPanel(`Functions, by change in ${event.name}`, diff.functions, diff, column),
    levelPanel("Lines", diff.lines, diff, column),
    levelPanel("Regions", diff.regions, diff, column),
  ];
  const verdict = column < 0 ? `The baseline has no ${event.name}.` : `No function changed in ${event.name}.`;
  return [
    element("p", {class: "baseline"}, "Compared with ", element("code", {}, diff.baseline || "the baseline")),
    ...diff.warnings.map(warning),
    totalsBySource(diff.events.map(changedTotal), route),
    ...levels.some(Boolean) ? levels : [panel("Functions", [], element("p", {class: "empty"}, verdict))],
  ];
}
