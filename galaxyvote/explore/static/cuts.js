// The filters, each with the histogram of what the others let through.
"use strict";

function showCuts(histograms) {
  const typing = document.activeElement.dataset.field;
  byId("cuts").replaceChildren(...view.cuts.map((cut, index) => cutPanel(cut, histograms[index])));
  [...byId("cuts").querySelectorAll("input")].find((input) => typing && input.dataset.field === typing)?.focus();
}

function cutPanel(cut, histogram) {
  const remove = () => change({ cuts: view.cuts.filter((other) => other !== cut) });
  const title = element("div", { className: "row" },
    element("b", { title: cut.column }, cut.column),
    element("button", { className: "plain", title: "Remove this filter", onclick: remove }, "✕"));
  return element("div", { className: "cut" }, title, ...(histogram.values ? valueList : range)(cut, histogram));
}

function field(cut, name, properties, read) {
  const input = element("input", { ...properties, value: cut[name] ?? "", ariaLabel: `${cut.column}, ${name}` });
  input.dataset.field = `${cut.column} ${name}`;
  input.onchange = () => {
    cut[name] = read(input.value);
    change();
  };
  return input;
}

function range(cut, { low, high, counts }) {
  const edge = (bin) => Number((low + (high - low) * bin / counts.length).toPrecision(7));
  const tallest = Math.sqrt(Math.max(...counts, 1)); // a square root, so that a rare tail shows
  const bars = counts.map((count, bin) => element("div", {
    className: edge(bin + 1) > (cut.low ?? -Infinity) && edge(bin) < (cut.high ?? Infinity) ? "inside" : "",
    style: { height: `${100 * Math.sqrt(count) / tallest}%` },
  }));
  const plot = element("div", { className: "histogram", title: "Drag across it to cut" }, ...bars);
  const binAt = (event) => {
    const box = plot.getBoundingClientRect();
    return Math.min(Math.max(Math.floor((event.clientX - box.left) / box.width * counts.length), 0), counts.length - 1);
  };
  plot.onpointerdown = (down) => {
    const span = (event) => [binAt(down), binAt(event)].sort((one, other) => one - other);
    plot.setPointerCapture(down.pointerId);
    plot.onpointermove = (event) => {
      const [first, last] = span(event);
      bars.forEach((bar, bin) => bar.classList.toggle("inside", first <= bin && bin <= last));
    };
    plot.onpointerup = (event) => {
      const [first, last] = span(event);
      cut.low = first ? edge(first) : null;
      cut.high = last + 1 < counts.length ? edge(last + 1) : null;
      change();
    };
  };
  const limit = (name, end) => field(cut, name, { type: "number", step: "any", placeholder: Number(end.toPrecision(4)) },
    (text) => (text === "" ? null : Number(text)));
  return [plot, element("div", { className: "row" }, element("span", {}, limit("low", low)), "to",
    element("span", { className: "grow" }, limit("high", high)))];
}

function valueList(cut, { values, counts }) {
  const chosen = cut.values ?? [];
  const rows = [...new Set([...values, ...chosen])].map((value, index) => {
    const toggle = () => {
      cut.values = chosen.includes(value) ? chosen.filter((other) => other !== value) : [...chosen, value];
      change();
    };
    return element("label", { className: "row" },
      element("span", {}, element("input", { type: "checkbox", checked: chosen.includes(value), onchange: toggle }), value || "(none)"),
      element("span", { className: "quiet" }, number(counts[index] ?? 0)));
  });
  return [field(cut, "contains", { type: "search", placeholder: "Contains…" }, (text) => text), ...rows];
}
