// The emotions and their colours, which base.css defines.

import { el } from "dom";
import { capital, percent } from "format";

export const EMOTIONS = ["anger", "disgust", "fear", "joy", "sadness", "surprise"];
export const NAMES = Object.fromEntries(EMOTIONS.map((emotion) => [emotion, capital(emotion)]));
/** The share from which an emotion counts as shown, as for a State's dominant emotion. */
export const SHOWN = 0.2;

const styles = getComputedStyle(document.documentElement);

/** Of an emotion, or of "neutral", "ink", "muted" or "line". */
export const colour = (name) => styles.getPropertyValue(`--${name}`).trim();

/** The colour, faded towards white as `strength` falls from 1 to 0. */
export function tint(name, strength) {
  const parts = colour(name)
    .match(/\w\w/g)
    .map((hex) => 255 - (255 - parseInt(hex, 16)) * strength);
  return `rgb(${parts.map(Math.round)})`;
}

export function dot(emotion) {
  const node = el("i.dot");
  node.style.background = colour(emotion);
  return node;
}

export function chip(emotion, share) {
  const isShown = share != null && emotion !== "neutral";
  return el("span.chip", dot(emotion), capital(emotion), isShown && ` ${percent(share)}`);
}

/** The six shares that end a compact row, by emotion. */
export function sharesOf(row) {
  return Object.fromEntries(row.slice(-6).map((value, k) => [EMOTIONS[k], value / 1000]));
}

/** The emotion for which `value` is largest. */
export const largest = (value) => EMOTIONS.reduce((a, b) => (value(b) > value(a) ? b : a));
