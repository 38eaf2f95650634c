// Finds a user, and ranks users by emotion.

import { card, el, field, heading, load, note, table } from "dom";
import { chip, EMOTIONS } from "emotions";
import { number, percent } from "format";
import { address, userLink } from "parts";
import { report, source } from "source";
import { userPage } from "user";

export function peopleView({ summary, findings }, query) {
  const name = query.get("user");
  if (name) {
    const page = el("div.stack");
    load(page, async () => userPage(await source.user(name), summary));
    return [page, search(findings)];
  }
  const lead =
    "Who shows each emotion most. The order allows for how much each wrote, so a few posts cannot top a list.";
  const few =
    report && note(`This report has the pages of ${number(Object.keys(report.users).length)} users.`);
  return [
    heading("People", lead),
    search(findings),
    findings &&
      el(
        "div.thirds",
        EMOTIONS.map((e) => ranking(e, findings.ranked[e])),
      ),
    few,
  ];
}

function search(findings) {
  const known = report ? Object.values(report.users) : (findings?.network?.people.nodes ?? []);
  const input = el("input", { type: "search", required: true, placeholder: "Handle or id" });
  input.setAttribute("list", "handles");
  const onsubmit = (event) => {
    event.preventDefault();
    location.hash = address("people", { user: input.value.trim() });
  };
  const handles = el(
    "datalist",
    { id: "handles" },
    known.map(({ handle }) => el("option", { value: handle })),
  );
  return el("form.controls", { onsubmit }, field("Find a user", input), el("button", "Open"), handles);
}

function ranking(emotion, users = []) {
  const rows = users
    .filter((user) => user.share > 0)
    .map((user) => [userLink(user), number(user.posts), percent(user.share)]);
  return card(
    chip(emotion),
    null,
    rows.length ? table(["User", ">Posts", ">Share"], rows) : note("Nobody shows it."),
  );
}
