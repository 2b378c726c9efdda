// The headline figures, the spread of confidence, and the facts of the run.

const corpus = data.groups.find(({ group }) => group === ALL) ?? { documents: 0, words: 0 };
const MEASURES = new Map([["confidence", "relation"], ["argument_confidence", "arguments"]]);

function showHeadline() {
  document.title = find("h1").textContent = `Discourse relations in “${data.run.name}”`;
  find("#partial").hidden = !data.run.partial;
  const relations = total(data.connectives);
  const written = data.connectives.filter((row) => row.type === "explicit");
  const figures = [
    ["documents", whole(corpus.documents)],
    ["words", whole(corpus.words)],
    ["relations", whole(relations)],
    ["per 1,000 words", decimal((1000 * relations) / (corpus.words || 1))],
    ["distinct written connectives", whole(groupBy(written, (row) => row.form).size)],
  ];
  find("#headline").append(...figures.map(([name, value]) =>
    element("div", {}, element("dt", {}, name), element("dd", {}, value))));
}

function histogram(type, measure) {
  const rows = data.confidence.filter((row) => row.type === type && row.measure === measure);
  const tallest = Math.max(...rows.map((row) => row.count));
  const keptFrom = (bin) => (100 * total(rows.filter((row) => row.bin >= bin))) / total(rows);
  const bars = Array.from({ length: data.bins }, (_, bin) => {
    const count = rows.find((row) => row.bin === bin)?.count ?? 0;
    const from = (bin / data.bins).toFixed(2);
    const title = `${whole(count)} relations; a threshold of ${from} keeps ${whole(keptFrom(bin))}%`;
    return element("div", { title }, element("div", { style: { height: `${(100 * count) / tallest}%` } }));
  });
  const summary = `${whole(keptFrom(data.bins / 2))}% at 0.5 or above`;
  return element("figure", { hidden: !rows.length },
    element("figcaption", {}, `${TYPE_NAMES.get(type)}: the ${MEASURES.get(measure)}`,
      element("small", {}, summary)),
    element("div", { className: "histogram", role: "img", ariaLabel: summary }, bars),
    element("div", { className: "axis" }, ["0", "0.5", "1"].map((tick) => element("span", {}, tick))));
}

function showConfidence() {
  const types = minedTypes.filter((type) => ofChosenType({ type }));
  find("#confidence .body").replaceChildren(
    ...types.flatMap((type) => [...MEASURES.keys()].map((measure) => histogram(type, measure))));
}

function setUpRun() {
  const { run } = data;
  const { mining, startup } = run.seconds;
  const facts = [
    ["Input files", run.files],
    ["Documents mined", corpus.documents],
    ["Documents skipped", total(data.skipped)],
    ...data.skipped.map((row) => [`Skipped: ${row.skipped.replaceAll("_", " ")}`, row.count]),
    ["Words a second, without start-up", mining ? Math.round(run.words / mining) : "not recorded"],
    ["Seconds mining", Number(mining.toFixed(1))],
    ["Seconds starting up", Number(startup.toFixed(1))],
    ["Device", run.device],
    ["Started", run.started],
    ["Relations sought", run.relations],
    ["Least confidence kept", run.min_confidence],
    ...Object.entries(run.models),
  ];
  find("#run .body").append(element("table", { className: "facts" }, element("tbody", {},
    facts.map(([name, value]) => element("tr", {},
      element("th", { scope: "row" }, name), element("td", {}, value.toLocaleString("en")))))));
  offerCsv("run", () => [["fact", "value"], ...facts]);
  offerCsv("confidence", () => [
    ["measure", "type", "from", "to", "relations"],
    ...data.confidence.map(({ measure, type, bin, count }) =>
      [measure, type, bin / data.bins, (bin + 1) / data.bins, count]),
  ]);
}
