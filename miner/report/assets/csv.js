// Saving a section's table as CSV.

function csvCell(value) {
  if (typeof value !== "string") return value ?? "";
  // A spreadsheet would run text that starts like a formula.
  const text = /^(\s*[=+\-@＝＋－＠]|[\t\r\n])/.test(value) ? `'${value}` : value;
  return `"${text.replaceAll('"', '""')}"`;
}

/** Make the section's button save `rows()`: a header, then lists of strings and numbers. */
function offerCsv(section, rows) {
  find(`#${section} .csv`).onclick = () => {
    const lines = rows().map((row) => row.map(csvCell).join(",") + "\r\n");
    // Excel needs the byte-order mark to read UTF-8.
    const href = URL.createObjectURL(new Blob(["\ufeff", ...lines], { type: "text/csv" }));
    element("a", { href, download: `${section}.csv` }).click();
  };
}
