// What the page's other scripts share. Users' text only ever enters the page as text nodes.
"use strict";

const TOKEN = new URLSearchParams(location.search).get("token");
const LOST = "The connection to galaxyvote is lost, so nothing more is saved. Is it still running, and is the ssh tunnel open?";
const RESTARTED = "galaxyvote has been started again. Open the new address that it printed.";

// The selection and its order. It is kept in the address, so a reload shows the same.
const view = { cuts: [], order: "column", column: null, descending: true, examples: [], pictures: [], wanted: "" };

const byId = (id) => document.getElementById(id);
const number = (value) => value.toLocaleString("en");
const spoken = (name) => name.replaceAll("_", " ");

function element(tag, properties = {}, ...children) {
  const { style, ...others } = properties;
  const made = Object.assign(document.createElement(tag), others);
  Object.assign(made.style, style);
  made.append(...children.filter((child) => child || child === 0));
  return made;
}

const address = (path, query = {}) => `${path}?${new URLSearchParams({ ...query, token: TOKEN })}`;

function notice(message) {
  byId("notice").textContent = message;
  byId("notice").hidden = !message;
}

async function request(path, { query, body } = {}) {
  const options = body ? { method: "POST", body: body instanceof Blob ? body : JSON.stringify(body) } : {};
  const response = await fetch(address(path, query), options).catch(() => Promise.reject(new Error(LOST)));
  if (response.ok) return response;
  const explained = await response.json().catch(() => ({}));
  throw new Error(explained.error ?? (response.status === 403 ? RESTARTED : `galaxyvote answered: ${response.statusText}.`));
}

const ask = async (path, options) => (await request(path, options)).json();

addEventListener("unhandledrejection", (event) => {
  event.preventDefault();
  notice(event.reason.message);
});

function columnOptions(select, first, columns) {
  const groups = new Map();
  for (const { name, group } of columns) {
    if (!groups.has(group)) groups.set(group, element("optgroup", { label: group }));
    groups.get(group).append(element("option", { value: name }, name));
  }
  select.replaceChildren(element("option", { value: "" }, first), ...groups.values());
}
