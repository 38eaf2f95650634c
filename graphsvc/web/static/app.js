// Loads the data that every view needs, and shows the view that the address names.

import { follow, hasToken, takeTokenFromLink } from "api";
import { consoleView } from "console";
import { contagionView } from "contagion";
import { dataView, progressOf } from "data";
import { button, code, el, empty, failure, fill, load } from "dom";
import { clock, count, moment, setClock } from "format";
import { networkView } from "network";
import { overview } from "overview";
import { link } from "parts";
import { peopleView } from "people";
import { signIn } from "signin";
import { report, source } from "source";
import { timeView } from "timeline";
import { topicsView } from "topics";

const ANALYSIS = {
  overview: ["Overview", overview],
  time: ["Over time", timeView],
  network: ["Network", networkView],
  people: ["People", peopleView],
  contagion: ["Contagion", contagionView],
  topics: ["Topics", topicsView],
};
const TOOLS = { query: ["Query", consoleView], data: ["Data", dataView] };
const VIEWS = new Map(Object.entries(report ? ANALYSIS : { ...ANALYSIS, ...TOOLS }));

const [nav, notices, main, footer] = ["nav", "#notices", "main", "footer"].map((s) =>
  document.querySelector(s),
);
const graph = { summary: null, findings: null, catchUp };
let latestRefresh;

function current() {
  const [name, query] = location.hash.slice(1).split("?");
  return { name: VIEWS.has(name) ? name : "overview", query: new URLSearchParams(query) };
}

function show() {
  const { name, query } = current();
  const [title, view] = VIEWS.get(name);
  document.title = `${title} · graphsvc`;
  const tab = ([key, [label]]) =>
    Object.assign(link(label, key), { ariaCurrent: key === name ? "page" : null });
  fill(nav, [...VIEWS].map(tab));
  const needsStates = name in ANALYSIS && !(name === "topics" && graph.summary.pages.length);
  load(main, () =>
    needsStates && !graph.summary.timeline ? nothingToShow(graph.summary) : view(graph, query),
  );
}

function nothingToShow({ posts, up_to_date }) {
  const next = (label, command) =>
    report ? ["Run ", code(command), "."] : [link(label, "data"), ", or run ", code(command), "."];
  if (!posts) return empty("This graph is empty", next("Upload an export", "graphsvc analyze FILE"));
  if (up_to_date)
    return empty(
      "No post could be used",
      `The graph holds ${count(posts, "post")}, but none has a label, or text that the model can read.`,
    );
  return empty(
    "The posts have not been analysed yet",
    `The graph holds ${count(posts, "post")}. `,
    next("Analyse them", "graphsvc infer"),
  );
}

function announce(...more) {
  const { timeline, up_to_date, run } = graph.summary;
  const warnings = [
    timeline &&
      !up_to_date && [
        "The graph has changed since it was last analysed. ",
        report ? "Those changes are not shown." : link("Bring it up to date", "data"),
      ],
    run?.converged === false &&
      "Inference did not converge, so explanations are approximate. Shares are not affected.",
  ];
  fill(
    notices,
    [...warnings, more.length && more].filter(Boolean).map((warning) => el("div.notice", warning)),
  );
}

/** Fetches the summary and the findings, and waits for findings that are still being worked out. */
async function refresh() {
  const turn = (latestRefresh = Symbol());
  const isFirst = !graph.summary;
  graph.summary = await source.summary();
  setClock(graph.summary.timeline);
  const written = report && `Written by graphsvc, ${moment(report.written)}. `;
  fill(
    footer,
    written,
    `Times are in ${clock.zone}. Emotions are estimates, unless the posts came with labels.`,
  );
  announce();
  let job;
  try {
    try {
      ({ findings: graph.findings, job } = graph.summary.timeline ? await source.findings() : {});
    } finally {
      // A tool keeps what was typed into it.
      if (isFirst || current().name in ANALYSIS) show();
    }
    if (!job) return;
    const older = graph.findings && " Until then, they are those of an earlier run.";
    const waiting = (job) =>
      announce("Working out contagion, bursts and the network.", older, progressOf(job));
    await follow(job, (job) => turn === latestRefresh && waiting(job));
    if (turn === latestRefresh) await refresh();
  } catch (error) {
    if (graph.summary)
      announce(`The findings could not be brought up to date. ${error.message} `, button("Try again", start));
  }
}

/** Others, and the schedule, change the graph too. */
async function catchUp() {
  try {
    if (JSON.stringify(await source.summary()) !== JSON.stringify(graph.summary)) await refresh();
  } catch (error) {
    if (graph.summary) announce(error.message, " ", button("Try again", start));
  }
}

async function start() {
  if (!report && !hasToken()) return askForToken();
  graph.summary = null;
  fill(main, el("p.empty", "Loading…"));
  try {
    await refresh();
  } catch (error) {
    if (report || hasToken())
      fill(main, empty("The graph could not be read"), failure(error), button("Try again", start));
  }
}

function askForToken(wasRefused) {
  graph.summary = null;
  [nav, notices, footer].forEach((part) => fill(part));
  load(main, () => signIn(wasRefused, start));
}

addEventListener("refused", () => askForToken(true));
addEventListener("hashchange", () => {
  if (!report && takeTokenFromLink()) return start();
  if (!graph.summary) return;
  show();
  scrollTo(0, 0);
  if (!report) catchUp();
});
if (!report) takeTokenFromLink();
start();
