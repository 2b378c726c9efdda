// Rates with their intervals: by type and by sense.

const RATE_COLUMNS = ["type", "level", "sense", "relations", "per_1000_words", "low_95", "high_95"];
const rateCells = (row) =>
  [row.type || "all", row.level, row.sense || "all", row.count, row.rate, row.low, row.high];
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

function setUpRates() {
  offerCsv("rates", () => [RATE_COLUMNS, ...corpusRates.map(rateCells)]);
}
