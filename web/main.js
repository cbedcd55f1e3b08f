// The frame of the page: its heading, its tabs, and the view that the address names.
import {codeView} from "./code.js";
import {diffView} from "./diff.js";
import {button, element, onKeys} from "./dom.js";
import {flameView} from "./flame.js";
import {functionsView} from "./functions.js";
import {choosableEvents, command, profile} from "./profile.js";
import {amendRoute, currentRoute, linkTo} from "./route.js";
import {summaryView} from "./summary.js";
import {timelineView} from "./timeline.js";

const views = [
  {name: "summary", title: "Summary", draw: summaryView, available: true},
  {name: "flame", title: "Flame graph", draw: flameView, available: true},
  {name: "functions", title: "Functions", draw: functionsView, available: true},
  {name: "code", title: "Code", draw: codeView, available: true},
  {name: "timeline", title: "Timeline", draw: timelineView, available: profile.timeline !== null},
  {name: "diff", title: "Diff", draw: diffView, available: profile.diff !== null},
].filter(({available}) => available);

const tabs = views.map(({title}, i) => element("a", {title: `Key ${i + 1}`}, title));
const eventChooser = element("select", {"aria-label": "Event"},
  choosableEvents.map(({name, source}) => element("option", {value: name}, `${name} (${source})`)));
const stage = element("div");
let latestRoute = currentRoute();

async function showRoute() {
  const route = latestRoute = currentRoute();
  const view = views.find(({name}) => name === route.view) || views[0];
  tabs.forEach((tab, i) => {
    tab.href = linkTo({view: views[i].name});
    tab.setAttribute("aria-current", views[i] === view ? "page" : "false");
  });
  eventChooser.value = route.event.name;
  const contents = await view.draw(route);
  if (route === latestRoute) stage.replaceChildren(element("main", {class: `${view.name}-view`}, contents));
}

function toggleTheme() {
  const {dataset} = document.documentElement;
  dataset.theme = dataset.theme === "dark" ? "light" : "dark";
}

function focusSearch() {
  const box = stage.querySelector("input");
  if (box) box.focus();
}

document.title = `${command} – reckon`;
document.documentElement.dataset.theme = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
document.body.prepend(element("header", {class: "top"},
  element("div", {}, element("span", {class: "brand"}, "reckon"), element("h1", {title: command}, command)),
  element("div", {}, element("nav", {}, tabs), eventChooser, button("Light / dark", toggleTheme))), stage);

eventChooser.addEventListener("change", () => {
  amendRoute({event: eventChooser.value});
  showRoute();
});
onKeys(document.documentElement, {
  ...Object.fromEntries(tabs.map((tab, i) => [i + 1, () => tab.click()])),
  "/": focusSearch,
  t: toggleTheme,
});
addEventListener("hashchange", showRoute);
showRoute();
