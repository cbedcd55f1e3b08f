// The first view: totals, advice, the flame graph and the hottest functions.
import {advicePanel} from "./advice.js";
import {element, panel, warning} from "./dom.js";
import {inBrief, inFull} from "./figures.js";
import {flamePanel} from "./flame.js";
import {hottestTable} from "./functions.js";
import {profile} from "./profile.js";
import {linkTo} from "./route.js";

const SUMMARY_LEVELS = 14;

/** @param {import("./types.js").ProfileEvent} event @param {boolean} chosen */
function totalFigure(event, chosen) {
  const figure = event.total === null
    ? element("strong", {}, "–")
    : element("strong", {title: inFull(event, event.total)}, inBrief(event, event.total));
  const parts = [figure, element("small", {}, event.name)];
  return event.column < 0
    ? element("span", {}, parts)
    : element("a", {href: linkTo({event: event.name}), "aria-current": String(chosen)}, parts);
}

/** @param {import("./types.js").ProfileEvent} chosen */
function totalsBySource(chosen) {
  const sources = [...new Set(profile.events.map(({source}) => source))];
  return element("div", {class: "totals"}, sources.map((source) => element("fieldset", {},
    element("legend", {}, source),
    profile.events.filter((event) => event.source === source).map((event) => totalFigure(event, event === chosen)))));
}

function factsPanel() {
  const facts = [...profile.facts, ["exit status", String(profile.exitStatus)]];
  return panel("This run", [],
    element("dl", {}, facts.flatMap(([key, value]) => [element("dt", {}, key), element("dd", {}, value)])));
}

/** @param {import("./route.js").Route} route */
export function summaryView(route) {
  const everything = element("a", {href: linkTo({view: "functions"})}, "All functions");
  return [
    profile.exitStatus !== 0 && warning(`The program ended with exit status ${profile.exitStatus}.`),
    ...profile.notices.map(warning),
    totalsBySource(route.event),
    flamePanel(route.event, SUMMARY_LEVELS),
    element("div", {class: "pair"},
      advicePanel(), panel("Hottest functions", [everything], hottestTable(route.event, 12))),
    factsPanel(),
  ];
}
