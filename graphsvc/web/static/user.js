// One user's page.

import { chart, cursor, shareAxis, timeAxis, zoomable } from "chart";
import { card, el, fill, heading, load, note, table } from "dom";
import { chip, colour, EMOTIONS, largest, NAMES, sharesOf } from "emotions";
import { count, number, percent, span, wallTime, when } from "format";
import { postList, userLink } from "parts";
import { reasons } from "reasons";
import { shareBars } from "shares";
import { report, source } from "source";

export function userPage(page, { timeline, run }) {
  const name = el("bdi", page.handle);
  const tied = `tied to ${count(page.tied, "user")}`;
  if (!page.written) return [heading(name, `No usable posts of their own, and ${tied}.`), neighbours(page)];

  const points = page.timeline.map((row) => ({
    start: new Date(1000 * row[0]).toISOString(),
    first: new Date(1000 * (row[0] + row[1])).toISOString(),
    posts: row[2],
    ...sharesOf(row),
  }));
  const why = el("div");
  let chosen;
  function explain(point) {
    chosen = point;
    if (run.method === "factor-graph")
      load(why, async () => reasons(await source.reasons(page.user, point.first)));
    else
      fill(
        why,
        note(
          `These emotions were inferred by ${run.method}, and only the factor graph can explain its results.`,
        ),
      );
    drawing.redraw();
  }
  const [{ start, end }] = timeline.points;
  const step = ((new Date(end) - new Date(start)) / timeline.width) * page.width;
  // With room on both sides, so that a short history does not fill the chart.
  const margin = step * Math.max(1, 8 - points.length);
  const range = [new Date(points[0].start) - margin, +new Date(points.at(-1).start) + margin];
  const bars = (emotion) => ({
    type: "bar",
    width: 0.8 * step,
    hoverinfo: "text",
    marker: { color: colour(emotion) },
    x: points.map((point) => wallTime(point.start)),
    y: points.map((point) => point[emotion]),
    hovertext: points.map(
      (p) =>
        `<b>${NAMES[emotion]} ${percent(p[emotion])}</b><br>${when(p.start)}<br>${count(p.posts, "post")}`,
    ),
  });
  const figure = () => ({
    data: EMOTIONS.map(bars),
    layout: {
      barmode: "stack",
      xaxis: timeAxis({ range: range.map(wallTime) }),
      yaxis: shareAxis(),
      shapes: [cursor(wallTime(chosen.start))],
      ...zoomable(),
    },
  });
  const drawing = chart(
    "This user's shares over time",
    260,
    figure,
    !report && ((bar) => explain(points[bar.pointIndex])),
  );
  explain(points.at(-1));

  const legend = EMOTIONS.map((emotion) => chip(emotion));
  const most = largest((emotion) => page[emotion]);
  const lead = page[most] ? ` Their posts show ${most} most (${percent(page[most])}).` : "";
  const about = `Each emotion's share of their posts, per ${span(page.width)}. A post can show several.${report ? "" : " Click a bar to see why."}`;
  return [
    heading(name, `${count(page.written, "post")}, and ${tied}.${lead}`),
    el(
      "div.columns",
      el(
        "div.stack",
        card("Timeline", about, drawing, el("div.legend", legend)),
        card("Why the model thinks so", null, why),
        neighbours(page),
      ),
      el(
        "div.stack",
        card("Over the whole period", null, shareBars(page, timeline.usual)),
        card("Latest posts", null, postList(page.posts)),
      ),
    ),
  ];
}

function neighbours(page) {
  if (!page.tied)
    return card("Neighbours", "They follow nobody and interact with nobody, and nobody with them.");
  const row = (other) => [
    userLink(other),
    number(other.out),
    number(other.in),
    other.score === null ? note("No posts") : chip(other.emotion, other.score),
  ];
  const some =
    page.neighbours.length < page.tied
      ? `The closest ${page.neighbours.length} of ${number(page.tied)}. `
      : "";
  const about = `${some}The numbers count follows, reposts, mentions and replies.`;
  return card(
    "Neighbours",
    about,
    table(["User", ">Outgoing", ">Incoming", "Their strongest emotion"], page.neighbours.map(row)),
  );
}
