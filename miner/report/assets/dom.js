"use strict";
// The data and what every section shares. Strings enter the page as text nodes, never as HTML.

const data = JSON.parse(document.getElementById("data").textContent);
const ALL = "";
const TYPE_NAMES = new Map([["explicit", "Explicit"], ["implicit", "Implicit"], ["entrel", "EntRel"]]);
const CLASSES = ["Temporal", "Contingency", "Comparison", "Expansion"];

const find = (selector) => document.querySelector(selector);
const chosenType = () => find("#type").value;
const chosenLevel = () => Number(find("#level").value);
const ofChosenType = (row) => chosenType() === ALL || row.type === chosenType();
const minedTypes = [...TYPE_NAMES.keys()].filter((type) => data.rates.some((r) => r.type === type));

const whole = (number) => Math.round(number).toLocaleString("en");
const decimal = (number) => number.toFixed(number >= 10 ? 1 : number >= 0.1 || !number ? 2 : 3);
const total = (rows) => rows.reduce((sum, row) => sum + row.count, 0);
const atLevel = (sense, level) => sense.split(".").slice(0, level).join(".");
const classOf = (sense) => CLASSES.find((name) => name === atLevel(sense, 1)) ?? "Other";
const groupName = (group) => (group === ALL ? "Whole corpus" : data.by.names[group]);

function element(tag, { style, ...properties } = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  for (const [name, value] of Object.entries(style ?? {})) node.style.setProperty(name, value);
  node.append(...children.flat());
  return node;
}

/** A column heading on its side. The colour of its rule stands for the class. */
function senseHeading(sense) {
  const name = sense.split(".").slice(1).join(" · ") || sense;
  return element("th", { scope: "col", className: `sense ${classOf(sense)}`, title: sense },
    element("span", {}, name));
}

function groupBy(rows, keyOf) {
  const groups = new Map();
  for (const row of rows) {
    const key = keyOf(row);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(row);
  }
  return groups;
}

/** PDTB's order of the classes, then the alphabet. */
function bySense(a, b) {
  const rank = (sense) => [...CLASSES, "Other"].indexOf(classOf(sense));
  return rank(a) - rank(b) || a.localeCompare(b, "en");
}

/** Fill a select from [value, label] pairs, and keep its choice if that is still on offer. */
function offer(select, choices) {
  const chosen = select.value;
  select.replaceChildren(...choices.map(([value, label]) => new Option(label, value)));
  if (choices.some(([value]) => value === chosen)) select.value = chosen;
}

/** Let a section's "more" button say how many rows are left. */
function offerMore(section, left) {
  const button = find(`#${section} .more`);
  button.hidden = left <= 0;
  button.textContent = `Show more (${whole(left)} left)`;
}
