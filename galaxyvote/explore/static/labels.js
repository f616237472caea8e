// Labelling. A label shows on its card only once the server has said that it is on disk.
"use strict";

const RANK_AFTER = 10; // labels
const STARTING_CLASSES = ["yes", "no"];
const kept = (name) => JSON.parse(sessionStorage.getItem(name) ?? "[]");
const keep = (name, value) => sessionStorage.setItem(name, JSON.stringify(value));

let classes = kept("classes"); // in the order of their keys
let counts = new Map();
const done = kept("done"); // for undo: the id and the label that it had
let sinceRanking = 0;
let saving = Promise.resolve(); // labels are sent one at a time, in the order in which they were given

function inTurn(work) {
  saving = saving.then(work).catch((error) => {
    byId("saved").textContent = "Not saved";
    notice(error.message);
  });
}

async function save(id, label) {
  byId("saved").textContent = "Saving…";
  const { previous } = await ask("api/label", { body: { id, label } });
  byId("saved").textContent = "Saved";
  notice("");
  updateCard(id, label);
  return previous;
}

function label(galaxy, name) {
  inTurn(async () => {
    const previous = await save(galaxy.id, name);
    if (previous !== name) done.push({ id: galaxy.id, previous });
    keep("done", done);
    showTally();
    if (ranksByLabels() && ++sinceRanking >= RANK_AFTER) await change();
  });
}

function undo() {
  inTurn(async () => {
    if (!done.length) return;
    const { id, previous } = done.at(-1);
    await save(id, previous);
    done.pop();
    keep("done", done);
    if (!moveTo(shown.findIndex((galaxy) => galaxy.id === id))) await change();
    showTally();
  });
}

async function addClass(name) {
  await ask("api/class", { query: { name } });
  const untouched = !counts.size && classes.join() === STARTING_CLASSES.join();
  if (untouched) classes = name === "other" ? [name] : [name, "other"];
  else if (!classes.includes(name)) classes.push(name);
  await showTally();
  shown.forEach((galaxy) => updateCard(galaxy.id, galaxy.label));
}

async function showTally() {
  const tally = await ask("api/tally", { query: { wanted: view.wanted } });
  counts = new Map(tally.counts);
  const stored = [...counts.keys()].sort((one, other) => isRejection(one) - isRejection(other));
  classes = [...new Set([...classes, ...stored])];
  if (!classes.length) classes = [...STARTING_CLASSES];
  keep("classes", classes);
  if (!classes.includes(view.wanted)) {
    view.wanted = classes[0];
    return showTally();
  }
  byId("classes").replaceChildren(...classes.map(classRow));
  byId("undo").disabled = !done.length;
  byId("estimates").textContent = estimates(tally);
}

const isRejection = (name) => /^(no|not|non|other|0)\b/i.test(name);

function classRow(name, index) {
  const seek = async () => {
    await change({ wanted: name });
    showTally();
  };
  return element("div", { className: "row" },
    element("span", { title: name }, index < 9 && element("kbd", {}, index + 1), " ", name),
    element("span", { className: "quiet" }, number(counts.get(name) ?? 0)),
    element("label", { className: "quiet", title: "The class to rank by" },
      element("input", { type: "radio", name: "wanted", checked: name === view.wanted, onchange: seek }), "find"));
}

function estimates({ fair, share, purity, completeness }) {
  if (!fair) return "A ranking by your labels mixes in random galaxies. Label every one of them, for fair estimates here.";
  const percent = (value) => Math.round(100 * value);
  const ranged = (score) => `${percent(score.value)} % (${percent(score.low)} to ${percent(score.high)})`;
  const ofTheCut = [purity && `purity ${ranged(purity)}`, completeness && `completeness ${ranged(completeness)}`].filter(Boolean);
  return `From ${number(fair)} random ${fair === 1 ? "galaxy" : "galaxies"}: ${ranged(share)} are ${view.wanted}. ` +
    (ofTheCut.length ? `A cut at 0.5 has ${ofTheCut.join(" and ")}.` : "Purity and completeness need more random labels.");
}
