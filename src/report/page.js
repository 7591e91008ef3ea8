// What a reader can do with report.html: sort, filter and plot the models, and save figures.
// The page is whole without this. Text from the project is only ever set as text.

const SVG = svgNamespace();

function svgNamespace() {
  const holder = document.createElement("div");
  holder.innerHTML = "<svg></svg>";
  return holder.firstChild.namespaceURI;
}

function make(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

function draw(parent, tag, attributes, text = "") {
  const element = parent.appendChild(document.createElementNS(SVG, tag));
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.textContent = text;
  return element;
}

// Saving.

// Writes the figure's legend and note under the drawing, which grows by a line for each entry.
function addKey(svg, figure) {
  const box = svg.viewBox.baseVal;
  for (const entry of figure.querySelectorAll(".legend span")) {
    const y = box.height + 8;
    const style = entry.firstChild.className;
    const shapes = { dots: `M78 ${y}h0`, band: `M68 ${y - 4}h20v8h-20`, line: `M68 ${y}h20` };
    draw(svg, "path", { class: style, d: shapes[style.split(" ")[0]] });
    draw(svg, "text", { x: 94, y: y + 4 }, entry.textContent);
    box.height += 17;
  }
  const note = figure.querySelector(".note")?.textContent ?? "";
  for (const line of note.match(/\S.{0,70}(?=\s|$)/g) ?? []) {
    draw(svg, "text", { class: "small", x: 8, y: box.height + 11 }, line);
    box.height += 15;
  }
}

// The colours and widths go into attributes, which every drawing program reads.
function fixStyles(svg) {
  const names = [
    "fill",
    "fill-opacity",
    "stroke",
    "stroke-width",
    "stroke-linecap",
    "stroke-dasharray",
  ];
  for (const element of svg.querySelectorAll("[class], text")) {
    const style = getComputedStyle(element);
    const wanted = element.tagName === "text" ? [...names, "font-size", "paint-order"] : names;
    for (const name of wanted) element.setAttribute(name, style.getPropertyValue(name));
  }
  svg.setAttribute("font-family", "sans-serif");
}

function figureAsSvg(figure) {
  const svg = figure.querySelector("svg").cloneNode(true);
  addKey(svg, figure);
  document.body.append(svg);
  fixStyles(svg);
  svg.remove();
  return new XMLSerializer().serializeToString(svg);
}

function offerToSave(figure) {
  const save = () => {
    const name = `${document.title} ${figure.querySelector("figcaption").textContent}`;
    const href = URL.createObjectURL(new Blob([figureAsSvg(figure)], { type: "image/svg+xml" }));
    make("a", { href, download: `${name.replace(/[^\p{L}\p{N}]+/gu, "-")}.svg` }).click();
  };
  figure.append(
    make("button", { className: "save", title: "Save this figure", onclick: save }, "SVG"),
  );
}

// The table of models.

// A column is numeric if all its cells are. An empty cell has the value null.
function readColumns(table) {
  const rows = [...table.tBodies[0].rows];
  return [...table.tHead.rows[0].cells].map((head, index) => {
    const texts = rows.map((row) => row.cells[index].textContent.trim());
    const numeric = texts.every((text) => text === "" || Number.isFinite(Number(text)));
    const parse = (text) => (numeric ? Number(text) : text);
    const values = new Map(rows.map((row, i) => [row, texts[i] === "" ? null : parse(texts[i])]));
    return { head, name: head.textContent, numeric, values };
  });
}

function sortBy(table, column) {
  const sign = column.head.ariaSort === "ascending" ? -1 : 1;
  for (const head of table.tHead.rows[0].cells) head.ariaSort = null;
  column.head.ariaSort = sign > 0 ? "ascending" : "descending";
  const compare = (first, second) => {
    const a = column.values.get(first);
    const b = column.values.get(second);
    if (a === null || b === null) return (a === null) - (b === null);
    return sign * (column.numeric ? a - b : a.localeCompare(b, undefined, { numeric: true }));
  };
  table.tBodies[0].append(...[...table.tBodies[0].rows].sort(compare));
}

const COMPARISONS = {
  "<": (a, b) => a < b,
  "<=": (a, b) => a <= b,
  ">": (a, b) => a > b,
  ">=": (a, b) => a >= b,
  "=": (a, b) => a === b,
  "!=": (a, b) => a !== b,
};

// A term such as k<3 compares a column; any other is looked for in the row's cells.
function testOf(term, columns) {
  const [, name, sign, text] = term.match(/^(.+?)(<=|>=|!=|<|>|=)(.+)$/) ?? [];
  const column = columns.find((other) => other.name === name);
  if (!column) {
    const word = term.toLowerCase();
    return (row) => [...row.cells].some((cell) => cell.textContent.toLowerCase().includes(word));
  }
  const wanted = column.numeric ? Number(text) : text;
  return (row) =>
    column.values.get(row) !== null && COMPARISONS[sign](column.values.get(row), wanted);
}

function filterRows(rows, columns, query) {
  const terms = query.replace(/\s*(<=|>=|!=|<|>|=)\s*/g, "$1").match(/\S+/g) ?? [];
  const tests = terms.map((term) => testOf(term, columns));
  for (const row of rows) row.hidden = !tests.every((test) => test(row));
}

// The plot of any column against any other.

function roundTicks(low, high, wanted) {
  const rough = (high - low) / wanted;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((factor) => factor * power >= rough);
  const first = Math.ceil(low / step);
  const ticks = Array.from({ length: wanted + 1 }, (_, i) =>
    Number(((first + i) * step).toPrecision(12)),
  );
  return ticks.filter((tick) => tick <= high);
}

// Texts are cut to a few letters from where they begin to differ.
function labelOfTexts(texts) {
  const ROOM = 8;
  let common = 0;
  while (texts.every((text) => common < text.length && text[common] === texts[0][common])) common++;
  const longest = Math.max(...texts.map((text) => text.length));
  const word = texts[0].slice(0, common).search(/[^/\s]*$/);
  const start = longest <= ROOM || texts.length === 1 ? 0 : Math.max(word, common - 3);
  return (text) => {
    const rest = text.slice(start);
    return rest.length > ROOM ? `${rest.slice(0, ROOM - 1)}\u2026` : rest;
  };
}

function labelOfNumber(value) {
  const isLong = value !== 0 && (Math.abs(value) >= 1e6 || Math.abs(value) < 1e-4);
  return isLong ? value.toExponential().replace("+", "") : String(value);
}

// Gives the share of the axis at which a value lies, and the values that get ticks.
function scaleOf(column, values, wanted) {
  if (!column.numeric) {
    const places = new Map([...new Set(values)].map((text, index) => [text, index]));
    const every = Math.ceil(places.size / wanted);
    return {
      share: (text) => (places.get(text) + 0.5) / places.size,
      ticks: [...places.keys()].filter((_, index) => index % every === 0),
      label: labelOfTexts([...places.keys()]),
    };
  }
  const low = Math.min(...values);
  const high = Math.max(...values);
  const isLog =
    low > 0 &&
    (column.head.dataset.parameter === "log" ||
      (!("parameter" in column.head.dataset) && high > 1e3 * low));
  const place = isLog ? Math.log10 : Number;
  const span = place(high) - place(low);
  const label = labelOfNumber;
  if (span === 0) return { share: () => 0.5, ticks: [low], label };
  const share = (value) => 0.04 + (0.92 * (place(value) - place(low))) / span;
  if (!isLog || span < 2) {
    // On a logarithmic axis, round values crowd towards the upper end.
    const ticks = [];
    for (const tick of roundTicks(low, high, wanted))
      if (ticks.length === 0 || share(tick) - share(ticks.at(-1)) > 0.7 / wanted) ticks.push(tick);
    return { share, ticks, label };
  }
  const powers = roundTicks(place(low), place(high), Math.min(wanted, Math.floor(span)));
  return { share, ticks: powers.map((power) => Number(`1e${power}`)), label };
}

function plotColumns(figure, rows, x, y) {
  const shown = rows.filter((row) => !row.hidden);
  const drawn = shown.filter((row) => x.values.get(row) !== null && y.values.get(row) !== null);
  const lacking = shown.length - drawn.length;
  figure.querySelector("figcaption").textContent = `${y.name} against ${x.name}`;
  figure.querySelector(".note").textContent = lacking
    ? `${lacking} rows lack one of the two values.`
    : "";
  const svg = figure.querySelector("svg");
  svg.replaceChildren();
  if (drawn.length === 0) return;

  const across = scaleOf(
    x,
    drawn.map((row) => x.values.get(row)),
    x.numeric ? 5 : 4,
  );
  const up = scaleOf(
    y,
    drawn.map((row) => y.values.get(row)),
    7,
  );
  const left = (value) => (78 + 350 * across.share(value)).toFixed(1);
  const top = (value) => (268 - 260 * up.share(value)).toFixed(1);
  for (const tick of across.ticks) {
    draw(svg, "path", { class: "grid", d: `M${left(tick)} 8v264` });
    draw(svg, "text", { x: left(tick), y: 285, "text-anchor": "middle" }, across.label(tick));
  }
  for (const tick of up.ticks) {
    draw(svg, "path", { class: "grid", d: `M74 ${top(tick)}h354` });
    draw(svg, "text", { x: 71, y: top(tick), dy: 4, "text-anchor": "end" }, up.label(tick));
  }
  draw(svg, "path", { class: "frame", d: "M78 8h350v260h-350z" });
  draw(svg, "text", { x: 253, y: 304, "text-anchor": "middle" }, x.name);
  draw(svg, "text", { transform: "translate(13 138)rotate(-90)", "text-anchor": "middle" }, y.name);
  const dots = drawn.map((row) => `M${left(x.values.get(row))} ${top(y.values.get(row))}h0`);
  draw(svg, "path", { class: "dots data", d: dots.join("") });
}

function chooser(columns, chosen) {
  const select = make("select", {}, ...columns.map((column) => make("option", {}, column.name)));
  select.selectedIndex = columns.indexOf(chosen);
  return select;
}

function enliven(table) {
  const rows = [...table.tBodies[0].rows];
  const columns = readColumns(table);
  for (const column of columns) {
    column.head.replaceChildren(
      make("button", { onclick: () => sortBy(table, column) }, column.name),
    );
  }

  const isParameter = (column) => "parameter" in column.head.dataset;
  const varies = (column) => new Set(column.values.values()).size > 1;
  const x = chooser(
    columns,
    columns.find((column) => isParameter(column) && varies(column)) ?? columns[0],
  );
  const y = chooser(
    columns,
    columns.slice(1).find((column) => !isParameter(column) && column.numeric),
  );
  const filter = make("input", {
    type: "search",
    ariaLabel: "Filter",
    placeholder: "Filter: a word, or model < 10",
  });
  const count = make("output");
  const figure = make("figure", {}, make("figcaption"));
  draw(figure, "svg", { viewBox: "0 0 440 310", role: "img" });
  figure.append(make("p", { className: "note" }));

  const update = () => {
    filterRows(rows, columns, filter.value);
    count.value = `${rows.filter((row) => !row.hidden).length} of ${rows.length} rows`;
    plotColumns(figure, rows, columns[x.selectedIndex], columns[y.selectedIndex]);
  };
  const controls = make("div", { className: "controls", oninput: update }, filter, count);
  controls.append(make("label", {}, "Plot ", y), make("label", {}, "against ", x));
  const scroller = table.parentElement;
  const explorer = make("div", { className: "explorer" });
  scroller.before(controls, explorer);
  explorer.append(scroller, figure);
  update();
}

const models = document.getElementById("models");
if (models?.tBodies[0].rows.length > 1) enliven(models);
for (const figure of document.querySelectorAll("figure")) offerToSave(figure);
