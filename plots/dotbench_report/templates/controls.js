// What the chooser and the plots share: the data, menus over it, and numbers as people read them.
const DATA = JSON.parse(document.getElementById("data").textContent);
// The page stores each description of a series or an entrant once.
for (const one of [
  ...DATA.contests.flatMap((contest) => contest.entrants),
  ...Object.values(DATA.plots).flat().flatMap((view) => view.panels).flatMap((panel) => panel.series),
]) {
  Object.assign(one, DATA.descriptions[one.like]);
}

// Children that are strings become text, never markup.
function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function labelled(name, control) {
  control.name = name;
  return element("label", {}, name, control);
}

// Adds a menu for each key of the items' `choices`, and returns a function that gives the chosen item.
// Each menu offers only what the menus before it leave, and keeps the reader's choice where it can.
function addMenus(form, items, alwaysShown = []) {
  const menus = [...new Set(items.flatMap((item) => Object.keys(item.choices)))].map((name) => {
    const valueOf = (item) => item.choices[name] ?? "";
    const menu = { select: element("select", {}), valueOf, wanted: null };
    const label = labelled(name, menu.select);
    label.hidden = new Set(items.map(valueOf)).size < 2 && !alwaysShown.includes(name);
    menu.select.addEventListener("input", () => (menu.wanted = menu.select.value));
    form.append(label);
    return menu;
  });
  form.addEventListener("submit", (event) => event.preventDefault());
  return () => {
    let left = items;
    for (const { select, valueOf, wanted } of menus) {
      const values = [...new Set(left.map(valueOf))];
      select.replaceChildren(...values.map((value) => new Option(value || "all", value)));
      select.value = values.includes(wanted) ? wanted : values[0];
      left = left.filter((item) => valueOf(item) === select.value);
    }
    return left[0];
  };
}

function power(base, exponent) {
  return base + [...String(exponent)].map((c) => "⁻⁰¹²³⁴⁵⁶⁷⁸⁹"["-0123456789".indexOf(c)]).join("");
}

function sizeText(n) {
  const exponent = Math.round(Math.log2(n));
  return n >= 1024 && 2 ** exponent === n ? power(2, exponent) : n.toLocaleString("en");
}

function numberText(value) {
  if (value !== 0 && !(Math.abs(value) >= 1e-3 && Math.abs(value) < 1e6)) return value.toExponential(1);
  return value.toLocaleString("en", { maximumSignificantDigits: Math.abs(value) < 1000 ? 3 : 6 });
}
