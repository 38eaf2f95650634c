// The headline findings, and how much of the data they rest on.

import { bar, card, el, heading, note } from "dom";
import { chip, colour, EMOTIONS } from "emotions";
import { capital, count, days, listed, number, percent, span } from "format";
import { address, burstSentence, link, userLink, wordList } from "parts";
import { sparkline } from "sparkline";

const LEFT_OUT = {
  repost: "reposts, which count as ties",
  empty: "without text",
  language: "in a language that the model does not know",
  pending: "not analysed yet",
};

export function overview({ summary, findings }) {
  const { timeline } = summary;
  const period = days(summary.first_post, summary.last_post);
  return [
    heading(
      title(summary, findings),
      `${count(summary.posts, "post")}, ${period}.`,
      summary.generated && " This network is generated: nobody in it is real.",
    ),
    el(
      "div.tiles",
      EMOTIONS.map((emotion) => tile(emotion, timeline, findings)),
    ),
    el("div.columns", card("Findings", null, headlines(summary, findings)), usable(summary, findings)),
  ];
}

const byShare = (usual) => EMOTIONS.toSorted((a, b) => usual[b] - usual[a]);

function title({ timeline }, findings) {
  const [first] = byShare(timeline.usual);
  const common = timeline.usual[first]
    ? `${capital(first)} is the most common emotion`
    : "No post shows an emotion";
  const spreading = findings?.contagion.emotions.filter((row) => row.spreads).map((row) => row.emotion) ?? [];
  if (!spreading.length) return common;
  if (spreading.join() === first) return `${common}, and it appears to spread`;
  return `${common}, and ${listed(spreading)} ${spreading.length > 1 ? "appear" : "appears"} to spread`;
}

function headlines({ timeline, topics }, findings) {
  const item = (label, ...sentence) => [el("dt", label), el("dd", sentence)];
  const [first, ...next] = byShare(timeline.usual)
    .slice(0, 3)
    .map((e) => `${e} (${percent(timeline.usual[e])})`);
  const items = [item(link("Mood", "time"), `People's posts show ${first} most, then ${listed(next)}.`)];
  if (!findings)
    return [
      el("dl.findings", items),
      note("Contagion and bursts will appear when the analysis has finished."),
    ];

  items.push(item(link("Contagion", "contagion"), findings.contagion.summary));
  for (const burst of findings.bursts.bursts.slice(0, 3)) {
    const label = link("Burst", "time", { emotion: burst.emotion, at: burst.peak });
    items.push(item(label, burstSentence(burst), " ", wordList(burst.words.slice(0, 5))));
  }
  if (!findings.bursts.found)
    items.push(item(link("Bursts", "time"), "No emotion clearly left its baseline at any time."));
  const leaders = ["anger", "joy"]
    .map((emotion) => [emotion, findings.ranked[emotion]?.[0]])
    .filter(([, user]) => user?.share > 0);
  const leads = ([emotion, user]) => [
    userLink(user),
    ` stands out for ${emotion} (${percent(user.share)} in ${count(user.posts, "post")}). `,
  ];
  if (leaders.length) items.push(item(link("People", "people"), leaders.map(leads)));
  const [angriest] = topics?.above.anger ?? [];
  if (angriest) {
    const sentence = `The angriest topic is ${percent(angriest.anger)} anger in ${count(angriest.posts, "post")}. `;
    items.push(item(link("Topics", "topics"), sentence, wordList(angriest.words.slice(0, 5))));
  }
  return el("dl.findings", items);
}

function usable(summary, findings) {
  const part = (label, some, all, ...about) =>
    el(
      "div.part",
      el("div.spread", label, el("strong", percent(some / (all || 1)))),
      bar(some / (all || 1), colour("muted")),
      note(about),
    );
  const used = summary.timeline.points.reduce((sum, point) => sum + point.posts, 0);
  const reasons = Object.entries(summary.unscored)
    .sort((a, b) => b[1] - a[1])
    .map(([why, posts]) => `${number(posts)} ${LEFT_OUT[why] ?? why}`);
  const writers = findings?.network?.writers;
  const tested = findings?.contagion.data;
  return card(
    "How much of the data was usable",
    null,
    part(
      "Usable posts",
      used,
      summary.posts,
      `${number(used)} of ${number(summary.posts)}.`,
      reasons.length > 0 && ` Not scored: ${reasons.join("; ")}.`,
    ),
    writers &&
      part(
        "Users with a usable post",
        writers,
        summary.users,
        `${number(writers)} of ${number(summary.users)}.`,
        writers < summary.users && " The others may still have ties.",
      ),
    tested &&
      part(
        "States that can test contagion",
        tested.usable_states,
        tested.states,
        `${number(tested.usable_states)} of ${number(tested.states)}. A state is one user's ${span()} of posts. `,
        `It counts if someone they are tied to wrote in the ${span()} before.`,
      ),
  );
}

function tile(emotion, { points, usual }, findings) {
  const verdict = findings?.contagion.emotions.find((row) => row.emotion === emotion);
  const words = {
    true: "Appears to spread",
    false: "No evidence of spread",
    null: "Cannot tell if it spreads",
  };
  return el(
    "a.card.tile",
    { href: address("time", { emotion }) },
    chip(emotion),
    el("strong", percent(usual[emotion])),
    sparkline(emotion, points, usual[emotion]),
    verdict && el(verdict.spreads ? "p.note.strong" : "p.note", words[verdict.spreads]),
  );
}
