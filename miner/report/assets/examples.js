// The searchable examples.

const EXAMPLES_A_PAGE = 20;
let examplesShown = EXAMPLES_A_PAGE;

const fold = (text) => text.toLowerCase().replaceAll("’", "'");
const textOf = (example, role) =>
  example.pieces.filter((piece) => piece[0] === role).map((piece) => piece[1]).join(" ");

function matchingExamples() {
  const [form, sense, group] = ["form", "sense", "group"].map((name) => find(`#example-${name}`).value);
  const words = fold(find("#search").value).split(/\s+/);
  return data.examples.filter((example) =>
    ofChosenType(example) &&
    (form === ALL || formLabel(example) === form) &&
    (sense === ALL || atLevel(example.sense, chosenLevel()) === sense) &&
    (group === ALL || example.group === group) &&
    words.every((word) => example.searchable.includes(word)));
}

function exampleItem(example) {
  const pieces = example.pieces.map(([role, text]) =>
    role === "gap" ? text : element("mark", { className: role }, text));
  const facts = [TYPE_NAMES.get(example.type), `confidence ${example.confidence.toFixed(2)}`];
  if (data.by) facts.push(groupName(example.group));
  return element("li", { className: classOf(example.sense) },
    element("p", { className: "passage", dir: "auto" }, pieces),
    element("p", { className: "about" },
      element("b", {}, example.sense), [...facts, example.doc_id].map((fact) => element("span", {}, fact))));
}

function showExamples(count = EXAMPLES_A_PAGE) {
  const examples = data.examples.filter(ofChosenType);
  const distinct = (keyOf) => [...groupBy(examples, keyOf).keys()].filter(Boolean);
  const senses = distinct((example) => atLevel(example.sense, chosenLevel())).sort(bySense);
  const choices = (all, values, name = String) => [[ALL, all], ...values.map((v) => [v, name(v)])];
  offer(find("#example-form"), choices("All connectives", distinct(formLabel).sort()));
  offer(find("#example-sense"), choices("All senses", senses));
  offer(find("#example-group"), choices("All groups", distinct((e) => e.group).sort((a, b) => a - b), groupName));

  const found = matchingExamples();
  examplesShown = count;
  find("#found").textContent = data.examples.length
    ? `${whole(found.length)} of ${whole(data.examples.length)} examples`
    : "This report holds no examples.";
  find("#examples .body").replaceChildren(...found.slice(0, count).map(exampleItem));
  offerMore("examples", found.length - count);
}

function showExamplesOf(form, sense) {
  find("#search").value = find("#example-group").value = ALL;
  find("#example-form").value = form;
  find("#example-sense").value = sense;
  showExamples();
  find("#examples").scrollIntoView();
}

function setUpExamples() {
  for (const example of data.examples) {
    example.searchable = fold(`${example.pieces.map((piece) => piece[1]).join("")} ${example.doc_id}`);
  }
  find("#example-group").hidden = !data.by;
  find("#examples .controls").oninput = () => showExamples();
  find("#examples .more").onclick = () => showExamples(examplesShown + 2 * EXAMPLES_A_PAGE);
  offerCsv("examples", () => [
    ["doc_id", "type", "connective", "sense", "confidence", "arg1", "arg2"],
    ...matchingExamples().map((e) =>
      [e.doc_id, e.type, e.form, e.sense, e.confidence, textOf(e, "arg1"), textOf(e, "arg2")]),
  ]);
}
