// Where the views get their data: from the server, or from the report's own file.

import { get } from "api";
import { EMOTIONS } from "emotions";

const held = document.getElementById("report");
export const report = held && JSON.parse(held.textContent);

const server = {
  summary: () => get("views/summary"),
  findings: () => get("views/findings"),
  hasUser: () => true,
  user: (name) => get("views/user", { name }),
  posts: async (emotion, { start, end }) => (await get("views/posts", { emotion, start, end })).items,
  topicPosts: async (topic, emotion) => (await get("views/topic", { topic, emotion })).items,

  async reasons(user, time) {
    const found = await get(`api/users/${encodeURIComponent(user)}/explanation`, { time, neighbours: 0 });
    const parts = {};
    for (const row of found.contributions) {
      const part = row.part === "other neighbours" ? "neighbour" : row.part;
      parts[part] = EMOTIONS.map((emotion, k) => row[emotion] + (parts[part]?.[k] ?? 0));
    }
    return { ...found, parts };
  },
};

const file = {
  summary: () => report.summary,
  findings: () => ({ findings: report.findings }),
  hasUser: (user) => Object.hasOwn(report.users, user),
  posts: (emotion, point) => report.posts[emotion][report.summary.timeline.points.indexOf(point)],
  topicPosts: (topic, emotion) => report.topics[emotion][topic],

  user(name) {
    const pages = Object.values(report.users);
    const handle = name.replace(/^@/, "").toLowerCase();
    const page = pages.find((p) => p.user === name) ?? pages.find((p) => p.handle.toLowerCase() === handle);
    if (page) return page;
    throw new Error(
      `This report has no page for “${name}”. It has ${pages.length}; graphsvc serve has everyone's.`,
    );
  },

  reasons(user) {
    if (Object.hasOwn(report.reasons, user)) return report.reasons[user];
    throw new Error("Only the factor graph can explain its results.");
  },
};

export const source = report ? file : server;
