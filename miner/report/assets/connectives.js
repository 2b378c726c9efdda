// The table of connectives against senses.

const CONNECTIVES_A_PAGE = 25;
let connectivesShown = CONNECTIVES_A_PAGE;

/** A written "because" and a predicted "[because]" are different evidence. */
const formLabel = (row) => (row.type === "implicit" ? `[${row.form}]` : row.form);

function showConnectives() {
  const senseOf = (row) => atLevel(row.sense, chosenLevel());
  const uses = data.connectives.filter((row) => row.form && ofChosenType(row));
  const forms = [...groupBy(uses, formLabel)].sort(([, a], [, b]) => total(b) - total(a));
  const senses = [...groupBy(uses, senseOf).keys()].sort(bySense);

  const line = ([form, rows]) => {
    const counts = groupBy(rows, senseOf);
    const cell = (sense) => {
      if (!counts.has(sense)) return element("td");
      const count = total(counts.get(sense));
      const share = count / total(rows);
      return element("td", { className: classOf(sense) }, element("button", {
        title: `${form} as ${sense}: ${whole(count)}`,
        style: { "--share": `${8 + 52 * share}%` },
        onclick: () => showExamplesOf(form, sense),
      }, share < 0.005 ? "·" : whole(100 * share)));
    };
    return element("tr", {},
      element("th", { scope: "row" }, form),
      element("td", { className: "count" }, whole(total(rows))),
      senses.map(cell));
  };
  const head = element("tr", {},
    element("th", { scope: "col" }, "Connective"),
    element("th", { scope: "col", className: "count" }, "Count"),
    senses.map(senseHeading));
  find("#connectives .body").replaceChildren(
    forms.length
      ? element("table", { className: "matrix" },
        element("thead", {}, head),
        element("tbody", {}, forms.slice(0, connectivesShown).map(line)))
      : element("p", { className: "note" }, "These relations have no connective."));
  offerMore("connectives", forms.length - connectivesShown);
}

function setUpConnectives() {
  find("#connectives .more").onclick = () => {
    connectivesShown += 2 * CONNECTIVES_A_PAGE;
    showConnectives();
  };
  offerCsv("connectives", () => [
    ["type", "connective", "sense", "relations"],
    ...data.connectives.map((row) => [row.type, row.form, row.sense, row.count]),
  ]);
}
