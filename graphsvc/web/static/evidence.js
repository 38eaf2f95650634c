// What stands beside a contagion verdict: checks, placebos, distances, users, and how emotions go together.

import { card, choice, el, field, fill, note, table } from "dom";
import { colour, NAMES } from "emotions";
import { forest, interval } from "forest";
import { count, number, oneSpan, percent, signed, span } from "format";
import { userLink } from "parts";

const TYPES = { follow: "Follows", retweet: "Reposts", mention: "Mentions", reply: "Replies" };

export function closerLook(judged) {
  const body = el("div.halves");
  const show = (emotion) => fill(body, sections(judged.find((row) => row.emotion === emotion)));
  const first = (judged.find((row) => row.spreads) ?? judged[0]).emotion;
  show(first);
  const names = Object.fromEntries(judged.map(({ emotion }) => [emotion, NAMES[emotion]]));
  return card("A closer look", null, el("div.controls", field("Emotion", choice(names, first, show))), body);
}

const section = (title, about, content) => el("section", el("h3", title), note(about), content);

function plot(title, about, estimates, emotion) {
  const rows = estimates
    .filter((found) => found.effect !== null)
    .map((found) => ({
      label: found.name,
      marks: [
        {
          colour: colour(found.emotion ?? emotion),
          symbol: found.clear === false ? "circle-open" : "circle",
          ...found,
        },
      ],
    }));
  return rows.length > 0 && section(title, about, forest(title, rows));
}

function sections(row) {
  const { emotion, placebos } = row;
  const checks = [
    { ...row.beyond_two_hops, name: "Beyond two hops" },
    { ...row.beyond_same_time, name: "Beyond same time" },
    { ...placebos.future, name: "Placebo: future", colour: colour("faint") },
    { ...placebos.shuffled, name: "Placebo: shuffled", colour: colour("faint") },
  ];
  const hops = row.hops.map((hop) => [
    count(hop.hops, "hop"),
    number(hop.pairs),
    signed(hop.similarity),
    `${signed(hop.null_low)} to ${signed(hop.null_high)}`,
  ]);
  return [
    plot(
      "Checks and placebos",
      "Ties must predict more than ties of ties do, and earlier posts more than simultaneous ones. Shuffled times should show nothing; real spread can lift the future placebo.",
      checks,
      emotion,
    ),
    plot(
      `What follows ${emotion} among ties`,
      `The effect on each of a user's own emotions in the next ${span()}, without the two checks. Filled marks are clear of chance.`,
      row.followed_by.map((then) => ({ ...then, name: NAMES[then.emotion] })),
    ),
    plot(
      "By type of tie",
      "The controlled effect along each type alone.",
      row.edge_types.map((kind) => ({ ...kind, name: TYPES[kind.type] })),
      emotion,
    ),
    hops.length > 0 &&
      section(
        "Similarity by distance",
        "The correlation of users' mean shares. It includes homophily.",
        table(["Distance", ">Pairs", ">Similarity", ">Range of chance"], hops),
      ),
    row.spreads && [
      ranking("Most influential", "The effect on all their readers, summed.", row.influential, row),
      ranking("Most susceptible", "The effect of their ties on them.", row.susceptible, row),
    ],
  ];
}

function ranking(title, about, users, { effect }) {
  const rows = users
    .filter((user) => user.effect > effect + 0.01)
    .slice(0, 5)
    .map((user) => [userLink(user), number(user.states), interval(user)]);
  if (!rows.length) return section(title, "Nobody stands out from the rest.");
  return section(
    title,
    `${about} Shrunk, so that small samples do not lead.`,
    table(["User", ">States", ">Effect"], rows),
  );
}

export function observations({ label_counts, co_occurrence, friends, strangers, lags }) {
  const [pair] = co_occurrence.toSorted((a, b) => b.share - a.share);
  const several = label_counts.slice(2).reduce((sum, share) => sum + share, 0);
  const items = [
    pair?.share > 0 &&
      `${percent(several)} of states hold several emotions, most often ${pair.first} and ${pair.second}.`,
    friends.pairs &&
      strangers.pairs &&
      `Tied users have an emotion in common ${percent(friends.mean)} of the times that both write, and strangers ${percent(strangers.mean)}.`,
    lags.length > 1 &&
      `A user's emotions overlap by ${percent(lags[0].mean)} with their own ${oneSpan(lags[0].lag)} earlier, and by ${percent(lags.at(-1).mean)} with those ${oneSpan(lags.at(-1).lag)} earlier.`,
  ].filter(Boolean);
  return (
    items.length > 0 &&
    card(
      "How emotions go together",
      null,
      items.map((item) => el("p", item)),
    )
  );
}
