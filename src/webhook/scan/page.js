"use strict";
// Everything from the cluster goes into the page as a text node, never as markup.

const fleet = JSON.parse(document.getElementById("fleet").textContent);
const filters = document.getElementById("filters");
const PAGE = 250;
const WORST_FIRST = ["stalled", "upgrading", "waiting", "rolling", "scaling", "provisioning", "settled", ""];

function element(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children);
  return node;
}

function finding({ rule, action, message }) {
  const [headline, ...rest] = message.split("\n");
  const summary = element("summary", "", element("b", action, rule), " ", headline.replace(`[${rule}] `, ""));
  return element("details", "", summary, element("pre", "", rest.join("\n")));
}

const has = (row, action) => row.findings.some((it) => it.action === action);
const severity = (row) => (has(row, "deny") ? 0 : has(row, "warn") ? 1 : 2);
const urgency = (row) => WORST_FIRST.indexOf(row.activity);

const COLUMNS = [
  { title: "Cluster", key: (row) => `${row.cluster} ${row.namespace}`, cell: (row) => [row.cluster, element("small", "", row.namespace)] },
  { title: "Object", key: (row) => row.name, cell: (row) => [row.name, element("small", "", row.kind)] },
  { title: "Runs", key: (row) => row.runs, cell: (row) => [row.runs] },
  { title: "Asks for", key: (row) => row.asks, cell: (row) => [row.asks] },
  { title: "Activity", key: urgency, cell: (row) => [element("span", row.activity, row.activity), element("small", "", row.progress)] },
  { title: "For", key: (row) => -row.ageSeconds, cell: (row) => [row.age] },
  { title: "Findings", key: (row) => severity(row) * WORST_FIRST.length + urgency(row), cell: (row) => row.findings.map(finding) },
];

const view = { column: COLUMNS.at(-1), direction: 1, shown: PAGE };

// Numeric collation puts v1.9 before v1.10.
const collator = new Intl.Collator("en", { numeric: true });
const compare = (a, b) => (typeof a === "number" ? a - b : collator.compare(a, b));

function matching() {
  const { text, activity, rule } = Object.fromEntries(new FormData(filters));
  const words = text.toLowerCase().split(/\s+/);
  return fleet.rows.filter((row) =>
    words.every((word) => row.searchable.includes(word)) &&
    (!activity || row.activity === activity) &&
    (!rule || row.findings.some((it) => rule === "*" || it.rule === rule)));
}

function draw() {
  const { column, direction, shown } = view;
  const rows = matching().sort((a, b) => direction * compare(column.key(a), column.key(b)));
  const line = (row) => element("tr", "", ...COLUMNS.map((it) => element("td", "", ...it.cell(row))));
  document.getElementById("rows").replaceChildren(...rows.slice(0, shown).map(line));
  document.getElementById("count").textContent = `${rows.length} of ${fleet.rows.length} objects`;
  document.getElementById("more").hidden = rows.length <= shown;
  for (const it of COLUMNS) {
    it.header.ariaSort = it !== column ? null : direction > 0 ? "ascending" : "descending";
  }
}

function change(update) {
  Object.assign(view, { shown: PAGE }, update);
  draw();
}

function offer(select, values) {
  select.append(...[...new Set(values)].filter(Boolean).sort().map((value) => new Option(value)));
}

for (const row of fleet.rows) {
  const fields = [row.namespace, row.cluster, row.name, row.kind, row.runs, row.asks, row.activity];
  row.searchable = [...fields, ...row.findings.map((it) => it.message)].join(" ").toLowerCase();
}
for (const column of COLUMNS) {
  const button = element("button", "", column.title);
  button.onclick = () => change({ column, direction: view.column === column ? -view.direction : 1 });
  column.header = element("th", "", button);
  document.getElementById("columns").append(column.header);
}
for (const { label, count, tone } of fleet.totals) {
  const total = element("div", "", element("dt", "", label), element("dd", count ? tone : "", String(count)));
  document.getElementById("totals").append(total);
}
offer(filters.elements.activity, fleet.rows.map((row) => row.activity));
offer(filters.elements.rule, fleet.rows.flatMap((row) => row.findings.map((it) => it.rule)));
document.getElementById("time").textContent = fleet.time;
document.getElementById("more").onclick = () => change({ shown: view.shown + PAGE });
filters.oninput = () => change({});
filters.onsubmit = (event) => event.preventDefault();
draw();
