// Draws with Plotly, which is loaded when the first chart needs it.

import { el, failure, fill } from "dom";
import { colour } from "emotions";

const CONFIG = { displayModeBar: false, showTips: false };
let loading;

async function plotlyUrl() {
  const packed = document.getElementById("plotly");
  if (!packed) return "plotly.min.js";
  const stream = (await fetch(packed.textContent)).body.pipeThrough(new DecompressionStream("gzip"));
  return URL.createObjectURL(new Blob([await new Response(stream).blob()], { type: "text/javascript" }));
}

async function loadPlotly() {
  const script = el("script", {
    src: await plotlyUrl(),
    nonce: document.querySelector("script[nonce]").nonce,
  });
  await new Promise((resolve, reject) => {
    script.onload = resolve;
    script.onerror = () => reject(new Error("The charts could not be loaded. Reload the page."));
    document.head.append(script);
  });
}

/** Plotly reads tags and entities in a label. Every text from the graph must pass through this. */
export const plain = (text) => String(text).replace(/[&<>]/g, (character) => `&#${character.charCodeAt(0)};`);

export function axis(more = {}) {
  const line = colour("line");
  return { gridcolor: line, linecolor: line, zeroline: false, fixedrange: true, automargin: true, ...more };
}

/** With a mouse, dragging zooms in on time and a double click zooms out. A finger must still scroll. */
export const zoomable = () => ({ dragmode: matchMedia("(pointer: fine)").matches && "zoom", uirevision: 1 });

/** A thin line from top to bottom, at a value on the x axis. */
export function cursor(x) {
  return {
    type: "line",
    x0: x,
    x1: x,
    yref: "paper",
    y0: 0,
    y1: 1,
    layer: "below",
    line: { color: colour("muted"), width: 1, dash: "dot" },
  };
}

export const timeAxis = (more) =>
  axis({
    type: "date",
    fixedrange: false,
    showgrid: false,
    showline: true,
    ticks: "outside",
    tickcolor: colour("line"),
    ...more,
  });
export const shareAxis = (more) =>
  axis({ tickformat: ".1~%", rangemode: "tozero", linewidth: 0, ticklabelstandoff: 4, ...more });

/** An element that shows `figure(width)`: `{data, layout}`. Its `redraw` asks for the figure again. */
export function chart(label, height, figure, onclick) {
  const node = el("div.chart", { role: "figure", ariaLabel: label });
  node.style.height = typeof height === "number" ? `${height}px` : height;
  let isListening = false;
  node.redraw = async () => {
    try {
      await (loading ??= loadPlotly());
      if (!node.isConnected || !node.clientWidth) return;
      const { data, layout } = figure(node.clientWidth, node.clientHeight);
      await Plotly.react(node, data, { ...defaults(node), ...layout }, CONFIG);
      if (onclick && !isListening) node.on("plotly_click", ({ points }) => onclick(points[0]));
      isListening = true;
    } catch (error) {
      fill(node, failure(error));
    }
  };
  new ResizeObserver((entries, observer) => {
    if (node.isConnected) return node.redraw();
    observer.disconnect();
    window.Plotly?.purge(node);
  }).observe(node);
  return node;
}

function defaults(node) {
  const family = getComputedStyle(node).fontFamily;
  return {
    width: node.clientWidth,
    height: node.clientHeight,
    font: { family, size: 12, color: colour("muted") },
    hoverlabel: {
      bgcolor: "#fff",
      bordercolor: colour("neutral"),
      align: "left",
      font: { family, color: colour("ink") },
    },
    margin: { t: 4, r: 4, b: 4, l: 4 },
    paper_bgcolor: "transparent",
    plot_bgcolor: "transparent",
    hovermode: "closest",
    dragmode: false,
    showlegend: false,
  };
}
