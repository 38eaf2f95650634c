// A figure of six strips over one axis of time, one for each emotion and each on its own scale.

import { shareAxis, timeAxis } from "chart";
import { colour, EMOTIONS, NAMES } from "emotions";
import { wallTime } from "format";

const GAP = 0.05;
export const stripOf = (emotion) => `y${EMOTIONS.indexOf(emotion) + 1}`.replace("y1", "y");

/** `style(emotion)` gives the rest of each strip's trace. */
export function strips(starts, style) {
  const x = starts.map((start) => start && wallTime(start));
  const height = (1 - GAP * EMOTIONS.length) / EMOTIONS.length;
  const layout = {
    xaxis: timeAxis({ anchor: "y6" }),
    margin: { t: 0, r: 8, b: 30, l: 40 },
    annotations: [],
    shapes: [],
  };
  const data = EMOTIONS.map((emotion, k) => {
    const top = 1 - GAP - k * (height + GAP);
    const domain = [Math.max(0, top - height), top];
    layout[stripOf(emotion).replace("y", "yaxis")] = shareAxis({ domain, nticks: 4 });
    layout.annotations.push({
      text: `<span style="color:${colour(emotion)}">●</span> <b>${NAMES[emotion]}</b>`,
      font: { color: colour("ink"), size: 13 },
      ...{ xref: "paper", yref: "paper", x: 0, y: top, xanchor: "left", yanchor: "bottom", showarrow: false },
    });
    return { x, yaxis: stripOf(emotion), meta: emotion, hoverinfo: "text", ...style(emotion) };
  });
  return { data, layout };
}
