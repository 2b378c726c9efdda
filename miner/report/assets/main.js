// Draws the page, and again whenever the type or the sense level changes.

function show() {
  showRates();
  showConnectives();
  if (data.by) showComparison();
  showConfidence();
  showExamples();
}

offer(find("#type"), [[ALL, "All"], ...minedTypes.map((type) => [type, TYPE_NAMES.get(type)])]);
find("nav").onchange = show;
showHeadline();
setUpRates();
setUpConnectives();
if (data.by) setUpComparison();
setUpRun();
setUpExamples();
show();
