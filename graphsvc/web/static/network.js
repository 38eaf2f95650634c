// The network, coloured by emotion, at any step in time.

import { chart } from "chart";
import { circles } from "circles";
import { button, card, choice, el, field, fill, heading, note } from "dom";
import { chip, EMOTIONS, NAMES } from "emotions";
import { capital, count, period } from "format";
import { COLOURINGS, paint, pulled } from "paint";
import { burstSentence, communityName, notYet, userLink } from "parts";
import { shareBars } from "shares";

export function networkView({ summary, findings }) {
  if (!findings?.network) return notYet("The network is");
  const { network } = findings;
  const { usual } = summary.timeline;
  const isLarge = network.writers > network.people.nodes.length;
  const isGrouped = isLarge && network.communities.nodes.length > 1;
  const stepOf = (burst) =>
    network.steps.findLastIndex((step) => new Date(step.start) <= new Date(burst.peak));
  const bursts = findings.bursts.bursts.filter((burst) => burst.direction === "up");
  const shown = {
    level: isGrouped ? "communities" : "people",
    colouring: "unusual",
    step: bursts.length ? stepOf(bursts[0]) : null,
    node: 0,
  };
  const caption = el("p.note.caption");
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
    const burst = bursts.find((burst) => stepOf(burst) === shown.step);
    fill(
      caption,
      burst ? burstSentence(burst) : shown.step !== null && "Slide to the far left for the whole period.",
    );
    fill(legend, key(shown.colouring), shown.level === "communities" && note("Size and number: authors"));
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
    timer = setInterval(
      () =>
        player.isConnected && (shown.step ?? -1) < last ? update({ step: (shown.step ?? -1) + 1 }) : play(),
      600,
    );
  }

  const oninput = () => update({ step: slider.valueAsNumber ? slider.valueAsNumber - 1 : null });
  const slider = el("input", {
    type: "range",
    min: 0,
    max: network.steps.length,
    ariaLabel: "Time",
    oninput,
  });
  const player = button("Play", play);
  const drawing = chart(
    "The network",
    "min(520px, 70vw)",
    (width, height) =>
      circles(
        network[shown.level],
        moods,
        paint(shown.colouring, usual, shown.level),
        shown.node,
        width,
        height,
      ),
    (point) => update({ node: point.pointIndex }),
  );
  const grouped = network.communities.nodes.reduce((sum, node) => sum + node.members, 0);
  const levels = {
    people: isLarge ? `The ${network.people.nodes.length} best connected` : "People",
    communities:
      grouped < network.writers
        ? `The ${network.communities.nodes.length} largest communities`
        : "Communities",
  };
  const controls = el(
    "div.controls",
    field(
      "Show",
      choice(levels, shown.level, (level) => update({ level, node: 0 })),
    ),
    field(
      "Colour by",
      choice(COLOURINGS, shown.colouring, (colouring) => update({ colouring })),
    ),
  );
  update();

  const lead = `${count(network.writers, "user")} wrote. Those who are tied to each other sit together, and lines show a few ties of each. Click a circle for more.`;
  return [
    heading("The network", lead),
    el(
      "div.columns.wide",
      card(null, null, controls, drawing, el("div.slider", player, slider, time), caption, legend),
      panel,
    ),
  ];
}

function key(colouring) {
  const silent = el("span.chip", el("i.hollow"), "Wrote nothing");
  if (colouring in NAMES)
    return [chip(colouring), note("The deeper the colour, the larger its share."), silent];
  return [EMOTIONS.map((emotion) => chip(emotion)), el("span.chip", el("i"), "None stands out"), silent];
}

function details(network, node, mood, usual, time) {
  const members = network.people.nodes.filter(
    (other) => other.community === node.community && other !== node,
  );
  const title = node.members ? capital(communityName(node.community, node.leaders)) : userLink(node);
  const size = node.members && `${count(node.members, "author")}. `;
  return [
    el("h2", title),
    note(size, `${time}: `, mood ? `${count(mood.posts, "post")}.` : "no posts."),
    mood && shareBars(mood.shares, usual),
    members.length > 0 &&
      node.community >= 0 && [
        el("h3", node.members ? "Best-connected members" : "In the same community"),
        el(
          "ul.names",
          members.slice(0, 8).map((member) => el("li", userLink(member))),
        ),
      ],
  ];
}
