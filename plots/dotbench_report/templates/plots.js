// Draws the charts with Bokeh, each when it is scrolled to and again after every choice.
// For each of matplotlib's markers: Bokeh's, a sign for the legend, and a turn in radians.
const MARKERS = {
  o: ["circle", "●"], s: ["square", "■"], "^": ["triangle", "▲"], v: ["inverted_triangle", "▼"],
  "<": ["triangle", "◀", Math.PI / 2], ">": ["triangle", "▶", -Math.PI / 2],
  D: ["square", "◆", Math.PI / 4], d: ["diamond", "♦"], h: ["hex", "⬢", Math.PI / 2], H: ["hex", "⬣"],
  P: ["plus", "✚"], X: ["plus", "✖", Math.PI / 4], "*": ["star", "★"],
  "+": ["cross", "+"], x: ["x", "×"], "|": ["dash", "|", Math.PI / 2],
};
const DASHES = { "-": [], "--": [7, 4], "-.": [7, 3, 2, 3], ":": [2, 3] };
const LABEL_HEIGHT = 14;
const SOFT = "#555555";
const FONT = { text_font_size: "12px", text_baseline: "middle" };

// Bokeh would take text between $$, \[ or \( for TeX.
const plainText = (text) => text.replace(/[$\\]/g, "$&\u200b");

function tickText(value, scale) {
  const [base, exponent] = scale === "size" ? [2, Math.log2(value)] : [10, Math.log10(value)];
  const isPower = Math.abs(exponent - Math.round(exponent)) < 1e-9;
  const isLong = scale === "size" || Math.abs(exponent) >= (scale === "error" ? 3 : 6);
  return isPower && isLong ? power(base, Math.round(exponent)) : numberText(value);
}

// An axis: its range, and where a value goes on it. An error of zero gets a place below the rest.
function ruler(axis, values, mostTicks) {
  const { scale, categories } = axis;
  const made = { type: "linear", place: (value) => value, text: numberText, tick: (value) => tickText(value, scale) };
  if (scale === "category") {
    const text = (index) => categories[index] ?? "";
    return { ...made, low: -0.5, high: categories.length - 0.5, ticks: [...categories.keys()], text, tick: text };
  }
  if (scale === "linear") return { ...made, low: 0, high: 1.08 * Math.max(0, ...values) || 1 };
  const exponents = values.filter((value) => value > 0).map(Math.log10);
  const [least, most] = exponents.length ? [Math.min(...exponents), Math.max(...exponents)] : [0, 0];
  const margin = Math.max(0.05 * (most - least), scale === "error" ? 0.5 : 0.02);
  const [low, high] = [least - margin, most + margin];
  const logarithmic = { ...made, type: "log", low: 10 ** low, high: 10 ** high };
  if (axis.ticks.length) {
    const names = new Map(axis.ticks);
    const text = (value) => names.get(value) ?? "";
    return { ...logarithmic, ticks: [...names.keys()].filter((at) => at <= logarithmic.high), text, tick: text };
  }
  if (scale === "log" && high - low < 0.7) return logarithmic;
  const base = scale === "size" ? 2 : 10;
  const [first, last] = [Math.ceil(low / Math.log10(base)), Math.floor(high / Math.log10(base))];
  const step = Math.ceil((last - first + 1) / mostTicks);
  const ticks = [];
  for (let k = first; k <= last && exponents.length; k += step) ticks.push(base ** k);
  if (scale === "log" && high - low < mostTicks / 2) {
    const mantissas = high - low < mostTicks / 3 ? [1, 2, 5] : [1, 3];
    return { ...logarithmic, ticks: [10 ** (first - 1), ...ticks].flatMap((tick) => mantissas.map((m) => m * tick)) };
  }
  if (scale === "size") return { ...logarithmic, ticks: ticks.length ? ticks : null, text: sizeText };
  if (!values.includes(0)) return { ...logarithmic, ticks };
  const zero = 10 ** (low - 0.1 * (high - low));
  const tick = (value) => (value === zero ? "0" : made.tick(value));
  return { ...logarithmic, low: zero / 10 ** (0.05 * (high - low)), ticks: [zero, ...ticks], tick, place: (value) => value || zero };
}

function setUpAxis(model, grid, axis, scale, longest) {
  const shorten = (text) => (text.length > longest ? `${text.slice(0, longest / 2)}…${text.slice(1 - longest / 2)}` : text);
  const formatter = new Bokeh.CustomJSTickFormatter({ code: "" });
  formatter.doFormat = (ticks) => ticks.map((tick) => shorten(scale.tick(tick)));
  model.setv({ formatter, axis_label: plainText(axis.label), axis_label_text_font_style: "normal", minor_tick_line_color: null });
  // A logarithmic axis without ticks of its own is so short that even steps read best.
  model.ticker = grid.ticker = scale.ticks ? new Bokeh.FixedTicker({ ticks: scale.ticks }) : new Bokeh.BasicTicker({});
}

function drawRule(plot, { axis, at, label }) {
  const dimension = axis === "x" ? "height" : "width";
  plot.add_layout(new Bokeh.Span({ location: at, dimension, line_color: SOFT, line_dash: "dotted" }));
  const place = axis === "x"
    ? { x: at, y: 4, y_units: "screen", angle: Math.PI / 2, x_offset: -2 }
    : { x: 4, x_units: "screen", y: at, y_offset: 2 };
  plot.add_layout(new Bokeh.Label({ ...place, text: plainText(label), text_color: SOFT, text_font_size: "11px" }));
}

function drawCells(plot, panel) {
  const [x, y, ratios] = [0, 1, 2].map((index) => panel.cells.map((cell) => cell[index]));
  const color = ratios.map((ratio) => `hsl(32, 90%, ${96 - 45 * Math.min(Math.log2(ratio) / 2, 1)}%)`);
  const text = ratios.map((ratio) => ratio.toPrecision(3));
  const data = { x, y, color, text, xText: x.map((i) => panel.x.categories[i]), yText: y.map((i) => panel.y.categories[i]) };
  const at = { x: { field: "x" }, y: { field: "y" }, source: new Bokeh.ColumnDataSource({ data }) };
  const cells = plot.rect({ ...at, width: 1, height: 1, fill_color: { field: "color" }, line_color: "white" });
  plot.text({ ...at, text: { field: "text" }, text_align: "center", ...FONT });
  // A narrow screen shortens the names of the rows.
  const tooltips = [["parameters", "@yText"], [panel.x.label, "@xText"], ["time ÷ best", "@text"]];
  plot.add_tools(new Bokeh.HoverTool({ renderers: [cells], tooltips, attachment: "vertical" }));
}

// Returns its marks, which the hover tool inspects.
function drawSeries(plot, panel, series, x, y, lane) {
  const { points, color, forward } = series;
  const sideways = panel.y.scale === "category";
  const [xs, ys] = [points.map((p) => x.place(p[0])), points.map((p) => y.place(p[1]) + lane)];
  const [along, across] = sideways ? [x, ys] : [y, xs];
  const [lows, highs] = [0, 1].map((end) => points.map((p) => along.place(p[2]?.[end] ?? p[sideways ? 0 : 1])));
  if (series.band) plot.varea({ x: xs, y1: lows, y2: highs, fill_color: color, fill_alpha: 0.15 });
  else if (points.some((p) => p[2])) {
    const ends = sideways ? { x0: lows, x1: highs, y0: across, y1: across } : { x0: across, x1: across, y0: lows, y1: highs };
    plot.segment({ ...ends, line_color: color });
  }
  if (series.line) {
    // No line joins an error of zero to one that is not.
    const breaks = (i) => i && panel.y.scale === "error" && !points[i][1] !== !points[i - 1][1];
    const broken = (values) => values.flatMap((value, i) => (breaks(i) ? [NaN, value] : value));
    plot.line({ x: broken(xs), y: broken(ys), line_color: color, line_width: forward ? 2 : 1, line_dash: DASHES[series.line] });
  }
  points.forEach(([, , , text], i) => {
    const side = xs[i] ** 2 < x.low * x.high ? 1 : -1;
    if (text) plot.text({ x: [xs[i]], y: [ys[i]], text: [text], x_offset: 9 * side, text_align: side > 0 ? "left" : "right", ...FONT });
  });
  const spanText = (span) => (span ? ` (${span.map(numberText).join(" to ")})` : "");
  const data = {
    x: xs,
    y: ys,
    name: points.map((p) => series.label ?? (sideways ? y.text(p[1]) : panel.title)),
    xText: points.map((p) => x.text(p[0]) + spanText(sideways && p[2])),
    yText: points.map((p) => y.text(p[1]) + spanText(!sideways && p[2])),
  };
  const [marker, , angle = 0] = MARKERS[series.marker ?? "o"];
  const look = { marker, angle, size: series.line ? (forward ? 8 : 5) : 11, line_color: color, fill_color: series.hollow ? "white" : color };
  const source = new Bokeh.ColumnDataSource({ data });
  return plot.scatter({ x: { field: "x" }, y: { field: "y" }, source, ...look, alpha: series.marker ? 1 : 0 });
}

// Names each line in a margin on the right, in the order of the lines' ends.
function drawEndLabels(plot, shown, x, y, width) {
  const [height, decades] = [plot.height - 70, Math.log10(y.high / y.low)];
  const margin = Math.min(0.4 * width, 24 + 6.5 * Math.max(...shown.map(({ label }) => label.length)));
  const perPixel = (x.high / x.low) ** (1 / (width - 90 - margin));
  plot.x_range.end = x.high * perPixel ** margin;
  plot.xgrid.bounds = [x.low, x.high];
  const ends = shown.map(({ label, color, points }) => ({ label, color, x: points.at(-1)[0], y: y.place(points.at(-1)[1]) }));
  ends.sort((a, b) => a.y - b.y);
  const at = ends.map((end) => (Math.log10(end.y / y.low) / decades) * height);
  for (let i = 0; i < at.length; i++) at[i] = Math.max(at[i], (at[i - 1] ?? -LABEL_HEIGHT / 2) + LABEL_HEIGHT);
  for (let i = at.length; i-- > 0; ) at[i] = Math.min(at[i], (at[i + 1] ?? height + LABEL_HEIGHT / 2) - LABEL_HEIGHT);
  ends.forEach((end, i) => {
    const [across, up] = [x.high * perPixel ** 16, y.low * 10 ** ((at[i] / height) * decades)];
    const edge = Math.max(end.x, x.high / perPixel ** 12);
    plot.line({ x: [end.x, edge], y: [end.y, end.y], line_color: "#aaaaaa", line_dash: DASHES[":"] });
    plot.line({ x: [edge, across], y: [end.y, up], line_color: end.color, line_dash: [2, 1] });
    plot.text({ x: [across], y: [up], text: [plainText(end.label)], x_offset: 3, ...FONT, text_font_size: "11px" });
  });
}

function drawPanel(panel, isShown, width) {
  const shown = panel.series.filter(isShown);
  const sideways = panel.y.scale === "category";
  const points = shown.flatMap((series) => series.points);
  const values = { x: points.map((p) => p[0]), y: points.map((p) => p[1]) };
  values[sideways ? "x" : "y"].push(...points.flatMap((p) => p[2] ?? []));
  for (const rule of panel.rules) values[rule.axis].push(rule.at);
  const [x, y] = [ruler(panel.x, values.x, width / (sideways ? 90 : 50)), ruler(panel.y, values.y, 8)];
  const plot = Bokeh.Plotting.figure({
    x_axis_type: x.type,
    y_axis_type: y.type,
    x_range: [x.low, x.high],
    y_range: sideways ? [y.high, y.low] : [y.low, y.high],
    height: sideways ? 70 + 28 * panel.y.categories.length : Math.max(360, panel.endLabels ? 190 + LABEL_HEIGHT * shown.length : 0),
    sizing_mode: "stretch_width",
    // On a phone, a drag must scroll the page.
    tools: matchMedia("(pointer: fine)").matches ? "box_zoom,reset" : "",
    toolbar_location: "above",
  });
  plot.toolbar.setv({ logo: null, autohide: true });
  setUpAxis(plot.below[0], plot.xgrid, panel.x, x, 60);
  setUpAxis(plot.left[0], plot.ygrid, panel.y, y, Math.max(12, Math.floor(width / 14)));
  for (const rule of panel.rules) drawRule(plot, rule);
  if (panel.cells.length) drawCells(plot, panel);
  const lane = (index) => (panel.lanes ? 0.6 * ((index + 0.5) / shown.length - 0.5) : 0);
  const renderers = shown.map((series, index) => drawSeries(plot, panel, series, x, y, lane(index)));
  if (panel.endLabels && shown.length) drawEndLabels(plot, shown, x, y, width);
  const tooltips = [["variant", "@name"], [panel.x.label, "@xText"], [panel.y.label || "row", "@yText"]];
  plot.add_tools(new Bokeh.HoverTool({ renderers, tooltips, attachment: "vertical" }));
  return plot;
}

function notesOf({ notes, y }) {
  const entry = (note, row) => (note ? [element("dt", {}, y.categories[row]), element("dd", {}, note.replace("\n", ". "))] : []);
  return element("dl", {}, ...notes.flatMap(entry));
}

function startFigure(figure, views) {
  const [controls, caption, panels, legend] = figure.children;
  const chosen = addMenus(controls, views);
  const ticked = new Map(); // the reader's choice of variants outlasts a change of type or cache
  const isShown = (series) => ticked.get(series.label) ?? Boolean(series.shown);
  let drawn = [];
  let view;

  async function draw({ panels: wanted }) {
    for (const plotView of drawn) plotView.model.document.clear();
    const boxes = wanted.map((panel) => element("div", {}, element("small", {}, panel.title)));
    panels.style.minHeight = `${panels.offsetHeight}px`;
    panels.replaceChildren(...boxes, ...wanted.filter((panel) => panel.notes.length).map(notesOf));
    const show = (panel, i) => Bokeh.Plotting.show(drawPanel(panel, isShown, boxes[i].clientWidth), boxes[i]);
    drawn = await Promise.all(wanted.map(show));
    panels.style.minHeight = "";
  }

  let pending = Promise.resolve();
  function redraw() {
    figure.ariaBusy = "true";
    const latest = (pending = pending.then(() => draw(view)).catch(reportError));
    latest.then(() => (figure.ariaBusy = String(pending !== latest)));
  }

  function checkbox(series) {
    const box = element("input", { type: "checkbox", name: series.label, checked: isShown(series) });
    box.addEventListener("input", () => ticked.set(series.label, box.checked));
    const sign = element("span", {}, MARKERS[series.marker]?.[1] ?? "╌");
    sign.style.color = series.color;
    return element("label", {}, box, sign, series.label);
  }

  function describe() {
    view = chosen();
    caption.replaceChildren(view.title, element("small", {}, view.subtitle));
    const all = view.panels.flatMap((panel) => panel.series);
    const named = all.filter((series) => series.label && series === all.find((first) => first.label === series.label));
    legend.replaceChildren(...named.map(checkbox));
  }

  // Bokeh shows a value only under a pointer that moves, and a finger that taps does not.
  panels.addEventListener("click", (tap) => {
    const at = { view: window, clientX: tap.clientX, clientY: tap.clientY, pointerType: "mouse", isPrimary: true };
    tap.composedPath()[0].dispatchEvent(new PointerEvent("pointermove", at));
  });
  controls.addEventListener("input", describe);
  figure.addEventListener("input", redraw);
  describe();
  const observer = new IntersectionObserver((entries) => {
    if (!entries.some((entry) => entry.isIntersecting)) return;
    observer.disconnect();
    redraw();
  }, { rootMargin: "400px" });
  observer.observe(figure);
}

for (const [name, views] of Object.entries(DATA.plots)) startFigure(document.getElementById(`plot-${name}`), views);
