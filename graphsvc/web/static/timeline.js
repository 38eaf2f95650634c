// Emotions over time, their bursts, and the posts behind a point.

import { chart } from "chart";
import { button, card, choice, el, fill, heading, load, note } from "dom";
import { dot, EMOTIONS, NAMES } from "emotions";
import { count, oneSpan, percent, period } from "format";
import { burstSentence, postList, wordList } from "parts";
import { source } from "source";
import { strips } from "strips";

export function timeView({ summary: { timeline }, findings }, query) {
  const { points, usual } = timeline;
  const bursts = findings?.bursts.bursts ?? [];
  const indexAt = (time) =>
    Math.max(
      0,
      points.findLastIndex((point) => new Date(point.start) <= new Date(time)),
    );
  const burstAt = (emotion, index) => bursts.find((b) => b.emotion === emotion && indexAt(b.peak) === index);
  const peaks = bursts.map((burst) => ({ emotion: burst.emotion, index: indexAt(burst.peak) }));
  const panel = el("section.card.panel");
  let chosen;

  function choose(emotion, index, burst = burstAt(emotion, index)) {
    chosen = { emotion, index };
    const point = points[index];
    const step = (label, by) =>
      Object.assign(
        button(label, () => choose(emotion, index + by)),
        { disabled: !points[index + by] },
      );
    const posts = el("div");
    const emotions = choice(NAMES, emotion, (other) => choose(other, index), { ariaLabel: "Emotion" });
    const share = `${count(point.posts, "post")}. The share of ${emotion} was ${percent(point[emotion])}, and is usually ${percent(usual[emotion])}.`;
    fill(
      panel,
      el("h2", period(point)),
      el("div.controls", emotions, step("Earlier", -1), step("Later", 1)),
      note(share),
      burst && [el("p", burstSentence(burst)), wordList(burst.words)],
      posts,
    );
    load(posts, async () =>
      postList(burst?.posts.length ? burst.posts : await source.posts(emotion, point), emotion),
    );
    drawing.redraw();
  }

  function reveal(...what) {
    choose(...what);
    panel.scrollIntoView({ block: "nearest", behavior: "smooth" });
  }

  const drawing = chart(
    "The share of each emotion over time",
    660,
    () => strips(points, peaks, chosen),
    (point) => reveal(point.data.meta ?? chosen.emotion, point.customdata),
  );

  const emotion = EMOTIONS.find((e) => e === query.get("emotion")) ?? bursts[0]?.emotion ?? "anger";
  const time = query.get("at") ?? bursts.find((burst) => burst.emotion === emotion)?.peak;
  choose(emotion, time ? indexAt(time) : peak(points, emotion, usual[emotion]));

  const about = `Each point is the mean share in ${oneSpan(timeline.width)}, over the users who wrote. Rings mark bursts. Click a point to read its posts.`;
  return [
    heading("Emotions over time", about),
    el("div.columns", card(null, null, drawing), panel),
    findings && burstList(findings.bursts, (burst) => reveal(burst.emotion, indexAt(burst.peak), burst)),
  ];
}

/** The point that stands out most, allowing for how few wrote in it. */
function peak(points, emotion, usual) {
  const scores = points.map(
    (point) => ((point[emotion] - usual) * point.states) / Math.sqrt(point.states + 20),
  );
  return scores.indexOf(Math.max(...scores));
}

function burstList({ found, bursts }, onclick) {
  const about =
    "Times when an emotion clearly left its baseline, strongest first, with the words that set them apart.";
  const row = (burst) =>
    el(
      "li",
      button([el("span", dot(burst.emotion), burstSentence(burst)), wordList(burst.words.slice(0, 6))], () =>
        onclick(burst),
      ),
    );
  return card(
    "Bursts",
    found ? about : "No emotion clearly left its baseline at any time.",
    el("ul.rows", bursts.map(row)),
    found > bursts.length && note(`These are the strongest ${bursts.length} of ${found}.`),
  );
}
