// Whether each emotion spreads: the naive estimate beside the controlled one.

import { closerLook, observations } from "evidence";
import { card, el, heading, note, table } from "dom";
import { chip, colour, dot, NAMES } from "emotions";
import { forest, interval } from "forest";
import { capital, count, number, oneSpan } from "format";
import { notYet } from "parts";

export function contagionView({ findings }) {
  if (!findings) return notYet("The contagion test is");
  const { summary, emotions, data } = findings.contagion;
  const basis = `The test rests on ${number(data.usable_states)} states of ${count(data.usable_users, "user")}, and ${count(data.ties, "tie")}.`;
  const judged = emotions.filter((row) => row.effect !== null);
  return [
    heading("Does it spread?", summary),
    judged.length > 0 && el("div.columns", plot(emotions, basis), guide(emotions)),
    verdicts(emotions),
    judged.length > 0 && closerLook(judged),
    observations(findings.contagion.observations),
  ];
}

function plot(emotions, basis) {
  const rows = emotions.map((row) => ({
    label: row.spreads ? `<b>${NAMES[row.emotion]}</b>` : NAMES[row.emotion],
    marks: [
      { ...row.naive, name: "Naive", colour: colour("faint"), symbol: "diamond" },
      {
        ...row,
        name: "Controlled",
        colour: colour(row.emotion),
        symbol: row.spreads ? "circle" : "circle-open",
      },
    ],
  }));
  const key = el(
    "div.legend",
    el("span.chip", el("i.diamond"), "Naive"),
    el("span.chip", el("i.solid"), "Controlled: spreads"),
    el("span.chip", el("i.ring"), "Controlled: not shown to spread"),
  );
  return card(
    "The effect of what ties felt earlier",
    `Lines are 95% intervals. ${basis}`,
    forest("Naive and controlled effects", rows, "Effect on own share"),
    key,
  );
}

function guide(emotions) {
  // Where the plot alone would suggest another verdict.
  const puzzling = emotions.filter((row) => !row.spreads && row.low > 0);
  return card(
    "How to read it",
    null,
    el(
      "p",
      `An effect of +0.10 means that when an emotion's share is 10 points higher among the people someone follows or interacts with, their own share is 1 point higher ${oneSpan()} later.`,
    ),
    el(
      "p",
      el("strong", "Naive"),
      " also counts that similar people flock together, and that everyone reads the same news.",
    ),
    el(
      "p",
      el("strong", "Controlled"),
      " allows for each user's own past, for who they are, and for what was happening in their community.",
    ),
    el(
      "p",
      "The verdict is ",
      el("strong", "spreads"),
      " only if the effect also survives two further checks, and a correction for testing six emotions.",
    ),
    puzzling.map((row) => el("p", dot(row.emotion), row.reason)),
    note("These are associations. Without an experiment, they cannot prove a cause."),
  );
}

function verdicts(emotions) {
  const estimate = (found) => el("span.unbroken", found.effect === null ? "–" : interval(found));
  const rows = emotions.map((row) => [
    chip(row.emotion),
    el(row.spreads ? "strong.unbroken" : "span.unbroken", capital(row.verdict)),
    estimate(row.naive),
    estimate(row),
    el("span.reason", row.reason),
  ]);
  return card("Verdicts", null, table(["Emotion", "Verdict", ">Naive", ">Controlled", "Why"], rows));
}
