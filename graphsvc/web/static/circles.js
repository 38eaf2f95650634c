// The figure of the network: a circle for each person or community, and lines between them.

import { axis, plain } from "chart";
import { colour } from "emotions";
import { capital, count, number } from "format";
import { communityName } from "parts";

const NAMED = 16; // communities that carry their best-known member's name

export function circles({ nodes, links }, moods, painter, chosen, width, height) {
  const extent = (name) => [
    Math.min(...nodes.map((n) => n[name] - n.radius)),
    Math.max(...nodes.map((n) => n[name] + n.radius)),
  ];
  const [across, up] = [extent("x"), extent("y")];
  const areCommunities = Boolean(nodes[0].members);
  const most = areCommunities ? 80 : 18;
  const scale = Math.min((width - 16) / (across[1] - across[0]), (height - 40) / (up[1] - up[0]), most);
  const range = ([low, high], pixels) => [-1, 1].map((side) => (low + high + (side * pixels) / scale) / 2);
  const path = (name) => links.flatMap(([a, b]) => [nodes[a][name], nodes[b][name], null]);
  const name = (node) =>
    plain(node.members ? capital(communityName(node.community, node.leaders)) : node.handle);
  const describe = (node, mood) =>
    `<b>${name(node)}</b><br>${mood ? `${count(mood.posts, "post")}<br>${painter.words(mood)}` : "Wrote nothing"}`;
  const label = (node, i) => {
    const [pixels, at] = [node.radius * scale, { x: node.x, y: node.y, showarrow: false }];
    const leader = plain(node.community < 0 ? "no ties" : node.leaders[0].replace(/(?<=^.{17}).{2,}/su, "…"));
    return [
      pixels > 12 && { ...at, text: number(node.members), font: { color: painter.ink(moods.get(i)) } },
      scale > 45 && i < NAMED && { ...at, text: leader, yanchor: "top", yshift: -pixels, font: { size: 11 } },
    ];
  };
  const labels = areCommunities ? nodes.flatMap(label).filter(Boolean) : [];
  return {
    data: [
      {
        x: path("x"),
        y: path("y"),
        mode: "lines",
        hoverinfo: "skip",
        line: { color: "#5b667330", width: areCommunities ? 1.2 : 0.6 },
      },
      {
        x: nodes.map((node) => node.x),
        y: nodes.map((node) => node.y),
        mode: "markers",
        hoverinfo: "text",
        text: nodes.map((node, i) => describe(node, moods.get(i))),
        marker: {
          size: nodes.map((node) => 2 * node.radius * scale),
          color: nodes.map((node, i) => (moods.has(i) ? painter.fill(moods.get(i)) : "#fff")),
          line: {
            color: nodes.map((node, i) => colour(i === chosen ? "ink" : "neutral")),
            width: nodes.map((node, i) => (i === chosen ? 2 : 0.8)),
          },
          opacity: 1,
        },
      },
    ],
    layout: {
      xaxis: axis({ visible: false, range: range(across, width) }),
      yaxis: axis({ visible: false, range: range(up, height) }),
      margin: { t: 0, r: 0, b: 0, l: 0 },
      annotations: labels,
    },
  };
}
