// The groups side by side: one sense as bars, and all senses as a table.

function groupBars(rates, sense) {
  const rows = rates
    .filter((row) => row.sense === sense)
    .sort((a, b) => b.rate - a.rate)
    .map((row) => {
      const { documents, words } = data.groups.find(({ group }) => group === row.group);
      const size = `${whole(documents)} document${documents === 1 ? "" : "s"}, ${whole(words)} words`;
      return {
        ...row,
        label: [groupName(row.group), element("small", {}, size)],
        colour: row.group === ALL ? "Other corpus" : sense === ALL ? "Plain" : classOf(sense),
      };
    });
  return [rows.map((row) => row.group), rateTable(data.by.title, rows)];
}

function groupProfiles(rates, groups) {
  const overall = senseRates();
  const cell = (group, { sense, rate: usual }) => {
    const { rate, low, high } = rates.find((row) => row.group === group && row.sense === sense);
    const known = high !== null;
    const side = known && low > usual ? "above" : known && high < usual ? "below" : "usual";
    const strength = Math.min(1, Math.abs(Math.log2(rate / usual)));
    return element("td", { className: side }, element("button", {
      title: `${sense} in ${groupName(group)}: ${decimal(rate)}, against ${decimal(usual)} overall`,
      style: { "--share": `${10 + 45 * strength}%` },
      onclick: () => {
        find("#compared-sense").value = sense;
        showComparison();
        find("#comparison").scrollIntoView();
      },
    }, rate.toFixed(usual < 1 ? 2 : 1)));
  };
  const line = (group) => element("tr", { className: group === ALL ? "corpus" : "" },
    element("th", { scope: "row" }, groupName(group)), overall.map((row) => cell(group, row)));
  return element("table", { className: "matrix" },
    element("thead", {}, element("tr", {},
      element("th", { scope: "col" }, data.by.title), overall.map((row) => senseHeading(row.sense)))),
    element("tbody", {}, groups.map(line)));
}

function showComparison() {
  const select = find("#compared-sense");
  offer(select, [[ALL, "All senses"], ...senseRates().map((row) => [row.sense, row.sense])]);
  const rates = data.rates.filter((row) =>
    row.type === chosenType() && [0, chosenLevel()].includes(row.level));
  const [groups, bars] = groupBars(rates, select.value);
  find("#comparison .body").replaceChildren(bars);
  find("#profiles").replaceChildren(groupProfiles(rates, groups));
}

function setUpComparison() {
  find("#comparison").hidden = find("#comparison-link").hidden = false;
  find("#comparison h2").textContent = `Comparison by ${data.by.title}`;
  find("#compared-sense").onchange = showComparison;
  offerCsv("comparison", () => [
    [data.by.title, "documents", "words", ...RATE_COLUMNS],
    ...data.groups.flatMap(({ group, documents, words }) =>
      data.rates
        .filter((row) => row.group === group && group !== ALL)
        .map((row) => [groupName(group), documents, words, ...rateCells(row)])),
  ]);
}
