// Shows the variant that _chooser.py picked for one case and length. It ranks nothing itself.

// Reads 50000, 50,000, 5e4 and 2^16. A lone point is a decimal one, so 50.000 is refused.
function parseLength(text) {
  const plain = text.trim().replace(/(?<=\d)[,_ '](?=\d{3}(?!\d))/g, "");
  const [, base, exponent] = plain.match(/^(\d+)(?:\^|\*\*)(\d+)$/) ?? [];
  const n = base ? base ** exponent : /^(\d+|\d+(\.\d+)?e\+?\d+)$/i.test(plain) ? Number(plain) : NaN;
  return Number.isSafeInteger(n) ? n : null;
}

// The measured points on either side of a length, and a value of theirs on the line between them.
function around(points, n) {
  const [a, b] = [points.findLast(([size]) => size <= n), points.find(([size]) => size >= n)];
  if (!a || !b) return null;
  const share = a[0] === b[0] ? 0 : (n - a[0]) / (b[0] - a[0]);
  const between = (i) => (a[i] === null || b[i] === null ? null : a[i] + share * (b[i] - a[i]));
  return { a, b, between, from: a[0], to: b[0], time: between(1) };
}

// The error is the worse of its neighbours'.
function estimate(entrant, n) {
  const [ULPS, ERROR, HOST, NO_DIGIT] = [2, 3, 4, 5];
  const near = around(entrant.points, n);
  const worse = (i) => Math.max(near.a[i] ?? Infinity, near.b[i] ?? Infinity);
  const name = entrant.name + (worse(NO_DIGIT) ? "*" : "");
  return { ...entrant, ...near, name, ulps: worse(ULPS), error: worse(ERROR), host: near.between(HOST) };
}

function timeText({ from, to, time }) {
  return `${from === to ? "" : "about "}${numberText(time)} µs`;
}

function baselineText(contest, best, n) {
  const baseline = around(contest.baseline, n);
  if (!baseline) return "";
  const name = [...new Set([baseline.a[2], baseline.b[2]])].join(" or ");
  if (name === best.name.replace(/\*$/, "")) return "";
  return `, against ${timeText(baseline)} for ${name} (${(baseline.time / best.time).toFixed(2)}× as fast)`;
}

function errorText({ rounded, many, ulps, error }) {
  if (rounded) return "correctly rounded on any data";
  if (ulps === 0) return "none on this data";
  if (!isFinite(ulps)) return "unknown";
  const where = many ? ", in the worst of its sums" : "";
  return `${numberText(ulps)} ulp${isFinite(error) ? ` (${numberText(error)} of the result)` : ""} on this data${where}`;
}

function basisText(best, asked, n, sizes) {
  const measure = `To measure it, run this case again and add --size ${asked}.`;
  if (asked !== n) {
    const range = [...new Set([Math.min(...sizes), Math.max(...sizes)])].map(sizeText).join(" to ");
    return `This case was measured only at n = ${range}, so the answer is for n = ${sizeText(n)}. ${measure}`;
  }
  if (best.from === best.to) return `Measured at n = ${sizeText(n)}.`;
  return `This interpolates between the measured lengths ${sizeText(best.from)} and ${sizeText(best.to)}. ${measure}`;
}

function advise(contest, lengthText, priority) {
  const line = (className, ...parts) => element("p", { className }, ...parts);
  const bold = (text) => element("b", {}, text);
  const asked = parseLength(lengthText);
  if (asked === null) return [line("warning", "Give the length as a whole number, such as 50000, 5e4 or 2^16.")];
  const sizes = contest.entrants.flatMap(({ points }) => points.map(([size]) => size));
  const n = Math.min(Math.max(asked, Math.min(...sizes)), Math.max(...sizes));
  const [, tied, ...places] = contest.picks[priority].findLast(([start]) => start <= n);
  const [best, second] = places.map((place) => estimate(contest.entrants[place], n));
  if (!best) return [line("warning", `No variant in this run can be recommended for ${priority} at n = ${sizeText(n)}.`)];

  const bits = (entrant) => (entrant.repeatable ? "the same bits on every run" : "bits that can change from run to run");
  const facts = (entrant) => `Error: ${errorText(entrant)}. It gives ${bits(entrant)}.`;
  const host = best.host === null ? "" : ` A call holds the host for ${numberText(best.host)} µs.`;
  const tie = tied ? `, which ties on ${priority === "accuracy" ? "error" : "time"}` : "";
  const where = asked === n ? "" : ` at n = ${sizeText(n)}`;
  return [
    line("verdict", "Use ", bold(best.name), `: ${timeText(best)}${where}${baselineText(contest, best, n)}`),
    line("", facts(best) + host),
    element("pre", {}, element("code", {}, best.code)),
    second
      ? line("runner-up", "Runner-up: ", bold(second.name), `, ${timeText(second)}${tie}. ${facts(second)}`)
      : line("runner-up", "There is no runner-up."),
    line(asked === n ? "note basis" : "warning basis", basisText(best, asked, n, sizes)),
  ];
}

function startChooser(chooser) {
  const controls = chooser.querySelector("form");
  const chosen = addMenus(controls, DATA.contests, ["Operation", "Type", "Layout"]);
  const lengths = chosen().entrants[0].points;
  const length = element("input", { value: lengths[lengths.length >> 1][0], autocomplete: "off" });
  const priority = element("select", {}, ...Object.keys(chosen().picks).map((name) => new Option(name)));
  controls.elements.Type.parentElement.after(labelled("Length", length));
  controls.elements.Layout.parentElement.after(labelled("What matters", priority));
  const update = () => document.getElementById("choice").replaceChildren(...advise(chosen(), length.value, priority.value));
  controls.addEventListener("input", update);
  update();
  chooser.hidden = false;
}

if (DATA.contests.length) startChooser(document.getElementById("chooser"));
