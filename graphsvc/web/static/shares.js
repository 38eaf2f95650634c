// Six shares as bars, each beside the network's.

import { bar, el, note } from "dom";
import { chip, colour, EMOTIONS } from "emotions";
import { percent } from "format";

export function shareBars(shares, usual) {
  const most = 1.05 * Math.max(0.1, ...EMOTIONS.flatMap((emotion) => [shares[emotion], usual[emotion]]));
  const row = (emotion) => {
    const [filled, tick] = [bar(shares[emotion] / most, colour(emotion)), el("i")];
    tick.style.left = `${(100 * usual[emotion]) / most}%`;
    filled.append(tick);
    return [chip(emotion), filled, el("span.number", percent(shares[emotion]))];
  };
  return [el("div.shares", EMOTIONS.map(row)), note("The tick marks the usual share in the whole network.")];
}
