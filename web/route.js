// What is shown lives in the address, so that Back works and a link leads to the same view.
import {element} from "./dom.js";
import {shortName} from "./names.js";
import {choosableEvents, functions, hasCode} from "./profile.js";

/** @typedef {ReturnType<typeof currentRoute>} Route */

export function currentRoute() {
  const parameters = new URLSearchParams(location.hash.slice(1));
  return {
    view: parameters.get("view") || "summary",
    event: choosableEvents.find((event) => event.name === parameters.get("event")) || choosableEvents[0],
    owner: functions[parseInt(parameters.get("function") || "", 10)],
    address: parameters.get("address"),
  };
}

/**
 * A link to another view in the same event.
 * @param {Record<string, string>} parameters
 */
export function linkTo(parameters) {
  const {event} = currentRoute();
  return `#${new URLSearchParams(event === choosableEvents[0] ? parameters : {event: event.name, ...parameters})}`;
}

/**
 * Changes the address without a new entry in the history.
 * @param {Record<string, string>} changes
 */
export function amendRoute(changes) {
  const parameters = new URLSearchParams(location.hash.slice(1));
  for (const [name, value] of Object.entries(changes)) parameters.set(name, value);
  history.replaceState(null, "", `#${parameters}`);
}

/** @param {number} index @param {string} [address] */
export function linkToCode(index, address) {
  return linkTo({view: "code", function: String(index), ...address && {address}});
}

/**
 * A name, which is a link when the page holds its code.
 * @param {number} index
 * @param {{name?: string, address?: string, short?: boolean}} options
 */
export function functionName(index, {name = functions[index].name, address, short} = {}) {
  const shown = short ? shortName(name) : name;
  return hasCode(index)
    ? element("a", {href: linkToCode(index, address), title: name}, shown)
    : element("span", {title: name}, shown);
}
