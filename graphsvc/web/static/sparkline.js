// An emotion's course in miniature. It is plain SVG, so that the first view need not wait for Plotly.

import { colour, tint } from "emotions";

const DOUBT = 10; // usual states added to each point's own, so that a lone post makes no spike

function svg(tag, attributes, ...children) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  Object.entries(attributes).forEach((attribute) => node.setAttribute(...attribute));
  node.append(...children);
  return node;
}

export function sparkline(emotion, points, usual) {
  const share = (point) => (point.states * point[emotion] + DOUBT * usual) / (point.states + DOUBT);
  const top = Math.max(...points.map(share)) || 1;
  const [first, last] = [points[0].step, points.at(-1).step];
  const x = (point) => (point.step - first) / (last - first || 1);
  const line = points.map((point) => `${x(point)},${1 - share(point) / top}`).join(" ");
  const stroke = {
    stroke: colour(emotion),
    "stroke-width": 1.5,
    "stroke-linejoin": "round",
    "vector-effect": "non-scaling-stroke",
  };
  return svg(
    "svg",
    { viewBox: "0 0 1 1", preserveAspectRatio: "none", "aria-hidden": true },
    svg("polygon", { points: `0,1 ${line} ${x(points.at(-1))},1`, fill: tint(emotion, 0.12) }),
    svg("polyline", { points: line, fill: "none", ...stroke }),
  );
}
