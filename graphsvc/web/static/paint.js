// How the shares of a node in the network become its colour.

import { colour, EMOTIONS, largest, NAMES, sharesOf, SHOWN, tint } from "emotions";
import { percent } from "format";

export const COLOURINGS = {
  unusual: "Emotion most above its usual level",
  strongest: "Strongest emotion",
  ...NAMES,
};

const DOUBT = 2; // posts of the usual kind that are added to a node's own
const UNUSUAL = { people: 0.15, communities: 0.05 };

/** A row's posts and shares, and the shares pulled towards the usual ones where posts are few. */
export function pulled(row, usual) {
  const [posts, shares] = [row[1], sharesOf(row)];
  const shrunk = (emotion) => (posts * shares[emotion] + DOUBT * usual[emotion]) / (posts + DOUBT);
  return { posts, shares, shrunk };
}

export function paint(colouring, usual, level) {
  /** The emotion that colours a mood, and how deeply, from 0 to 1. */
  function pick({ shrunk }) {
    if (EMOTIONS.includes(colouring))
      return [colouring, Math.min(1, shrunk(colouring) / Math.min(1, 2 * usual[colouring] + 0.1))];
    // In standard deviations, or else the commonest emotion would nearly always win.
    const excess = (e) => (shrunk(e) - usual[e]) / Math.sqrt(usual[e] * (1 - usual[e]) + 0.01);
    const value = colouring === "strongest" ? shrunk : excess;
    const emotion = largest(value);
    return [emotion, Number(value(emotion) >= (colouring === "strongest" ? SHOWN : UNUSUAL[level]))];
  }
  return {
    fill(mood) {
      const [emotion, depth] = pick(mood);
      return depth || emotion === colouring ? tint(emotion, Math.max(depth, 0.06)) : tint("neutral", 0.6);
    },
    ink(mood) {
      const [emotion, depth] = mood ? pick(mood) : [];
      return depth > 0.8 && ["anger", "disgust", "sadness"].includes(emotion) ? "#fff" : colour("ink");
    },
    words(mood) {
      const [emotion] = pick(mood);
      return `${NAMES[emotion]} ${percent(mood.shares[emotion])} (usually ${percent(usual[emotion])})`;
    },
  };
}
