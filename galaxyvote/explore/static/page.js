// The grid, its order, and the keys.
"use strict";

const PAGE = 120; // galaxies at a time
const IN_A_FIGURE = 30;
let survey = null;
let shown = []; // the galaxies in the grid
let current = 0;
let total = 0;
let fetched = 0;
let latest = 0; // counts the changes of view, so that a late answer to an earlier one is dropped
let loading = false;
const exampleRows = new Map(kept("examples")); // by id, for their thumbnails
const uploads = []; // the addresses of the user's own example pictures

const ranksByLabels = () => ["likeliest", "uncertain"].includes(view.order);

async function change(changes = {}) {
  Object.assign(view, changes);
  history.replaceState(null, "", `#${encodeURIComponent(JSON.stringify({ ...view, pictures: [] }))}`);
  showOrder();
  const asked = ++latest;
  const page = await ask("api/view", { body: { ...view, count: PAGE } }).catch((error) => {
    if ([LOST, RESTARTED].includes(error.message)) throw error;
    return { total: 0, galaxies: [], why: error.message };
  });
  if (asked !== latest) return;
  notice("");
  [shown, total, fetched, sinceRanking] = [[], page.total, 0, 0];
  byId("grid").replaceChildren();
  append(page.galaxies);
  if (page.histograms) showCuts(page.histograms);
  byId("total").textContent = `${number(total)} of ${number(survey.count)} galaxies${ranksByLabels() ? " to label" : ""}`;
  byId("empty").hidden = total > 0;
  byId("empty").textContent = page.why ?? (ranksByLabels() ? "No galaxy without a label passes these filters." : "No galaxy passes these filters.");
  document.querySelector("main").scrollTop = 0;
  current = 0;
  moveTo(0, false);
}

async function loadMore() {
  if (loading || !shown.length || fetched >= total) return;
  loading = true;
  const asked = latest;
  const page = await ask("api/view", { body: { ...view, start: fetched, count: PAGE } }).finally(() => (loading = false));
  if (asked === latest) append(page.galaxies);
}

function append(galaxies) {
  const there = new Set(shown.map((galaxy) => galaxy.row));
  const others = galaxies.filter((galaxy) => !there.has(galaxy.row));
  fetched += PAGE;
  shown.push(...others);
  byId("grid").append(...others.map(card));
  nearTheEnd.unobserve(byId("more")); // so that a tall screen is filled
  nearTheEnd.observe(byId("more"));
}

function card(galaxy) {
  const open = () => {
    moveTo(shown.indexOf(galaxy), false);
    openGalaxy(galaxy.row);
  };
  return element("figure", { className: "card", onclick: open },
    element("img", { src: address(`picture/thumbnail/${galaxy.row}`), alt: "", loading: "lazy" }),
    ...overlays(galaxy),
    element("figcaption", { title: `${galaxy.id}: ${galaxy.caption}` },
      element("div", { className: "row" }, element("span", {}, galaxy.id), element("span", {}, galaxy.value.slice(0, 12))),
      element("div", { className: "grow" }, galaxy.caption || "\u00a0")));
}

function overlays(galaxy) {
  const tag = (kind, text) => text && element("span", { className: `tag ${kind}` }, text);
  const choice = (name) => element("button", {
    title: `Label it ${name}`,
    onclick: (event) => {
      event.stopPropagation();
      label(galaxy, galaxy.label === name ? "" : name);
    },
  }, name);
  return [
    element("div", { className: "tags" }, tag(galaxy.label === view.wanted ? "label wanted" : "label", galaxy.label),
      tag("random", galaxy.random && "random"), tag("flag", spoken(galaxy.flags))),
    element("div", { className: "choices" }, ...classes.slice(0, 9).map(choice)),
  ];
}

function updateCard(id, name) {
  const index = shown.findIndex((galaxy) => galaxy.id === id);
  if (index < 0) return;
  shown[index].label = name;
  const [, tags, choices] = byId("grid").children[index].children;
  const [newTags, newChoices] = overlays(shown[index]);
  tags.replaceWith(newTags);
  choices.replaceWith(newChoices);
}

function moveTo(index, follow = true) {
  const cards = byId("grid").children;
  if (!cards[index]) return false;
  cards[current]?.classList.remove("current");
  cards[(current = index)].classList.add("current");
  cards[index].scrollIntoView({ block: "nearest" });
  if (follow && opened !== null) openGalaxy(shown[index].row);
  return true;
}

function searchFrom(galaxy) {
  keep("examples", [...exampleRows.set(galaxy.id, galaxy.row)]);
  change({ order: "similar", examples: [...new Set([...view.examples, galaxy.id])] });
}

function showOrder() {
  byId("order").value = view.order;
  byId("column").value = view.column ?? "";
  byId("direction").textContent = view.descending ? "High first" : "Low first";
  byId("direction").disabled = !view.column;
  byId("by-column").hidden = view.order !== "column";
  byId("by-examples").hidden = view.order !== "similar";
  const example = (src, name, remove) => element("img", { src, alt: name, title: `${name}. Click to remove it`, onclick: remove });
  byId("examples").replaceChildren(
    ...view.examples.map((id) => example(address(`picture/thumbnail/${exampleRows.get(id)}`), id,
      () => change({ examples: view.examples.filter((other) => other !== id) }))),
    ...uploads.map(({ src, name }, index) => example(src, name, () => {
      uploads.splice(index, 1);
      change({ pictures: view.pictures.filter((_, other) => other !== index) });
    })));
}

async function upload(file) {
  const { direction } = await ask("api/example", { body: file });
  uploads.push({ src: URL.createObjectURL(file), name: file.name });
  await change({ pictures: [...view.pictures, direction] });
}

async function download(suffix) {
  const response = await request(`api/save/${suffix}`, { body: { ...view, count: IN_A_FIGURE } });
  element("a", { href: URL.createObjectURL(await response.blob()), download: `selection.${suffix}` }).click();
}

function rank() {
  inTurn(() => change({ order: ranksByLabels() ? view.order : "likeliest" }));
}

function onKey(event) {
  const typing = event.target.matches("select, input:not([type=checkbox], [type=radio])");
  const key = event.key.toLowerCase(), galaxy = shown[current];
  if (typing || event.altKey || ((event.ctrlKey || event.metaKey) && key !== "z")) return;
  if (key === "enter" && event.target.matches(":is(button, summary):focus-visible")) return;
  const across = getComputedStyle(byId("grid")).gridTemplateColumns.split(" ").length;
  const steps = { arrowleft: -1, arrowright: 1, arrowup: -across, arrowdown: across };
  if (key in steps) moveTo(current + steps[key]);
  else if (key === "escape") closeGalaxy();
  else if (key === "z") undo();
  else if (key === "r") rank();
  else if (galaxy && key === "enter") openGalaxy(galaxy.row);
  else if (galaxy && key === "s") searchFrom(galaxy);
  else if (galaxy && key === "0") label(galaxy, "");
  else if (galaxy && /^[1-9]$/.test(key) && classes[key - 1] && !event.repeat) {
    label(galaxy, classes[key - 1]);
    moveTo(current + 1);
  } else return;
  event.preventDefault();
}

// Calls `use` with a menu's choice, and gives the keys back to the grid.
function onChoice(id, use, resets = false) {
  byId(id).onchange = ({ target }) => {
    const { value } = target;
    if (resets) target.value = "";
    target.blur();
    if (value || !resets) use(value);
  };
}

const nearTheEnd = new IntersectionObserver((entries) => entries.at(-1).isIntersecting && loadMore(),
  { root: document.querySelector("main"), rootMargin: "800px" });

async function start() {
  survey = await ask("api/survey");
  document.title = `${survey.name} · galaxyvote`;
  byId("source").textContent = survey.name;
  byId("command").textContent = survey.command;
  byId("saved").title = survey.labels;
  columnOptions(byId("column"), "As in the source", survey.columns);
  columnOptions(byId("add-cut"), "Add a filter…", survey.columns);
  onChoice("order", (order) => change({ order }));
  onChoice("column", (column) => change({ column: column || null }));
  onChoice("add-cut", (column) => change({ cuts: [...view.cuts.filter((cut) => cut.column !== column), { column }] }), true);
  onChoice("save", download, true);
  byId("direction").onclick = () => change({ descending: !view.descending });
  byId("upload").onchange = ({ target }) => upload(target.files[0]).finally(() => (target.value = ""));
  byId("rank").onclick = rank;
  byId("undo").onclick = undo;
  byId("new-class").onsubmit = async (event) => {
    event.preventDefault();
    await addClass(byId("class-name").value.trim());
    byId("class-name").value = "";
    byId("class-name").blur();
  };
  addEventListener("keydown", onKey);

  if (location.hash) Object.assign(view, JSON.parse(decodeURIComponent(location.hash.slice(1))));
  view.cuts = view.cuts.filter((cut) => survey.columns.some(({ name }) => name === cut.column));
  await showTally();
  await change();
}

start();
