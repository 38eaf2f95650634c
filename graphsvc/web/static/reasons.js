// Why the model gives a user their emotions in one interval.

import { el, note, table } from "dom";
import { chip, EMOTIONS, largest, tint } from "emotions";
import { count, listed, percent, signed, when } from "format";

const PARTS = {
  text: "What they wrote",
  posts: "How much they wrote",
  user: "Their usual mood",
  history: "Their posts just before and after",
  neighbour: "Their neighbours at the time",
  circle: "Their neighbours' usual mood",
  interval: "Everyone's mood at the time",
  label: "Their other emotions",
  personal: "Their personal weights",
  drift: "Later changes to the graph",
  base: "The starting point for everyone",
};

export function reasons({ start, posts, emotions, given, parts }) {
  const top = largest((emotion) => emotions[emotion]);
  const k = EMOTIONS.indexOf(top);
  const present = Object.keys(PARTS).filter((part) => parts[part]?.some((odds) => Math.abs(odds) >= 0.005));
  const [main] = present
    .filter((part) => part !== "base" && parts[part][k] > 0.1)
    .sort((a, b) => parts[b][k] - parts[a][k]);
  const cause = given.includes(top)
    ? " A label says so."
    : main
      ? ` What raises it most: ${PARTS[main].toLowerCase()}.`
      : "";
  const verdict =
    emotions[top] < 0.5 ? `No emotion is likely; the likeliest is ${top}` : `The likeliest emotion is ${top}`;

  const cell = (odds, j) => {
    const node = el("span.odds", signed(odds));
    node.style.background = tint(odds > 0 ? EMOTIONS[j] : "neutral", Math.min(Math.abs(odds) / 6, 0.5));
    return node;
  };
  const rows = present.map((part) => [PARTS[part], ...parts[part].map(cell)]);
  rows.push([
    el("strong", "Probability"),
    ...EMOTIONS.map((emotion) => el("strong", percent(emotions[emotion]))),
  ]);
  const grid = table(["Evidence", ...EMOTIONS.map(() => ">")], rows);
  grid.querySelectorAll("th.number").forEach((heading, j) => heading.append(chip(EMOTIONS[j])));
  return [
    el("p", `${when(start)}, ${count(posts, "post")}. ${verdict} (${percent(emotions[top])}).${cause}`),
    grid,
    note(
      "Each row is what one kind of evidence adds to the log-odds that they expressed the emotion at all. Above zero makes it likelier.",
      given.length > 0 && ` Labels fixed ${listed(given)}, whatever the rows add up to.`,
    ),
  ];
}
