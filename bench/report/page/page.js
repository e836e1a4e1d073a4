"use strict";
// A user's text only ever becomes a text node.

const PAGE_SIZE = 20;
const TICKED_AT_FIRST = 20;
const MOST_LABELS = 40;
const MOST_DIFF_CELLS = 250000;
const MEANING = ["meaning", "bertscore_rescaled_source", "bertscore_source", "bertscore_rescaled", "bertscore",
  "meteor_source", "meteor", "bleu2", "bleu", "bleu_source"];
const NOVELTY = ["novelty", "wer", "iou"];
const COLOURS = ["#0072b2", "#d55e00", "#009e73", "#aa3377", "#8a6d00", "#5d3fd3", "#008b9b"];

const byId = (id) => document.getElementById(id);
const state = { index: null, set: null, columns: [], hasSeeds: false, drawn: 0 };
// What the reader has chosen. It names rows and columns, so that it outlasts a change of examples,
// and it is kept in the address, so that it outlasts a reload.
const view = { set: null, sort: null, ticks: {}, x: null, y: null, search: "", scope: "all", worst: null, page: 0 };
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

const rowKey = (row) => JSON.stringify([row.system, row.settings, row.seed]);
const setKey = (set) => JSON.stringify([set.task, set.split, set.lang, set.n, set.data.slice(0, 8)]);
const isTicked = (row) => view.ticks[rowKey(row)] ?? state.set.rows.indexOf(row) < TICKED_AT_FIRST;
const direction = (column) => (Object.hasOwn(state.index.higher, column) ? state.index.higher[column] : null);

function change(choices) {
  Object.assign(view, choices);
  history.replaceState(null, "", `#${encodeURIComponent(JSON.stringify(view))}`);
  draw();
}

// The leaderboard

function sortValue(name) {
  const own = new Map([["system", label], ["failed", (row) => row.failed], ["rank", (row) => row.rank ?? NaN]]);
  return own.get(name) ?? ((row) => score(row, name));
}

function sortedRows() {
  if (!view.sort) return state.set.rows;  // They come in the order of their rank.
  const value = sortValue(view.sort.name), missing = (row) => Number.isNaN(value(row));
  const order = (a, b) => (typeof a === "string" ? a.localeCompare(b) : a - b);
  return [...state.set.rows].sort((a, b) => missing(a) - missing(b) || view.sort.sign * order(value(a), value(b)));
}

// `bestSign` sorts the best first.
function heading(name, kind, bestSign, arrow = "") {
  const [metric, ...tag] = name.split("@");
  const button = html("button", {}, metric + arrow, tag.length ? html("small", {}, tag.join("@")) : "");
  const cell = html("th", { class: kind, title: state.index.about[name] ?? "" }, button);
  const isSorted = view.sort?.name === name;
  if (isSorted) cell.setAttribute("aria-sort", view.sort.sign > 0 ? "ascending" : "descending");
  button.onclick = () => {
    change({ sort: { name, sign: isSorted ? -view.sort.sign : bestSign } });
    byId("leaderboard").querySelector("[aria-sort] button").focus();
  };
  return cell;
}

function scoreHeading(column) {
  const higher = direction(column);
  return heading(column, "number", higher === false ? 1 : -1, higher === null ? "" : higher ? "\u00a0↑" : "\u00a0↓");
}

const digits = (column) => (column.startsWith("pted") ? 2 : 1);

function scoreCell(row, column) {
  const cell = html("td", { class: "number" });
  if (Number.isNaN(score(row, column))) return cell;
  const [value, low, high] = row.scores[column].map((text) => Number(text).toFixed(digits(column)));
  const button = html("button", { title: `Read the worst outputs of ${label(row)} by ${column}` }, value);
  button.onclick = () => {
    change({ worst: { row: rowKey(row), column }, ticks: { ...view.ticks, [rowKey(row)]: true }, page: 0 });
    byId("reading").scrollIntoView();
  };
  const isPerExample = byId(`scores-${row.id}`) && !column.startsWith("human_");
  cell.append(isPerExample ? button : value, html("small", {}, `${low} – ${high}`));
  return cell;
}

function standing(row) {
  const parts = [];
  if (row.behind) parts.push(html("small", { class: "behind" }, "behind the leader"));
  else if (row.behind === false && row.rank > 1) parts.push(html("small", {}, "level with the leader"));
  if (row.beatsControls === false) parts.push(html("small", { class: "behind" }, "does not beat every control"));
  return parts;
}

function tickBox(name, rows) {
  const box = html("input", { type: "checkbox", "aria-label": name });
  box.checked = rows.every(isTicked);
  box.onchange = () => {
    change({ ticks: { ...view.ticks, ...Object.fromEntries(rows.map((row) => [rowKey(row), box.checked])) } });
    [...byId("leaderboard").querySelectorAll("input")].find((each) => each.ariaLabel === name).focus();
  };
  return box;
}

function drawLeaderboard() {
  const { rankedBy } = state.set;
  byId("ranked").textContent = rankedBy ? `Ranked by ${rankedBy}.` : "No metric here says which way is better.";
  const header = html("tr", {}, html("th", {}, tickBox("Tick all", state.set.rows)), heading("system", "name", 1),
    heading("rank", "", 1), ...state.columns.map(scoreHeading), heading("failed", "number", 1), html("th", {}, "notes"));
  const rows = sortedRows().map((row) => {
    const about = html("small", { class: "model" }, row.control ? "control" : row.model);
    const unread = byId(`outputs-${row.id}`) ? "" : "warning: its outputs cannot be read";
    const notes = [unread, row.tau && `τ = ${row.tau}`, row.flag, row.notes].filter(Boolean).join("; ");
    return html("tr", { class: row.control ? "control" : "" }, html("td", {}, tickBox(`Show ${label(row)}`, [row])),
      html("td", { class: "name", title: row.folder }, label(row), about), html("td", {}, row.rank ?? "", ...standing(row)),
      ...state.columns.map((column) => scoreCell(row, column)), html("td", { class: "number" }, row.failed),
      html("td", {}, html("small", { class: /warning:|outdated:/.test(notes) ? "warning" : "" }, notes)));
  });
  byId("leaderboard").replaceChildren(html("thead", {}, header), html("tbody", {}, ...rows));
  byId("metrics").replaceChildren(...state.columns.filter((column) => state.index.about[column])
    .flatMap((column) => [html("dt", {}, column), html("dd", {}, state.index.about[column])]));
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
  const points = state.set.rows.filter(isTicked).map((row) => ({ row, x: score(row, xName), y: score(row, yName) }))
    .filter((point) => !Number.isNaN(point.x + point.y));
  const plot = byId("plot");
  if (!points.length) return plot.replaceChildren(svg("text", { x: 20, y: 30 }, "No ticked row has both scores."));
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

// Around the search's matches, which may run over several of the nodes.
function marked(nodes, query) {
  const box = html("span", {}, ...nodes), walker = document.createTreeWalker(box, NodeFilter.SHOW_TEXT), texts = [];
  while (query && walker.nextNode()) {
    if (!walker.currentNode.parentNode.matches("del, small")) texts.push(walker.currentNode);
  }
  const pattern = new RegExp(query.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&"), "giu");
  const matches = query ? [...texts.map((node) => node.data).join("").matchAll(pattern)] : [];
  let start = 0;
  for (const node of texts) {
    const { length } = node;
    for (const match of [...matches].reverse()) {  // From the end, so that the offsets hold.
      const from = Math.max(match.index - start, 0), to = Math.min(match.index + match[0].length - start, length);
      if (from >= to) continue;
      const range = new Range();
      range.setStart(node, from);
      range.setEnd(node, to);
      range.surroundContents(html("mark", {}));
    }
    start += length;
  }
  return box;
}

function drawOrder(worst, column) {
  if (!worst) return byId("order").replaceChildren();
  const undo = html("button", {}, "In the task's order");
  undo.onclick = () => change({ worst: null, page: 0 });
  const first = direction(column) === null ? "lowest" : "worst";
  byId("order").replaceChildren(`The ${first} outputs of ${label(worst)} by ${column} come first. `, undo);
}

async function drawOutputs() {
  const turn = ++state.drawn, set = state.set;
  const rows = sortedRows().filter(isTicked);
  const load = (kind) => Promise.all(rows.map((row) => unpack(`${kind}-${row.id}`)));
  const [all, outputs, scores, reasons] = await Promise.all(
    [unpack(`examples-${set.data}`), load("outputs"), load("scores"), load("reasons")]);
  if (turn !== state.drawn) return;

  const examples = (all ?? []).slice(0, set.n), query = view.search.trim();
  const searched = (i) => [...(view.scope === "outputs" ? [] : [examples[i][1]]),
    ...(view.scope === "all" ? examples[i][2] : []), ...(view.scope === "sources" ? [] : outputs.map((texts) => texts?.[i] ?? ""))];
  const found = [...examples.keys()].filter((i) =>
    !query || searched(i).some((text) => text.toLowerCase().includes(query.toLowerCase())));
  const worst = rows.findIndex((row, r) => rowKey(row) === view.worst?.row && scores[r]?.[view.worst.column]);
  const column = worst < 0 ? set.rankedBy : view.worst.column;
  if (worst >= 0) {
    const sign = direction(column) === false ? -1 : 1, merit = (i) => sign * (scores[worst][column][i] ?? sign * 1e9);
    found.sort((a, b) => merit(a) - merit(b));
  }
  drawOrder(rows[worst], column);

  const page = Math.max(0, Math.min(view.page, Math.ceil(found.length / PAGE_SIZE) - 1));
  const first = page * PAGE_SIZE, shown = found.slice(first, first + PAGE_SIZE);
  const line = (name, kind, ...content) => html("tr", { class: kind }, html("th", {}, name), html("td", {}, ...content));
  const within = (...scopes) => (scopes.includes(view.scope) ? query : "");
  const outputLine = (r, i) => {
    if (!outputs[r]) return line(label(rows[r]), "output", html("i", { class: "warning" }, "cannot be read"));
    const text = outputs[r][i], value = scores[r][column]?.[i];
    return line(label(rows[r]), "output",
      text.trim() ? marked(changes(examples[i][1], text), within("all", "outputs")) : html("i", {}, "empty"),
      typeof value === "number" ? html("small", { class: "value", title: column }, value.toFixed(digits(column))) : "",
      reasons[r]?.[i] ? html("small", { class: "reason" }, reasons[r][i]) : "", why(rows[r], i));
  };
  const order = [...rows.keys()].sort((a, b) => (b === worst) - (a === worst));
  byId("outputs").replaceChildren(...shown.map((i) => {
    const [id, source, references] = examples[i];
    return html("table", {}, line(`source ${id}`, "source", marked([source], within("all", "sources"))),
      ...references.map((text) => line("reference", "reference", marked(changes(source, text), within("all")))),
      ...order.map((r) => outputLine(r, i)));
  }));
  byId("count").textContent = found.length ? `${first + 1}–${first + shown.length} of ${found.length}` : "Nothing found";
  for (const [name, step, isOff] of [["previous", -1, !page], ["next", 1, first + PAGE_SIZE >= found.length]]) {
    for (const button of document.querySelectorAll(`.${name}`)) {
      button.disabled = isOff;
      button.onclick = () => {
        change({ page: page + step });
        if (!button.id) byId("reading").scrollIntoView();
      };
    }
  }
}

// Putting it together

// The reader's choice; else a preferred metric; else any but the other axis's.
function offer(select, chosen, preferred, other) {
  const find = (name) => state.columns.find((column) => column === name || column.split("@")[0] === name);
  select.replaceChildren(...state.columns.map((column) => html("option", { value: column }, column)));
  select.value = [chosen, ...preferred].map(find).find(Boolean)
    ?? state.columns.find((column) => column !== other) ?? state.columns[0] ?? "";
}

function draw() {
  const { sets, columns } = state.index;
  const set = state.set = sets.find((each) => setKey(each) === view.set) ?? sets[0];
  const present = columns.filter((column) => set.rows.some((row) => Object.hasOwn(row.scores, column)));
  state.columns = present.sort((a, b) => (b === set.rankedBy) - (a === set.rankedBy));
  state.hasSeeds = new Set(set.rows.map((row) => row.seed)).size > 1;
  byId("set").selectedIndex = sets.indexOf(set);
  byId("scope").value = view.scope;
  if (byId("search").value !== view.search) byId("search").value = view.search;
  offer(byId("novelty"), view.x, NOVELTY, MEANING.find((name) => state.columns.includes(name)));
  offer(byId("meaning"), view.y, MEANING, byId("novelty").value);
  drawLeaderboard();
  drawPlot();
  drawOutputs();
}

function storedView() {
  try {
    const stored = JSON.parse(decodeURIComponent(location.hash.slice(1)));
    return typeof stored.search === "string" && stored.ticks ? stored : {};
  } catch {
    return {};  // A first visit has none.
  }
}

unpack("index").then((index) => {
  state.index = index;
  byId("set").append(...index.sets.map((set) =>
    html("option", {}, `${set.task}, ${set.split}, ${set.lang}, n = ${set.n} (${set.rows.length} rows)`)));
  byId("set").onchange = () => change({ set: setKey(index.sets[byId("set").selectedIndex]), page: 0 });
  byId("meaning").onchange = () => change({ y: byId("meaning").value });
  byId("novelty").onchange = () => change({ x: byId("novelty").value });
  byId("search").oninput = () => change({ search: byId("search").value, page: 0 });
  byId("scope").onchange = () => change({ scope: byId("scope").value, page: 0 });
  Object.assign(view, storedView());
  if (index.sets.length) draw();
});
