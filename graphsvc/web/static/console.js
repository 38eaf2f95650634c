// Runs Cypher, typed or named.

import { get, post } from "api";
import { card, choice, code, el, field, fill, heading, load, note, table } from "dom";
import { NAMES } from "emotions";
import { count } from "format";

const ROWS = 500;
// What was typed outlasts a visit to another view.
let draft =
  "MATCH (s:State)\nRETURN s.start AS start, avg(s.anger_share) AS anger\nORDER BY anger DESC LIMIT 10";

export async function consoleView() {
  const queries = (await get("api/queries", { limit: 1000 })).items;
  const [about, inputs, result] = [note(), el("div.controls"), el("div")];
  const editor = el("textarea", { rows: 9, spellcheck: false, ariaLabel: "Cypher", value: draft });
  let named;

  function choose(name) {
    named = queries.find((query) => query.name === name);
    editor.value = named ? named.cypher.replace(/^(\/\/.*\n)+/, "") : draft;
    editor.readOnly = Boolean(named);
    fill(
      about,
      named?.description.split("`").map((part, i) => (i % 2 ? code(part) : part)),
    );
    fill(inputs, named?.parameters.map(parameterField) ?? []);
  }

  function onsubmit(event) {
    event.preventDefault();
    const given = Object.fromEntries([...new FormData(form)].filter(([, value]) => value));
    const ask = () =>
      named
        ? get(`api/queries/${named.name}`, { ...given, max_rows: ROWS })
        : post("api/query", { cypher: editor.value, max_rows: ROWS });
    load(result, async () => answer(await ask()));
  }

  editor.oninput = () => (draft = editor.value);
  editor.onkeydown = (event) =>
    event.key === "Enter" && (event.ctrlKey || event.metaKey) && form.requestSubmit();
  const names = { "": "Your own Cypher", ...Object.fromEntries(queries.map(({ name }) => [name, name])) };
  const form = el(
    "form",
    { onsubmit },
    el("div.controls", field("Query", choice(names, "", choose))),
    about,
    inputs,
    editor,
    el("div.controls", el("button.primary", "Run"), note("or Ctrl+Enter")),
  );
  return [
    heading("Query", "Ask the graph in Cypher, or choose a named query. Queries can only read."),
    card(null, null, form),
    result,
  ];
}

function parameterField({ name, kind, default: value }) {
  const input =
    kind === "emotion"
      ? choice(NAMES, value ?? "anger")
      : el("input", { placeholder: value ?? "", required: value === null });
  return field(name, Object.assign(input, { name }));
}

function answer({ columns, rows, truncated }) {
  const text = (value) => {
    if (typeof value === "number")
      return String(Number.isInteger(value) ? value : Number(value.toPrecision(6)));
    return value === null || typeof value === "string" ? value : JSON.stringify(value);
  };
  const headings = columns.map((name) =>
    rows.some((row) => typeof row[name] === "number") ? `>${name}` : ` ${name}`,
  );
  const size = truncated
    ? `The first ${count(rows.length, "row")}. There are more.`
    : `${count(rows.length, "row")}.`;
  return card(
    null,
    size,
    table(
      headings,
      rows.map((row) => columns.map((name) => text(row[name]))),
    ),
  );
}
