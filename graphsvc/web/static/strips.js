// The timeline's figure: a strip for each emotion, on its own scale, and one for the number of posts.

import { axis, cursor, shareAxis, timeAxis, zoomable } from "chart";
import { colour, EMOTIONS, NAMES } from "emotions";
import { capital, count, percent, period, wallTime } from "format";

const STRIPS = [...EMOTIONS, "posts"];
const GAP = 0.045;
const numberOf = (strip) => (strip === STRIPS[0] ? "" : STRIPS.indexOf(strip) + 1);

/** `peaks` and `chosen` each name an `emotion` and the `index` of a point. */
export function strips(points, peaks, chosen) {
  // Silence is not calm: a null between two points breaks the line.
  const order = points.flatMap((point, i) => (i && points[i - 1].step + 1 < point.step ? [null, i] : [i]));
  const column = (value) => order.map((i) => (i === null ? null : value(points[i], i)));
  const isAlone = ({ step }, i) => points[i - 1]?.step !== step - 1 && points[i + 1]?.step !== step + 1;
  const x = column((point) => wallTime(point.start));
  const about = points.map((point) => `${period(point)}<br>${count(point.posts, "post")}`);

  function line(emotion) {
    const size = (point, i) => (emotion === chosen.emotion && i === chosen.index ? 8 : 5 * isAlone(point, i));
    return {
      x,
      y: column((point) => point[emotion]),
      text: column((point, i) => `<b>${NAMES[emotion]} ${percent(point[emotion])}</b><br>${about[i]}`),
      mode: "lines+markers",
      line: { color: colour(emotion), width: 1.8 },
      marker: { color: colour(emotion), opacity: 1, line: { width: 0 }, size: column(size) },
      ...common(emotion),
      meta: emotion,
      customdata: order,
    };
  }
  const volume = {
    type: "bar",
    x,
    y: column((point) => point.posts),
    hovertext: column((point, i) => about[i]),
    marker: { color: colour("neutral") },
    ...common("posts"),
    customdata: order,
  };
  const ring = ({ emotion, index }) => ({
    x: [wallTime(points[index].start)],
    y: [points[index][emotion]],
    mode: "markers",
    marker: { symbol: "circle-open", size: 14, color: colour("ink"), line: { width: 1.3 } },
    ...common(emotion),
    hoverinfo: "skip",
  });
  return {
    data: [...EMOTIONS.map(line), volume, ...peaks.map(ring)],
    layout: layout(points[chosen.index].start),
  };
}

const common = (strip) => ({ yaxis: `y${numberOf(strip)}`, hoverinfo: "text", cliponaxis: false });

function layout(time) {
  const height = 1 / STRIPS.length - GAP;
  const frame = {
    xaxis: timeAxis({ anchor: `y${STRIPS.length}` }),
    margin: { t: 0, r: 8, b: 30, l: 40 },
    shapes: [cursor(wallTime(time))],
    annotations: [],
    hoverdistance: 40,
    ...zoomable(),
  };
  STRIPS.forEach((strip, k) => {
    const top = 1 - GAP - k * (height + GAP);
    const scale = { domain: [Math.max(0, top - height), top], nticks: 3 };
    frame[`yaxis${numberOf(strip)}`] =
      strip === "posts" ? axis({ ...scale, linewidth: 0 }) : shareAxis(scale);
    const place = { xref: "paper", yref: "paper", x: 0, y: top, xanchor: "left", yanchor: "bottom" };
    const font = { color: colour("ink"), size: 13 };
    frame.annotations.push({ text: `<b>${capital(strip)}</b>`, font, showarrow: false, ...place });
  });
  return frame;
}
