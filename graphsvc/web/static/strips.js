// A figure of six strips over one axis of time, one for each emotion and each on its own scale.

import { axis } from "chart";
import { colour, EMOTIONS, NAMES } from "emotions";
import { wallTime } from "format";

const GAP = 0.05;
export const stripOf = (emotion) => `y${EMOTIONS.indexOf(emotion) + 1}`.replace("y1", "y");

/** `style(emotion)` gives the rest of each strip's trace. */
export function strips(starts, style, scale = {}) {
  const x = starts.map((start) => start && wallTime(start));
  const height = (1 - GAP * EMOTIONS.length) / EMOTIONS.length;
  const layout = {
    xaxis: axis({ type: "date", anchor: "y6", showgrid: false, showline: true, ticks: "outside", tickcolor: colour("line") }),
    margin: { t: 0, r: 8, b: 30, l: 40 },
    annotations: [],
    shapes: [],
  };
  const data = EMOTIONS.map((emotion, k) => {
    const top = 1 - GAP - k * (height + GAP);
    const domain = [Math.max(0, top - height), top];
    layout[stripOf(emotion).replace("y", "yaxis")] = axis({ domain, tickformat: ".1~%", nticks: 3, rangemode: "tozero", ...scale });
    layout.annotations.push({
      text: `<span style="color:${colour(emotion)}">●</span> <b>${NAMES[emotion]}</b>`,
      font: { color: colour("ink"), size: 13 },
      ...{ xref: "paper", yref: "paper", x: 0, y: top, xanchor: "left", yanchor: "bottom", showarrow: false },
    });
    return { x, yaxis: stripOf(emotion), meta: emotion, hoverinfo: "text", ...style(emotion) };
  });
  return { data, layout };
}

/** A thin line through all the strips. */
export function cursor(time) {
  const x = wallTime(time);
  return { type: "line", x0: x, x1: x, yref: "paper", y0: 0, y1: 1, layer: "below", line: { color: colour("muted"), width: 1, dash: "dot" } };
}
