// Emotions over time, their bursts, and the posts behind a point.

import { chart, cursor, zoomable } from "chart";
import { button, card, choice, el, fill, heading, load, note } from "dom";
import { colour, dot, EMOTIONS, NAMES } from "emotions";
import { count, oneSpan, percent, period, wallTime } from "format";
import { burstSentence, postList, wordList } from "parts";
import { source } from "source";
import { stripOf, strips } from "strips";

export function timeView({ summary: { timeline }, findings }, query) {
  const { points, usual } = timeline;
  const bursts = findings?.bursts.bursts ?? [];
  const indexAt = (time) =>
    Math.max(
      0,
      points.findLastIndex((point) => new Date(point.start) <= new Date(time)),
    );
  const burstAt = (emotion, index) => bursts.find((b) => b.emotion === emotion && indexAt(b.peak) === index);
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
    const emotions = Object.assign(
      choice(NAMES, emotion, (other) => choose(other, index)),
      { ariaLabel: "Emotion" },
    );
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
    () => figure(points, bursts, indexAt, chosen),
    (point) => reveal(point.data.meta, point.customdata),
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
  const scores = points.map((point) => (point[emotion] - usual) * Math.sqrt(point.states));
  return scores.indexOf(Math.max(...scores));
}

function figure(points, bursts, indexAt, chosen) {
  // Silence is not calm: a null between two points breaks the line.
  const order = points.flatMap((point, i) => (i && points[i - 1].step + 1 < point.step ? [null, i] : [i]));
  const column = (value) => order.map((i) => (i === null ? null : value(points[i], i)));
  const isAlone = (point, i) =>
    points[i - 1]?.step !== point.step - 1 && points[i + 1]?.step !== point.step + 1;
  const periods = points.map(period);
  const { data, layout } = strips(
    column((point) => point.start),
    (emotion) => ({
      y: column((point) => point[emotion]),
      text: column(
        (point, i) =>
          `<b>${NAMES[emotion]} ${percent(point[emotion])}</b><br>${periods[i]}<br>${count(point.posts, "post")}`,
      ),
      customdata: order,
      mode: "lines+markers",
      cliponaxis: false,
      line: { color: colour(emotion), width: 1.8 },
      marker: {
        color: colour(emotion),
        opacity: 1,
        line: { width: 0 },
        size: column((point, i) =>
          emotion === chosen.emotion && i === chosen.index ? 8 : isAlone(point, i) ? 5 : 0,
        ),
      },
    }),
  );
  for (const emotion of EMOTIONS) {
    const peaks = bursts
      .filter((burst) => burst.emotion === emotion)
      .map((burst) => points[indexAt(burst.peak)]);
    data.push({
      x: peaks.map((point) => wallTime(point.start)),
      y: peaks.map((point) => point[emotion]),
      ...{ yaxis: stripOf(emotion), mode: "markers", hoverinfo: "skip", cliponaxis: false },
      marker: { symbol: "circle-open", size: 14, color: colour("ink"), line: { width: 1.3 } },
    });
  }
  layout.shapes.push(cursor(wallTime(points[chosen.index].start)));
  return { data, layout: { ...layout, hoverdistance: 40, ...zoomable() } };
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
