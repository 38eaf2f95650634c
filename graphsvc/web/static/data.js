// Uploads files, starts an analysis, and shows the jobs' progress.

import { follow, get, isOpen, pause, post, upload } from "api";
import { button, card, choice, el, failure, field, fill, heading, load, note, table } from "dom";
import { capital, count, moment, number } from "format";
import { link } from "parts";

const KINDS = { ingest: "Load files", infer: "Infer emotions", contagion: "Findings", topics: "Topics" };
const DATE_ORDERS = { "": "Work it out", dmy: "Day first", mdy: "Month first" };

export function progressOf({ status, stage, done, total }) {
  const label = status === "queued" ? "Waiting for its turn" : capital(stage || "starting");
  return el(
    "span.progress",
    el("progress", total ? { max: total, value: done } : {}),
    label,
    total && `: ${number(done)} of ${number(total)}`,
  );
}

export function dataView(graph) {
  const mayWrite = graph.summary.access === "write";
  const jobs = el("div");
  watch(jobs, mayWrite);
  const forms = mayWrite
    ? el("div.halves", uploader(graph), analyser(graph))
    : note("This token may only read, so it cannot add files or start jobs.");
  return [
    heading("Data", "Add exports to the graph, and watch the work on them."),
    forms,
    card("Jobs", null, jobs),
  ];
}

function form(graph, label, send, ...fields) {
  const [status, submit] = [el("div"), el("button.primary", label)];
  const onsubmit = async (event) => {
    event.preventDefault();
    submit.disabled = true;
    fill(status, note("Sending…"));
    await load(status, async () => {
      let job = await send(new FormData(event.target)).finally(() => (submit.disabled = false));
      const report = (job) => fill(status, progressOf(job));
      job = await follow(job, report);
      if (job.result.warning) throw new Error(`The files were loaded. ${job.result.warning}`);
      if (job.result.next_job) await follow(await get(`api/jobs/${job.result.next_job}`), report);
      return el("p", "Done. ", link("See the findings", "overview"));
    });
    graph.catchUp();
  };
  return el("form", { onsubmit }, el("div.controls", fields), el("div.controls", submit), status);
}

function uploader(graph) {
  const send = (body) => {
    body.set("infer", "true");
    if (!body.get("date_order")) body.delete("date_order");
    return upload("api/files", body);
  };
  const files = el("input", { type: "file", name: "file", multiple: true, required: true });
  const order = choice(DATE_ORDERS, "", null, { name: "date_order" });
  return card(
    "Add files",
    "A platform's export, or tables of posts (id, user, time, text) and edges (source, target).",
    form(graph, "Upload and analyse", send, field("Files", files), field("Dates like 01/02/2024", order)),
  );
}

function analyser(graph) {
  const send = (body) =>
    post("api/jobs", {
      kind: "infer",
      params: body.get("interval") ? { interval: body.get("interval") } : {},
    });
  const interval = el("input", { name: "interval", placeholder: graph.summary.timeline?.interval ?? "1d" });
  return card(
    "Analyse again",
    "Scores any new posts, and infers everyone's emotions in each interval.",
    form(graph, "Analyse", send, field("Interval, as in 6h, 1d or 1w", interval)),
  );
}

/** Keeps the list fresh while it is shown. */
async function watch(node, mayWrite) {
  let last;
  const problems = el("div");
  const act = (job, action) => load(problems, () => post(`api/jobs/${job.id}/${action}`).then(() => null));
  do {
    try {
      const { items } = await get("api/jobs", { limit: 20 });
      const seen = JSON.stringify(items);
      if (seen !== last)
        fill(node, items.length ? jobTable(items, mayWrite && act) : note("No job has run yet."), problems);
      last = seen;
    } catch (error) {
      last = null;
      fill(node, failure(error));
    }
    await pause();
  } while (node.isConnected);
}

function jobTable(jobs, act) {
  const action = (job) =>
    isOpen(job)
      ? button("Cancel", () => act(job, "cancel"))
      : job.status === "failed" && button("Retry", () => act(job, "retry"));
  const rows = jobs.map((job) => [
    KINDS[job.kind] ?? job.kind,
    moment(job.created),
    capital(job.status),
    outcome(job),
    act && action(job),
  ]);
  return table(["Job", "Queued", "Status", "Progress or result", " "], rows);
}

function outcome(job) {
  const { kind, result, error } = job;
  if (isOpen(job)) return progressOf(job);
  if (error || !result) return error && failure({ message: error });
  if (kind === "ingest") {
    const skipped = Object.entries(result.skipped).map(([why, rows]) => ` Skipped ${number(rows)}: ${why}.`);
    return [`Added ${count(result.new, "post")} and ${count(result.new_edges, "edge")}.`, skipped];
  }
  if (kind === "infer")
    return result.counts
      ? `${count(result.counts.states, "state")}. ${result.counts.advice ?? ""}`
      : "Nothing was new.";
  return result.summary ?? `${count(result.found, "topic")}.`;
}
