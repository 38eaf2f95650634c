// The network, coloured by emotion, at any step in time.

import { axis, chart, plain } from "chart";
import { button, card, choice, el, field, fill, heading, note } from "dom";
import { chip, colour, EMOTIONS, NAMES } from "emotions";
import { capital, count, number, period } from "format";
import { COLOURINGS, paint, pulled } from "paint";
import { communityName, notYet, userLink } from "parts";
import { shareBars } from "shares";

export function networkView({ summary, findings }) {
  if (!findings?.network) return notYet("The network is");
  const { network } = findings;
  const { usual } = summary.timeline;
  const isLarge = network.writers > network.people.nodes.length;
  const isGrouped = isLarge && network.communities.nodes.length > 1;
  const shown = { level: isGrouped ? "communities" : "people", colouring: "unusual", step: null, node: 0 };
  const [legend, panel, time] = [el("div.legend"), el("section.card.panel"), el("output")];
  let moods, timer;

  function update(change) {
    Object.assign(shown, change);
    const level = network[shown.level];
    const rows = shown.step === null ? level.whole : level.rows[shown.step];
    moods = new Map(rows.map((row) => [row[0], pulled(row, usual)]));
    time.value = shown.step === null ? "Whole period" : period(network.steps[shown.step]);
    slider.value = (shown.step ?? -1) + 1;
    slider.ariaValueText = time.value;
    fill(legend, key(shown.colouring));
    fill(panel, details(network, level.nodes[shown.node], moods.get(shown.node), usual, time.value));
    drawing.redraw();
  }

  function play() {
    clearInterval(timer);
    const isStarting = player.textContent === "Play";
    player.textContent = isStarting ? "Pause" : "Play";
    if (!isStarting) return;
    const last = network.steps.length - 1;
    update({ step: shown.step === null || shown.step === last ? 0 : shown.step + 1 });
    timer = setInterval(() => (player.isConnected && (shown.step ?? -1) < last ? update({ step: (shown.step ?? -1) + 1 }) : play()), 600);
  }

  const oninput = () => update({ step: slider.valueAsNumber ? slider.valueAsNumber - 1 : null });
  const slider = el("input", { type: "range", min: 0, max: network.steps.length, ariaLabel: "Time", oninput });
  const player = button("Play", play);
  const drawing = chart("The network", "min(600px, 85vw)",
    (width, height) => figure(network[shown.level], moods, paint(shown.colouring, usual, shown.level), shown.node, width, height),
    (point) => update({ node: point.pointIndex }));
  const levels = { people: isLarge ? `The ${network.people.nodes.length} best connected` : "People", communities: "Communities" };
  const controls = el("div.controls",
    field("Show", choice(levels, shown.level, (level) => update({ level, node: 0 }))),
    field("Colour by", choice(COLOURINGS, shown.colouring, (colouring) => update({ colouring }))));
  update();

  const lead = `${count(network.writers, "user")} wrote. Those who are tied to each other sit together, and lines show a few ties of each. Click a circle for more.`;
  return [
    heading("The network", lead),
    el("div.columns.wide", card(null, null, controls, drawing, el("div.slider", player, slider, time), legend), panel),
  ];
}

function key(colouring) {
  const silent = el("span.chip", el("i.hollow"), "Wrote nothing");
  if (colouring in NAMES) return [chip(colouring), note("The deeper the colour, the larger its share."), silent];
  return [EMOTIONS.map((emotion) => chip(emotion)), el("span.chip", el("i"), "None stands out"), silent];
}

function details(network, node, mood, usual, time) {
  const members = network.people.nodes.filter((other) => other.community === node.community && other !== node);
  const title = node.members ? capital(communityName(node.community, node.leaders)) : userLink(node);
  const size = node.members && `${count(node.members, "author")}. `;
  return [
    el("h2", title),
    note(size, `${time}: `, mood ? `${count(mood.posts, "post")}.` : "no posts."),
    mood && shareBars(mood.shares, usual),
    members.length > 0 && node.community >= 0 && [
      el("h3", node.members ? "Best-connected members" : "In the same community"),
      el("ul.names", members.slice(0, 8).map((member) => el("li", userLink(member)))),
    ],
  ];
}

function figure({ nodes, links }, moods, painter, chosen, width, height) {
  const extent = (name) => [Math.min(...nodes.map((n) => n[name] - n.radius)), Math.max(...nodes.map((n) => n[name] + n.radius))];
  const [across, up] = [extent("x"), extent("y")];
  const most = nodes[0].members ? 80 : 18;
  const scale = Math.min((width - 16) / (across[1] - across[0]), (height - 16) / (up[1] - up[0]), most);
  const range = ([low, high], pixels) => [-1, 1].map((side) => (low + high + (side * pixels) / scale) / 2);
  const path = (name) => links.flatMap(([a, b]) => [nodes[a][name], nodes[b][name], null]);
  const name = (node) => plain(node.members ? capital(communityName(node.community, node.leaders)) : node.handle);
  const describe = (node, mood) => `<b>${name(node)}</b><br>${mood ? `${count(mood.posts, "post")}<br>${painter.words(mood)}` : "Wrote nothing"}`;
  const labels = nodes.filter((node) => node.members && node.radius * scale > 24).map((node) => {
    const room = Math.floor((node.radius * scale) / 3.4);
    const first = node.community < 0 ? "no ties" : node.leaders[0];
    const text = `${plain(first.length > room ? `${first.slice(0, room - 1)}…` : first)}<br>${number(node.members)}`;
    return { x: node.x, y: node.y, text, showarrow: false, font: { size: 11, color: painter.ink(moods.get(nodes.indexOf(node))) } };
  });
  return {
    data: [
      { x: path("x"), y: path("y"), mode: "lines", hoverinfo: "skip", line: { color: "#5b667330", width: nodes[0].members ? 1.2 : 0.6 } },
      {
        ...{ x: nodes.map((node) => node.x), y: nodes.map((node) => node.y), mode: "markers", hoverinfo: "text" },
        text: nodes.map((node, i) => describe(node, moods.get(i))),
        marker: {
          size: nodes.map((node) => 2 * node.radius * scale),
          color: nodes.map((node, i) => (moods.has(i) ? painter.fill(moods.get(i)) : "#fff")),
          line: { color: nodes.map((node, i) => colour(i === chosen ? "ink" : "neutral")), width: nodes.map((node, i) => (i === chosen ? 2 : 0.8)) },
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
