// Builds the page from nodes. Strings only ever become text nodes, so users' text stays text.

const nodes = (children) => children.flat(Infinity).filter(Boolean);

/** `spec` is a tag with classes, as in "p.note". An object may come first, to set properties. */
export function el(spec, ...children) {
  const [tag, ...classes] = spec.split(".");
  const node = document.createElement(tag);
  node.classList.add(...classes);
  if (children[0]?.constructor === Object) Object.assign(node, children.shift());
  node.append(...nodes(children));
  return node;
}

export const fill = (node, ...children) => node.replaceChildren(...nodes(children));
export const note = (...children) => el("p.note", children);
export const code = (text) => el("code", text);
export const failure = (error) => el("p.failure", { role: "alert" }, error.message);
export const button = (label, onclick, classes = "") =>
  el(`button${classes}`, { type: "button", onclick }, label);
export const field = (label, control) => el("label.field", el("span", label), control);
export const heading = (title, ...lead) => el("div.heading", el("h1", title), el("p", lead));
export const empty = (title, ...advice) => el("div.empty", el("h2", title), el("p", advice));

export function card(title, about, ...children) {
  return el("section.card", title && el("h2", title), about && note(about), children);
}

/** A choice among `options`, an object of labels by value. */
export function choice(options, value, onchange, properties) {
  const list = Object.entries(options).map(([value, label]) => el("option", { value }, label));
  const select = el("select", { onchange: () => onchange?.(select.value), ...properties }, list);
  select.value = value;
  return select;
}

/** A heading that starts with ">" is that of a column of numbers. */
export function table(headings, rows) {
  const cell = (tag, column, content) => el(headings[column][0] === ">" ? `${tag}.number` : tag, [content]);
  const head = el(
    "tr",
    headings.map((text, column) => cell("th", column, text.replace(/^>/, ""))),
  );
  const body = rows.map((row) =>
    el(
      "tr",
      row.map((content, column) => cell("td", column, content)),
    ),
  );
  return el("div.scroll", el("table", el("thead", head), el("tbody", body)));
}

export function bar(fraction, colour) {
  const filled = el("span");
  Object.assign(filled.style, { width: `${100 * Math.min(1, fraction)}%`, background: colour });
  return el("span.bar", filled);
}

/** Fills `node` with what `build` gives, or with its error. Only the latest call for a node counts. */
export async function load(node, build) {
  const turn = (node.turn = Symbol());
  node.ariaBusy = "true";
  if (!node.firstChild) node.append(note("Loading…"));
  const content = await Promise.resolve().then(build).catch(failure);
  if (node.turn !== turn) return;
  node.ariaBusy = "false";
  fill(node, content);
}
