"use strict";
// Everything from the cluster goes into the page as a text node, never as markup.

const { time, status, findings } = JSON.parse(document.getElementById("fleet").textContent);
const filters = document.getElementById("filters");
const WORST_FIRST = ["stalled", "upgrading", "rolling", "waiting", "queued", "provisioning", "scaling", "settled"];
const RELOAD_SECONDS = 15;
const STALE_SECONDS = 300;

// The address keeps the filters and what is unfolded, so that a reload or a shared link shows the same.
const view = new URLSearchParams(location.hash.slice(1));
function remember(key, value) {
  if (value) view.set(key, value);
  else view.delete(key);
  history.replaceState(null, "", `#${view}`);
}

function element(spec, ...children) {
  const [tag, ...classes] = spec.split(".");
  const node = document.createElement(tag);
  node.classList.add(...classes);
  node.append(...children.flat().filter(Boolean));
  return node;
}

function duration(seconds) {
  const parts = [[seconds / 86400, "d"], [(seconds / 3600) % 24, "h"], [(seconds / 60) % 60, "m"]];
  const first = parts.findIndex(([count]) => count >= 1);
  if (first < 0) return `${Math.max(0, Math.floor(seconds))}s`;
  const shown = parts.slice(first, first + 2).filter(([count]) => count >= 1);
  return shown.map(([count, unit]) => Math.floor(count) + unit).join("");
}

const secondsBefore = (moment) => (Date.parse(time) - Date.parse(moment)) / 1000;
const sentence = (...parts) => parts.filter(Boolean).join(" · ");
const versions = (row) => [row.from, row.to].filter(Boolean).join(" → ");
const nameOf = ({ object }) => element("span", element("span.name", object.name), " ", element("small", object.namespace));
const section = (title, content) => content && element("section", element("h2", title), content);

// `shares` are pairs of a state and a weight. A share with no state stays empty.
function bar(shares, kind = "") {
  const share = ([state, weight]) => {
    const node = element(state ? `i.${state}` : "span");
    node.style.flexGrow = weight;
    return node;
  };
  return element(`div.bar${kind}`, shares.filter(([, weight]) => weight > 0).map(share));
}

function foldable(spec, key, summary, content) {
  const node = element(spec, element("summary", summary), content);
  node.open = view.has(key);
  node.ontoggle = () => remember(key, node.open && "1");
  return node;
}

// The first few of `items`, laid out by `layOut`, and a button for more.
function some(key, items, few, layOut) {
  if (!items.length) return null;
  const shown = Number(view.get(key)) || few;
  const more = items.length > shown && element("button", `Show more (${items.length - shown} not shown)`);
  if (more) more.onclick = () => (remember(key, shown + 100), draw());
  return element("div", layOut(items.slice(0, shown)), more);
}

// A cluster's own progress, or else that of the member which is moving.
function progress(row) {
  const moving = [row, ...row.members].find((member) => member.total && member.activity !== "settled");
  if (!moving) return null;
  const { done, total, secondsSpent, activity } = moving;
  const secondsLeft = activity !== "stalled" && Math.max(...[row, ...row.members].map((member) => member.secondsLeft));
  const clock = secondsLeft ? `${duration(secondsLeft)} left` : secondsSpent && `for ${duration(secondsSpent)}`;
  return element("div.line", bar([[activity, done], [null, total - done]]), element("small", sentence(`${done}/${total}`, clock)));
}

function reasons(row) {
  const stuck = row.stuckMachines.slice(0, 3).map(({ name, reason }) => `Machine ${name}: ${reason}`);
  return [...row.reasons, ...stuck];
}

function stalledCard(cluster) {
  const members = [cluster, ...cluster.members].filter((row) => row.activity === "stalled" && reasons(row).length);
  const explain = (row) => element("p", element("b", `${row.object.kind} ${row.object.name}: `), reasons(row).join("; "));
  const title = element("div.line", element("h3", nameOf(cluster)), element("small", sentence(cluster.stage, versions(cluster))));
  return element("div.card.stalled", title, progress(cluster), members.slice(0, 3).map(explain));
}

function clusterRow(cluster) {
  const heading = (row, name, state, asks) =>
    element("div.line", name, element("span", element("small", versions(row), asks && ` → ${asks}`), " ", element(`b.${state}`, state)));
  const member = (row) =>
    element("div", heading(row, element("small", `${row.object.kind} ${row.object.name}`), row.activity), row === cluster ? null : progress(row), reasons(row).map((text) => element("p", text)));
  const summary = [heading(cluster, nameOf(cluster), cluster.state, cluster.state === "queued" && cluster.queued.asks), progress(cluster)];
  return foldable("details.cluster", `open:${cluster.key}`, summary, [cluster, ...cluster.members].map(member));
}

function stageColumn({ policy, after, soakSeconds }, clusters) {
  const tally = (key) => [...Map.groupBy(clusters, key)].map(([value, group]) => [value, group.length]);
  const order = after ? sentence(`after ${after}`, soakSeconds && `soak ${duration(soakSeconds)}`) : policy && "goes first";
  const states = tally((cluster) => cluster.state);
  const runs = tally((cluster) => cluster.from ?? cluster.to).filter(([version]) => version).sort((a, b) => b[1] - a[1]);
  return element("div.card.stage",
    element("div.line", element("h3", policy ?? (status.stages.length ? "In no stage" : "All clusters")), element("small", order)),
    bar(states),
    element("p", element("small", sentence(...states.map(([state, count]) => `${count} ${state}`)) || "no clusters")),
    element("p", element("small", sentence(...runs.slice(0, 3).map(([version, count]) => `${count} on ${version}`), runs.length > 3 && "…"))),
    some(`stage:${policy}`, clusters, status.stages.length ? 8 : 24, (shown) => element("div.clusters", shown.map(clusterRow))));
}

function stageColumns(clusters) {
  const byStage = Map.groupBy(clusters, (cluster) => cluster.stage);
  const stages = [...status.stages, ...(byStage.has(undefined) || !status.stages.length ? [{}] : [])];
  return element("div.stages", stages.map((stage) => stageColumn(stage, byStage.get(stage.policy) ?? [])));
}

function paceCard({ policy, lines, clustersAtOnce, slotsTakenBy, frozenUntil, windowOpen }) {
  const slot = (_, index) => element(index < slotsTakenBy.length ? "i.upgrading" : "i");
  const state = frozenUntil ? element("b.stalled", "frozen") : windowOpen === false && element("b.waiting", "window closed");
  // The lines about single clusters repeat what the stages show.
  const general = lines.filter((line) => !slotsTakenBy.some((cluster) => line.startsWith(cluster)));
  return element("div.card.pace",
    element("div.line", element("h3", policy), state),
    clustersAtOnce && element("div.bar.slots", Array.from({ length: Math.min(clustersAtOnce, 100) }, slot)),
    general.map((line) => element("p", line)));
}

function holdCard({ on, holder, reason, secondsLeft }) {
  const title = element("div.line", element("h3", on), element("b.waiting", "held"));
  return element("div.card.pace", title, element("p", `by ${holder}, for another ${duration(secondsLeft)}: ${reason}`));
}

// One row for all the clusters that ask for the same thing and wait for the same reason.
function queueTable(groups) {
  const line = (clusters) => {
    const { asks, since, rule, waitsFor } = clusters[0].queued;
    const names = clusters.slice(0, 4).map((cluster) => cluster.object.name).join(", ");
    const who = [names, clusters.length > 4 && element("b", ` and ${clusters.length - 4} more`)];
    const cells = [who, asks, duration(secondsBefore(since)), [element("b.queued", rule), " ", waitsFor]];
    return element("tr", cells.map((cell) => element("td", cell)));
  };
  const head = element("tr", ["Clusters", "Ask for", "Longest", "Wait because"].map((title) => element("th", title)));
  return element("div.card", element("table", element("thead", head), element("tbody", groups.map(line))));
}

function findingRow({ rule, action, message }) {
  const [headline, ...rest] = message.split("\n");
  const summary = [element(`b.${action}`, rule), " ", headline.replace(`[${rule}] `, "")];
  return foldable("details.finding", `open:${headline}`, summary, element("pre", rest.join("\n")));
}

const urgency = (state) => WORST_FIRST.indexOf(state);
const collator = new Intl.Collator("en", { numeric: true });
const textsIn = (value) => (typeof value === "string" ? [value] : Object.values(value ?? 0).flatMap(textsIn));
const all = [...status.clusters, ...status.withoutCluster];
for (const cluster of all) {
  const states = [cluster, ...cluster.members].map((row) => row.activity).concat(cluster.queued ? ["queued"] : []);
  cluster.state = WORST_FIRST.find((state) => states.includes(state));
  cluster.key = `${cluster.object.namespace}/${cluster.object.name}`;
  cluster.searchable = textsIn(cluster).join(" ").toLowerCase();
}
all.sort((a, b) => urgency(a.state) - urgency(b.state) || collator.compare(a.key, b.key));
findings.sort((a, b) => collator.compare(a.action, b.action));

function draw() {
  const { text, state } = Object.fromEntries(new FormData(filters));
  const words = text.toLowerCase().split(/\s+/);
  const matches = (searchable) => words.every((word) => searchable.includes(word));
  const clusters = all.filter((cluster) => matches(cluster.searchable) && (!state || cluster.state === state));
  const stalled = clusters.filter((cluster) => cluster.state === "stalled");
  const queued = clusters.filter((cluster) => cluster.queued).sort((a, b) => Date.parse(a.queued.since) - Date.parse(b.queued.since));
  const found = findings.filter(({ message }) => matches(message.toLowerCase()));
  const paces = [...status.holds.map(holdCard), ...(status.pace ?? []).map(paceCard)];
  const sections = [
    section("Stalled", some("stalled", stalled, 3, (shown) => element("div.cards", shown.map(stalledCard)))),
    section(status.stages.length ? "Stages" : "Clusters", stageColumns(clusters)),
    section("Slots, windows and freezes", some("pace", paces, 6, (shown) => element("div.cards", shown))),
    section("Queue", some("queue", [...Map.groupBy(queued, ({ queued }) => queued.asks + queued.waitsFor).values()], 6, queueTable)),
    section("Findings", some("findings", found, 6, (shown) => element("div.card", shown.map(findingRow)))),
  ];
  document.getElementById("board").replaceChildren(...sections.filter(Boolean));
  document.getElementById("count").textContent = `${clusters.length} of ${all.length}`;
}

for (const [label, states] of [["Clusters", WORST_FIRST], ["Stalled", ["stalled"]], ["Rolling out", ["upgrading", "rolling"]], ["Waiting", ["waiting"]], ["Queued", ["queued"]], ["Settled", ["settled"]]]) {
  const count = all.filter((cluster) => states.includes(cluster.state)).length;
  const tone = count && states !== WORST_FIRST ? `.${states[0]}` : "";
  document.getElementById("totals").append(element("div", element("dt", label), element(`dd${tone}`, String(count))));
}

const age = -secondsBefore(new Date().toISOString());
const clock = document.getElementById("time");
clock.textContent = sentence(`upgrade-guard, as of ${time}`, age > STALE_SECONDS && `${duration(age)} old`);
clock.className = age > STALE_SECONDS ? "warn" : "";

filters.elements.state.append(...WORST_FIRST.map((state) => new Option(state)));
for (const field of [filters.elements.text, filters.elements.state]) field.value = view.get(field.name) ?? "";
filters.oninput = ({ target }) => (remember(target.name, target.value), draw());
filters.onsubmit = (event) => event.preventDefault();
draw();

// The file may have been written again. A reload waits while somebody types, clicks or has selected text.
let lastUse = 0;
onkeydown = onpointerdown = () => (lastUse = Date.now());
const reloads = setInterval(() => Date.now() - lastUse > RELOAD_SECONDS * 1000 && getSelection().isCollapsed && location.reload(), RELOAD_SECONDS * 1000);
