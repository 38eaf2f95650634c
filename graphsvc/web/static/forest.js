// A forest plot: estimates with their 95% intervals, against a line at zero.

import { axis, chart } from "chart";
import { colour } from "emotions";
import { signed } from "format";

export const interval = ({ effect, low, high }) =>
  `${signed(effect, 3)} (${signed(low, 3)} to ${signed(high, 3)})`;

/** `rows` have a `label` and `marks`; a mark is an estimate with a `name`, a `colour` and a `symbol`. */
export function forest(label, rows, title) {
  const each = Math.max(...rows.map((row) => row.marks.length));
  const trace = (mark, y) => ({
    x: [mark.effect],
    y: [y],
    mode: "markers",
    hoverinfo: "text",
    text: `${mark.name}: ${interval(mark)}`,
    marker: {
      color: mark.colour,
      symbol: mark.symbol,
      size: 10,
      line: { width: mark.symbol.endsWith("open") ? 2 : 0 },
    },
    error_x: {
      array: [mark.high - mark.effect],
      arrayminus: [mark.effect - mark.low],
      color: mark.colour,
      thickness: 2,
      width: 0,
    },
  });
  const figure = () => ({
    data: rows.flatMap((row, y) =>
      row.marks.flatMap((mark, i) =>
        mark.effect === null ? [] : trace(mark, y + 0.3 * (i - (each - 1) / 2)),
      ),
    ),
    layout: {
      xaxis: axis({
        zeroline: true,
        zerolinecolor: colour("muted"),
        rangemode: "tozero",
        title: { text: title, font: { size: 12 } },
      }),
      yaxis: axis({
        range: [rows.length - 0.5, -0.5],
        showgrid: false,
        ticklabelstandoff: 10,
        tickvals: rows.map((row, y) => y),
        ticktext: rows.map((row) => row.label),
        tickfont: { size: 13, color: colour("ink") },
      }),
    },
  });
  return chart(label, 56 + rows.length * (14 + 22 * each), figure);
}
