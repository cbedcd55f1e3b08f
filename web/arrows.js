// Jump arrows beside the instructions. Short jumps take the inner lanes.
import {shape} from "./dom.js";

export const STEP_HEIGHT = 20;
const LANES = 8;
const LANE_WIDTH = 7;
const ARROW_ROOM = 14;

/** @typedef {{from: number, to: number, weight: number}} Jump `weight` is from 0, for never taken, to 1. */

/**
 * The heaviest get a lane first; the rest share the outermost.
 * @param {Jump[]} jumps
 */
function assignLanes(jumps) {
  /** @type {Jump[][]} */
  const lanes = Array.from({length: LANES}, () => []);
  /** @param {Jump} a @param {Jump} b */
  const apart = (a, b) =>
    Math.max(a.from, a.to) < Math.min(b.from, b.to) || Math.max(b.from, b.to) < Math.min(a.from, a.to);
  const ordered = [...jumps].sort((a, b) =>
    Number(b.weight > 0) - Number(a.weight > 0) || Math.abs(a.from - a.to) - Math.abs(b.from - b.to));
  return ordered.map((jump) => {
    const lane = lanes.findIndex((others) => others.every((other) => other.to === jump.to || apart(jump, other)));
    if (lane >= 0) lanes[lane].push(jump);
    return {jump, lane: lane >= 0 ? lane : LANES};
  });
}

/** @param {Jump} jump @param {number} lane @param {number} right */
function arrowPath({from, to}, lane, right) {
  const [start, end] = [from, to].map((step) => (step + 0.5) * STEP_HEIGHT);
  const left = right - ARROW_ROOM + 3 - lane * LANE_WIDTH;
  const bend = 4 * Math.sign(end - start);
  return `M${right} ${start} H${left + 4} q-4 0 -4 ${bend} V${end - bend} q0 ${bend} 4 ${bend} H${right} ` +
    "m-4 -3 l4 3 l-4 3";
}

/**
 * An arrow that found no lane is drawn only while its jump is selected.
 * @param {Jump[]} jumps
 */
export function drawArrows(jumps) {
  const placed = assignLanes(jumps);
  const width = ARROW_ROOM + LANE_WIDTH * placed.reduce((most, {lane}) => Math.max(most, lane), 0);
  const drawing = shape("svg", {class: "arrows", width, "aria-hidden": "true"});
  /** @type {Map<number, Element>} */
  const arrowFrom = new Map();
  for (const {jump, lane} of placed) {
    const arrow = shape("path", {d: arrowPath(jump, lane, width - 1), style: `--weight: ${jump.weight}`});
    arrow.classList.toggle("back", jump.to <= jump.from);
    arrow.classList.toggle("crowded", lane === LANES);
    arrowFrom.set(jump.from, drawing.appendChild(arrow));
  }
  return {drawing, width, arrowFrom};
}
