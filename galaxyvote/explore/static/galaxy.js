// One galaxy: its pictures, its answers along the tree, and its neighbours.
"use strict";

const SELDOM_ASKED = 0.3;
let opened = null; // the row in the panel
let explained = null; // the answer whose evidence the user chose to see

function closeGalaxy() {
  opened = null;
  byId("galaxy").hidden = true;
}

async function openGalaxy(row) {
  opened = row;
  const galaxy = await ask(`api/galaxy/${row}`);
  if (opened !== row) return;
  const picture = (kind, caption) => element("figure", {},
    element("img", { src: address(`picture/${kind}/${row}`), alt: caption }), element("figcaption", {}, caption));
  const evidence = element("figure", { id: "evidence" });
  const neighbour = (other) => element("img", {
    src: address(`picture/thumbnail/${other.row}`), alt: other.id, title: `${other.id}: ${other.caption}`,
    onclick: () => openGalaxy(other.row),
  });
  byId("galaxy").replaceChildren(
    element("h2", { className: "row" }, element("span", { title: galaxy.id }, galaxy.id),
      element("button", { onclick: () => searchFrom(galaxy), disabled: !galaxy.questions.length }, "Search from it"),
      element("button", { className: "plain", title: "Close", onclick: closeGalaxy }, "✕")),
    element("p", {}, galaxy.caption, " ", galaxy.flags && element("span", { className: "tag flag" }, spoken(galaxy.flags))),
    element("div", { className: "pictures" }, picture("whole", "The cutout"), picture("seen", "What the network saw"), evidence),
    element("dl", {}, ...galaxy.facts.flatMap(([name, value]) => [element("dt", {}, name), element("dd", {}, value)])));
  if (galaxy.questions.length) {
    byId("galaxy").append(
      element("h2", {}, "Nearest neighbours"),
      element("div", { className: "neighbours" }, ...galaxy.neighbours.map(neighbour)),
      element("h2", {}, "Answers"),
      element("p", { className: "quiet" }, "With 90 % intervals. Click one to see its evidence."),
      ...galaxy.questions.map((question) => questionPanel(row, question)));
    const first = galaxy.questions[0].answers.reduce((best, answer) => (answer.value > best.value ? answer : best));
    showEvidence(row, explained ?? first.column);
  }
  byId("galaxy").hidden = false;
}

function showEvidence(row, column) {
  byId("evidence").replaceChildren(
    element("img", { src: address(`picture/evidence/${row}`, { answer: column }), alt: "Evidence map" }),
    element("figcaption", {}, `${column}: orange for, blue against`));
  for (const button of document.querySelectorAll(".answer")) button.classList.toggle("chosen", button.value === column);
}

function questionPanel(row, question) {
  const digits = (value) => (question.shares ? value.toFixed(2) : Number(value.toPrecision(3)).toString());
  const percent = (value) => `${100 * value}%`;
  const answerRow = ({ name, column, value, low, high }) => {
    const meter = element("div", { className: question.shares ? "meter" : "" });
    if (question.shares && low !== null) meter.append(element("div", { style: { left: percent(low), width: percent(high - low) } }));
    if (question.shares) meter.append(element("div", { className: "mark", style: { left: percent(value) } }));
    const choose = () => {
      showEvidence(row, (explained = column));
      byId("evidence").scrollIntoView({ block: "nearest" });
    };
    return element("button", { className: "answer plain", value: column, onclick: choose },
      element("span", { className: "grow", title: name }, spoken(name)), meter,
      element("span", {}, digits(value ?? NaN), low !== null && element("span", { className: "quiet" }, ` ${digits(low)} to ${digits(high)}`)));
  };
  const rows = question.answers.map(answerRow);
  if (!question.name) return element("div", {}, ...rows);
  const seldom = question.asked < SELDOM_ASKED;
  return element("details", { className: `question ${seldom ? "unasked" : ""}`, open: !seldom, style: { marginLeft: `${0.6 * question.depth}rem` } },
    element("summary", {}, spoken(question.name), element("span", { className: "quiet" }, `${Math.round(100 * question.asked)} % are asked`)),
    ...rows);
}
