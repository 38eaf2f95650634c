// Pieces that several views show: links, posts and bursts.

import { el, empty, note } from "dom";
import { chip } from "emotions";
import { capital, moment, percent, period } from "format";
import { source } from "source";

export const address = (view, query) => `#${view}${query ? `?${new URLSearchParams(query)}` : ""}`;
export const link = (label, view, query) => el("a", { href: address(view, query) }, label);

/** A report has pages for some users only. */
export function userLink({ user, handle }) {
  const name = el("bdi", handle ?? user);
  return source.hasUser(user) ? link(name, "people", { user }) : name;
}

export function postList(posts, emotion) {
  if (!posts.length) return note(emotion ? `No post here shows ${emotion}.` : "No posts.");
  const item = (post) => {
    const shown = post.emotion ?? emotion;
    const about = [
      post.user && userLink(post),
      el("time", moment(post.time)),
      shown && chip(shown, post.score),
    ];
    return el("li", el("div.about", about), el("p", { dir: "auto" }, post.text ?? "(no text)"));
  };
  return el("ul.posts", posts.map(item));
}

export const wordList = (words) =>
  el(
    "span.words",
    words.map((word) => el("bdi", word)),
  );

export function communityName(community, leaders) {
  return community < 0 ? "users without ties" : `the community around ${leaders.slice(0, 2).join(" and ")}`;
}

export function burstSentence(burst) {
  const change = `${burst.direction === "up" ? "rose" : "fell"} from ${percent(burst.baseline)} to ${percent(burst.share)}`;
  const where =
    burst.community === null ? "across the network" : `in ${communityName(burst.community, burst.leaders)}`;
  return `${capital(burst.emotion)} ${change} ${where}, ${period(burst)}.`;
}

export function notYet(what) {
  return empty(`${what} not ready yet`, "It will appear here when the analysis has finished.");
}
