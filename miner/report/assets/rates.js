// Rates with their intervals: by type and sense, and by group.

const RATE_COLUMNS = ["relations", "per_1000_words", "low_95", "high_95"];
const rateCells = (row) => [row.count, row.rate, row.low, row.high];
const corpusRates = data.rates.filter((row) => row.group === ALL);

/** A table of bars. Each row has a rate's fields, a `label`, and a `colour` class. */
function rateTable(heading, rows) {
  // One wide interval must not flatten all the bars, so it is cut at the edge.
  const largest = (field) => Math.max(0, ...rows.map((row) => row[field] ?? row.rate));
  const scale = Math.min(largest("high"), 1.5 * largest("rate")) || 1;
  const percent = (value) => `${Math.min(100, (100 * value) / scale)}%`;
  const line = (row) => {
    const known = row.high !== null;
    const plot = element("div", { className: "plot" },
      element("div", { className: "bar", style: { width: percent(row.rate) } }));
    if (known) {
      const style = { left: percent(row.low), right: `calc(100% - ${percent(row.high)})` };
      plot.append(element("div", { className: row.high > scale ? "interval cut" : "interval", style }));
    }
    return element("tr", { className: row.colour },
      element("th", { scope: "row" }, row.label),
      element("td", { className: "wide" }, plot),
      element("td", { className: "rate" }, decimal(row.rate)),
      element("td", { className: "range" }, known ? `${decimal(row.low)}–${decimal(row.high)}` : "–"),
      element("td", { className: "count" }, whole(row.count)));
  };
  const headings = [[heading, ""], ["", "wide"], ["Rate", "rate"], ["95%", "range"], ["Count", "count"]];
  return element("table", { className: "rates" },
    element("thead", {}, element("tr", {},
      headings.map(([text, className]) => element("th", { scope: "col", className }, text)))),
    element("tbody", {}, rows.map(line)));
}

function senseLabel(sense) {
  const [first, ...rest] = sense.split(".");
  if (!rest.length) return [first];
  return [element("span", { className: "class" }, `${first} · `), rest.join(" · ")];
}

function senseRates() {
  return corpusRates
    .filter((row) => row.type === chosenType() && row.level === chosenLevel())
    .sort((a, b) => bySense(a.sense, b.sense));
}

function showRates() {
  const types = minedTypes.map((type) => ({
    ...corpusRates.find((row) => row.type === type && row.level === 0),
    label: TYPE_NAMES.get(type),
    colour: "Other",
  }));
  const senses = senseRates().map((row) => ({
    ...row,
    label: senseLabel(row.sense),
    colour: classOf(row.sense),
  }));
  find("#rates .body").replaceChildren(rateTable("Type", types), rateTable("Sense", senses));
}

function showComparison() {
  const select = find("#compared-sense");
  offer(select, [[ALL, "All senses"], ...senseRates().map((row) => [row.sense, row.sense])]);
  const level = select.value === ALL ? 0 : chosenLevel();
  const rows = data.rates
    .filter((row) => row.type === chosenType() && row.level === level && row.sense === select.value)
    .sort((a, b) => b.rate - a.rate)
    .map((row) => {
      const { documents, words } = data.groups.find(({ group }) => group === row.group);
      const size = `${whole(documents)} document${documents === 1 ? "" : "s"}, ${whole(words)} words`;
      return {
        ...row,
        label: [groupName(row.group), element("small", {}, size)],
        colour: row.group === ALL ? "Other corpus" : level ? classOf(row.sense) : "Plain",
      };
    });
  find("#comparison .body").replaceChildren(rateTable(data.by.title, rows));
}

function setUpRates() {
  const cell = (row) => [row.type || "all", row.level, row.sense || "all", ...rateCells(row)];
  offerCsv("rates", () => [["type", "level", "sense", ...RATE_COLUMNS], ...corpusRates.map(cell)]);
  find("#comparison").hidden = find("#comparison-link").hidden = !data.by;
  if (!data.by) return;
  find("#comparison h2").textContent = `Comparison by ${data.by.title}`;
  find("#compared-sense").onchange = showComparison;
  offerCsv("comparison", () => [
    [data.by.title, "documents", "words", "type", "level", "sense", ...RATE_COLUMNS],
    ...data.groups.flatMap(({ group, documents, words }) =>
      data.rates
        .filter((row) => row.group === group && group !== ALL)
        .map((row) => [groupName(group), documents, words, ...cell(row)])),
  ]);
}
