// What people are angry, afraid or glad about, and the web pages that the graph holds.

import { follow, post } from "api";
import { progressOf } from "data";
import { bar, button, card, choice, code, el, empty, field, fill, heading, load, note } from "dom";
import { chip, colour, EMOTIONS, NAMES, SHOWN } from "emotions";
import { count, number, percent } from "format";
import { postList, wordList } from "parts";
import { report, source } from "source";

const TITLES = {
  anger: "What people are angry about",
  fear: "What people are afraid of",
  joy: "What people are glad about",
  sadness: "What people are sad about",
  disgust: "What disgusts people",
  surprise: "What surprises people",
};

export function topicsView(graph) {
  const { topics, pages, timeline } = graph.summary;
  return [
    topics ? topicLists(topics, graph) : timeline && noTopics(graph),
    pages.length > 0 && pageList(pages),
  ];
}

function finder(graph, label) {
  if (graph.summary.access !== "write") return null;
  const status = el("div");
  const find = () =>
    load(status, async () => {
      await follow(await post("api/jobs", { kind: "topics" }), (job) => fill(status, progressOf(job)));
      graph.catchUp();
    });
  return el("div.controls", button(label, find), status);
}

function noTopics(graph) {
  const advice = [
    "Topics say what people are angry, afraid or glad about. To find them, run ",
    code("graphsvc topics"),
    report ? [" and then ", code("graphsvc report"), "."] : ".",
  ];
  const node = empty("No topics yet", advice);
  node.append(finder(graph, "Find topics now") ?? "");
  return node;
}

function topicLists({ found, usual, above, largest }, graph) {
  const panel = el("section.card.panel");
  function choose(topic, emotion) {
    const posts = el("div");
    const share = emotion ? `, ${percent(topic[emotion])} ${emotion}` : "";
    fill(
      panel,
      el("h2", topic.words.slice(0, 3).join(", ")),
      note(`${count(topic.posts, "post")}${share}.`),
      wordList(topic.words),
      posts,
    );
    load(posts, async () => postList(await source.topicPosts(topic.id, emotion)));
  }
  const row = (topic, emotion, fraction, value) =>
    el(
      "li",
      button(
        [
          el("span", topic.words.slice(0, 6).join(", ")),
          bar(fraction, colour(emotion || "faint")),
          el("span.number", value),
        ],
        () => {
          choose(topic, emotion);
          panel.scrollIntoView({ block: "nearest", behavior: "smooth" });
        },
      ),
    );

  const telling = Object.keys(TITLES).filter((emotion) => above[emotion].length);
  const lists = telling.map((e) =>
    card(
      TITLES[e],
      `The share of ${e} in each topic's posts. Over all topics it is ${percent(usual[e])}.`,
      el(
        "ul.rows.topics",
        above[e].map((topic) => row(topic, e, topic[e] / above[e][0][e], percent(topic[e]))),
      ),
    ),
  );
  const sizes = largest.map((topic) => row(topic, "", topic.posts / largest[0].posts, number(topic.posts)));
  lists.push(card("The largest topics", "By number of posts.", el("ul.rows.topics", sizes)));
  choose(telling.length ? above[telling[0]][0] : largest[0], telling[0] ?? "");
  return [
    heading(
      "What it is about",
      `Of ${count(found, "topic")}, these hold more of an emotion than the rest do. Click one to read its posts.`,
    ),
    el("div.columns", el("div.stack", lists, finder(graph, "Update the topics")), panel),
  ];
}

function pageList(pages) {
  const list = el("ul.posts");
  const item = (page) =>
    el(
      "li",
      el(
        "div.about",
        el("strong", page.title ?? page.id),
        EMOTIONS.filter((e) => page[e] >= SHOWN).map((e) => chip(e, page[e])),
      ),
      el("p", { dir: "auto" }, page.excerpt),
      /^https?:\/\//.test(page.id) && el("a.note", { href: page.id, rel: "noreferrer" }, page.id),
    );
  function show(emotion) {
    const shown = emotion
      ? pages.filter((page) => page[emotion] >= SHOWN).sort((a, b) => b[emotion] - a[emotion])
      : pages;
    fill(list, shown.length ? shown.map(item) : el("li", note(`No page shows ${emotion}.`)));
  }
  show("");
  const filter = field("Emotion", choice({ "": "Any", ...NAMES }, "", show));
  return card("Web pages", `The latest ${count(pages.length, "page")}.`, el("div.controls", filter), list);
}
