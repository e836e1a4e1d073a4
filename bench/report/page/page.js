"use strict";
// A user's text only ever becomes a text node.

const PAGE_SIZE = 20;
const TICKED_AT_FIRST = 20;
const MOST_LABELS = 40;
const MOST_DIFF_CELLS = 250000;
const MEANING = ["bertscore_rescaled_source", "bertscore_source", "bertscore_rescaled", "bertscore",
  "meteor_source", "meteor", "bleu2", "bleu", "bleu_source"];
const NOVELTY = ["novelty", "wer", "iou"];
const COLOURS = ["#0072b2", "#d55e00", "#009e73", "#aa3377", "#8a6d00", "#5d3fd3", "#008b9b"];

const byId = (id) => document.getElementById(id);
const state = { set: null, columns: [], ticked: new Set(), sort: null, page: 0, drawn: 0 };
const unpacked = new Map();

function unpack(id) {
  if (!unpacked.has(id) && byId(id)) {
    const bytes = Uint8Array.from(atob(byId(id).textContent), (c) => c.charCodeAt(0));
    const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
    unpacked.set(id, readJson(stream));
  }
  return unpacked.get(id) ?? null;
}

async function readJson(stream) {
  const reader = stream.pipeThrough(new TextDecoderStream()).getReader();
  const parts = [];
  for (let part; !(part = await reader.read()).done;) parts.push(part.value);
  return JSON.parse(parts.join(""));
}

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}
const html = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS(byId("plot").namespaceURI, tag), attributes, children);

const score = (row, column) => Number(row.scores[column]?.[0]);  // NaN if it has none.

function label(row) {
  const seed = state.hasSeeds ? `seed ${row.seed}` : "";
  return [row.system, row.settings, seed].filter(Boolean).join(" ");
}

// The leaderboard

function sortedRows() {
  if (!state.sort) return state.set.rows;
  const { value, sign } = state.sort;
  const missing = (row) => Number.isNaN(value(row));
  const order = (a, b) => (typeof a === "string" ? a.localeCompare(b) : a - b);
  return [...state.set.rows].sort((a, b) => missing(a) - missing(b) || sign * order(value(a), value(b)));
}

function heading(name, value, isNumber) {
  const [metric, ...tag] = name.split("@");
  const button = html("button", {}, metric, tag.length ? html("small", {}, tag.join("@")) : "");
  const cell = html("th", { class: isNumber ? "number" : "" }, button);
  const isSorted = state.sort?.name === name;
  if (isSorted) cell.setAttribute("aria-sort", state.sort.sign > 0 ? "ascending" : "descending");
  button.onclick = () => {
    state.sort = { name, value, sign: isSorted ? -state.sort.sign : isNumber ? -1 : 1 };
    drawLeaderboard();
    byId("leaderboard").querySelector("[aria-sort] button").focus();
    drawOutputs();
  };
  return cell;
}

function scoreCell(row, column) {
  const cell = html("td", { class: "number" });
  if (!Number.isNaN(score(row, column))) {
    const digits = column.startsWith("pted") ? 2 : 1;
    const [value, low, high] = row.scores[column].map((text) => Number(text).toFixed(digits));
    cell.append(value, html("small", {}, `${low} – ${high}`));
  }
  return cell;
}

function drawLeaderboard() {
  const header = html("tr", {}, html("th", {}), heading("system", label, false),
    heading("failed", (row) => row.failed, true),
    ...state.columns.map((column) => heading(column, (row) => score(row, column), true)),
    html("th", {}, "notes"));
  const rows = sortedRows().map((row) => {
    const tick = html("input", { type: "checkbox", "aria-label": `Show ${label(row)}` });
    tick.checked = state.ticked.has(row);
    tick.onchange = () => {
      if (!state.ticked.delete(row)) state.ticked.add(row);
      drawOutputs();
    };
    const about = html("small", {}, row.control ? "control" : row.model);
    const notes = [row.tau && `τ = ${row.tau}`, row.flag, row.notes].filter(Boolean).join("; ");
    return html("tr", { class: row.control ? "control" : "" }, html("td", {}, tick),
      html("td", { title: row.folder }, label(row), about), html("td", { class: "number" }, row.failed),
      ...state.columns.map((column) => scoreCell(row, column)), html("td", {}, html("small", {}, notes)));
  });
  byId("leaderboard").replaceChildren(html("thead", {}, header), html("tbody", {}, ...rows));
}

// The plot

function axis(values, from, to) {
  const least = Math.min(...values), span = Math.max(...values) - least || 1;
  const power = 10 ** Math.floor(Math.log10(span / 5));
  const step = power * [1, 2, 5, 10].find((each) => span / (power * each) <= 7);
  const low = Math.floor(least / step) * step, count = Math.ceil((least + span - low) / step);
  return {
    ticks: Array.from({ length: count + 1 }, (_, i) => Number((low + i * step).toPrecision(10))),
    at: (value) => from + ((value - low) / (count * step)) * (to - from),
  };
}

// Beside its point, moved up or down until it covers no other label.
function placeLabel(text, x, y, taken) {
  const width = 6.6 * text.length, left = x + 9 + width > 555 ? x - 9 - width : x + 9;
  const clashes = (top) => taken.some((b) => Math.abs(b.top - top) < 13 && left < b.right && b.left < left + width);
  const tops = [0, -13, 13, -26, 26, -39, 39, 52, 65].map((shift) => y + 4 + shift);
  const top = tops.find((each) => each > 10 && each < 372 && !clashes(each)) ?? tops[0];
  taken.push({ left, right: left + width, top });
  return { x: left, y: top };
}

function drawPlot() {
  const [xName, yName] = [byId("novelty").value, byId("meaning").value];
  const points = state.set.rows.map((row) => ({ row, x: score(row, xName), y: score(row, yName) }))
    .filter((point) => !Number.isNaN(point.x + point.y));
  const plot = byId("plot");
  if (!points.length) return plot.replaceChildren(svg("text", { x: 20, y: 30 }, "No row has both scores."));
  const x = axis(points.map((p) => p.x), 56, 540), y = axis(points.map((p) => p.y), 372, 16);
  plot.replaceChildren(
    ...x.ticks.flatMap((t) => [svg("line", { class: "grid", x1: x.at(t), x2: x.at(t), y1: 16, y2: 372 }),
      svg("text", { class: "tick", x: x.at(t), y: 390, "text-anchor": "middle" }, t)]),
    ...y.ticks.flatMap((t) => [svg("line", { class: "grid", x1: 56, x2: 540, y1: y.at(t), y2: y.at(t) }),
      svg("text", { class: "tick", x: 48, y: y.at(t) + 4, "text-anchor": "end" }, t)]),
    svg("text", { x: 298, y: 412, "text-anchor": "middle" }, xName),
    svg("text", { transform: "translate(12 194) rotate(-90)", "text-anchor": "middle" }, yName));
  const runs = new Map(points.map((point) => [point.row.run, []]));
  for (const point of points.sort((a, b) => a.x - b.x)) runs.get(point.row.run).push(point);
  const taken = points.map((p) => ({ left: x.at(p.x) - 5, right: x.at(p.x) + 5, top: y.at(p.y) + 4 }));
  let systems = 0;
  for (const run of runs.values()) {
    const colour = run[0].row.control ? "#5f6672" : COLOURS[systems++ % COLOURS.length];
    if (run.length > 1) {
      const path = run.map((point) => `${x.at(point.x)},${y.at(point.y)}`).join(" ");
      plot.append(svg("polyline", { points: path, fill: "none", stroke: colour, "stroke-width": 2 }));
    }
    for (const point of run) {
      const [cx, cy, name] = [x.at(point.x), y.at(point.y), label(point.row)];
      const title = svg("title", {}, `${name}: ${point.x.toFixed(1)}, ${point.y.toFixed(1)}`);
      plot.append(point.row.control
        ? svg("rect", { x: cx - 4, y: cy - 4, width: 8, height: 8, fill: "white", stroke: colour }, title)
        : svg("circle", { cx, cy, r: 4.5, fill: colour }, title));
      if (points.length <= MOST_LABELS) {
        plot.append(svg("text", { ...placeLabel(name, cx, cy, taken), fill: colour }, name));
      }
    }
  }
}

// The outputs

// By the longest common subsequence of words and marks, whatever their case.
function changes(source, output) {
  const [old, now] = [source, output].map((text) => text.match(/\s*(?:[\p{L}\p{M}\p{N}]+|\S)/gu) ?? []);
  if (old.length * now.length > MOST_DIFF_CELLS) return [output, html("small", {}, " (too long to highlight)")];
  const [a, b] = [old, now].map((words) => words.map((word) => word.trim().toLowerCase()));
  const shared = Array.from({ length: a.length + 1 }, () => new Uint16Array(b.length + 1));
  for (let i = a.length - 1; i >= 0; i--) {
    for (let j = b.length - 1; j >= 0; j--) {
      shared[i][j] = a[i] === b[j] ? shared[i + 1][j + 1] + 1 : Math.max(shared[i + 1][j], shared[i][j + 1]);
    }
  }
  const nodes = [];
  for (let i = 0, j = 0, dropped = 0; i < a.length || j < b.length;) {
    if (a[i] === b[j]) {
      if (dropped) nodes.push(gap(old.slice(i - dropped, i)));
      nodes.push(now[j]);
      [i, j, dropped] = [i + 1, j + 1, 0];
    } else if (j === b.length || (i < a.length && shared[i + 1][j] >= shared[i][j + 1])) {
      [i, dropped] = [i + 1, dropped + 1];
      if (i === a.length && j === b.length) nodes.push(gap(old.slice(i - dropped, i)));
    } else {
      nodes.push(now[j].match(/^\s*/)[0], html("ins", {}, now[j].trim()));
      [j, dropped] = [j + 1, 0];  // New words stand for those that they replace.
    }
  }
  return nodes;
}

const gap = (words) => html("del", { title: `Dropped: ${words.join("").trim()}` }, "\u2009‸\u2009");

function detail(name, value) {
  if (!Array.isArray(value?.contexts)) {
    return [html("p", {}, `${name}: ${typeof value === "string" ? value : JSON.stringify(value)}`)];
  }
  return [html("p", {}, html("b", {}, `${name} contexts and their weights; top-p ${Number(value.top_p).toFixed(2)}`)),
    ...value.contexts.map(({ text, weight }) =>
      html("p", {}, html("meter", { value: weight }), html("b", {}, Number(weight).toFixed(2)), " ", text))];
}

function why(row, index) {
  if (!byId(`details-${row.run}`)) return "";
  const box = html("details", {}, html("summary", {}, "details"));
  box.addEventListener("toggle", async () => {
    const entries = Object.entries((await unpack(`details-${row.run}`))[index]);
    box.append(...(entries.length ? entries.flatMap(([name, value]) => detail(name, value)) : [" none"]));
  }, { once: true });
  return box;
}

async function drawOutputs() {
  const turn = ++state.drawn, set = state.set;
  const rows = sortedRows().filter((row) => state.ticked.has(row) && byId(`outputs-${row.id}`));
  const [all, ...outputs] = await Promise.all(
    [unpack(`examples-${set.data}`), ...rows.map((row) => unpack(`outputs-${row.id}`))]);
  if (turn !== state.drawn) return;
  const examples = (all ?? []).slice(0, set.n), query = byId("search").value.trim().toLowerCase();
  const found = [...examples.keys()].filter((i) =>
    [examples[i][1], ...examples[i][2], ...outputs.map((texts) => texts[i])]
      .some((text) => text.toLowerCase().includes(query)));
  state.page = Math.max(0, Math.min(state.page, Math.ceil(found.length / PAGE_SIZE) - 1));
  const first = state.page * PAGE_SIZE, shown = found.slice(first, first + PAGE_SIZE);
  const line = (name, kind, ...content) => html("tr", { class: kind }, html("th", {}, name), html("td", {}, ...content));
  byId("outputs").replaceChildren(...shown.map((i) => {
    const [id, source, references] = examples[i];
    return html("table", {}, line(`source ${id}`, "source", source),
      ...references.map((text) => line("reference", "reference", ...changes(source, text))),
      ...rows.map((row, r) => line(label(row), "output",
        ...(outputs[r][i].trim() ? changes(source, outputs[r][i]) : [html("i", {}, "empty")]), why(row, i))));
  }));
  byId("count").textContent = found.length ? `${first + 1}–${first + shown.length} of ${found.length}` : "Nothing found";
  byId("previous").disabled = !state.page;
  byId("next").disabled = first + PAGE_SIZE >= found.length;
}

// Putting it together

function offer(select, preferred) {
  const find = (name) => state.columns.find((column) => column.split("@")[0] === name);
  select.replaceChildren(...state.columns.map((column) => html("option", { value: column }, column)));
  select.value = preferred.map(find).find(Boolean) ?? "";
}

function choose(index, set) {
  Object.assign(state, {
    set, sort: null, page: 0, ticked: new Set(set.rows.slice(0, TICKED_AT_FIRST)),
    columns: index.columns.filter((column) => set.rows.some((row) => Object.hasOwn(row.scores, column))),
    hasSeeds: new Set(set.rows.map((row) => row.seed)).size > 1,
  });
  offer(byId("meaning"), MEANING);
  offer(byId("novelty"), NOVELTY);
  drawLeaderboard();
  drawPlot();
  drawOutputs();
}

unpack("index").then((index) => {
  const sets = index.sets.sort((a, b) => b.rows.length - a.rows.length || b.n - a.n);
  byId("set").append(...sets.map((set) =>
    html("option", {}, `${set.task}, ${set.split}, ${set.lang}, n = ${set.n} (${set.rows.length} rows)`)));
  byId("set").onchange = () => choose(index, sets[byId("set").selectedIndex]);
  byId("meaning").onchange = byId("novelty").onchange = drawPlot;
  const turnTo = (page) => {
    state.page = page;
    drawOutputs();
  };
  byId("search").oninput = () => turnTo(0);
  byId("previous").onclick = () => turnTo(state.page - 1);
  byId("next").onclick = () => turnTo(state.page + 1);
  if (sets.length) choose(index, sets[0]);
});
