// The corpus's rank-frequency plot, on logarithmic axes.

import { ask } from "./api.js";
import { byId, fill, move, worker } from "./dom.js";
import { counted, whole } from "./format.js";

/** @typedef {{rank: number, count: number, word?: string}} Point */

const headWords = 50;
const tailPoints = 12;
const box = { width: 380, height: 210, left: 46, right: 364, top: 10, bottom: 176 };

// The server counts the words in each band of counts, so the tail takes one row a
// band however large the vocabulary is.
const tailQuery = `LET rank = 0; LET above = $above;
FOR least IN $floors {
  FOR word IN (FIND "*" WHERE count >= least AND count < above AND ngram != "<unk>") { LET rank = rank + 1; }
  PRINT rank, least;
  LET above = least;
}`;

const panel = byId("ranks", HTMLElement);
const plot = byId("plot", HTMLElement);
const reading = byId("reading", HTMLElement);
const run = worker("ranks", { clear: () => draw([], 1) });
const cursor = svg("circle", { r: 4 });

/** @type {(Point & {x: number, y: number})[]} */
let points = [];
let current = 0;
let plotted = "";

/** @param {import("./scope.js").Corpus | undefined} corpus */
export function showRanks(corpus) {
  panel.hidden = !corpus;
  if (!corpus || JSON.stringify(corpus) === plotted) return;
  plotted = "";
  run(async (job) => {
    const size = corpus.vocabulary - 3; // without <s>, </s> and <unk>
    const top = await ask({ query: 'FIND "*" WHERE ngram != "<unk>" LIMIT $headWords', params: { headWords }, corpus: corpus.corpus }, job);
    /** @type {Point[]} */
    const found = top.map(({ ngram, count }, i) => ({ rank: i + 1, count, word: ngram }));
    draw(found, size);
    if (found.length === headWords) {
      const params = { above: top[0].count * 2, floors: floors(top[headWords - 1].count) };
      const bands = await ask({ query: tailQuery, params, corpus: corpus.corpus }, job);
      for (const { rank, least } of [...bands, { rank: size, least: 1 }]) {
        if (rank > found[found.length - 1].rank) found.push({ rank, count: least });
      }
      draw(found, size);
    }
    plotted = JSON.stringify(corpus);
  });
}

/**
 * Returns counts from most down to 2, evenly spaced on the plot.
 * @param {number} most
 */
function floors(most) {
  const steps = Array.from({ length: tailPoints }, (_, i) => Math.round(2 * (most / 2) ** (1 - (i + 1) / tailPoints)));
  return [...new Set(steps)].filter((count) => count >= 2);
}

/**
 * @param {string} tag
 * @param {import("./dom.js").Attributes} attributes
 * @param {(Node | string)[]} children
 */
function svg(tag, attributes, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, ...children);
}

/**
 * Returns a logarithmic scale from 1 to most, and the powers of ten to mark on it.
 * @param {number} most
 * @param {number} from
 * @param {number} to
 */
function axis(most, from, to) {
  const decades = Math.max(1, Math.log10(most) + 0.05);
  const step = Math.ceil(decades / 7);
  const ticks = Array.from({ length: Math.floor(decades / step) + 1 }, (_, i) => 10 ** (i * step));
  return { ticks, at: (/** @type {number} */ n) => from + ((to - from) * Math.log10(n)) / decades };
}

/**
 * @param {Point[]} found
 * @param {number} size of the vocabulary
 */
function draw(found, size) {
  const most = found[0]?.count ?? 1;
  const x = axis(size, box.left, box.right);
  const y = axis(most, box.bottom, box.top);
  const short = new Intl.NumberFormat("en", { notation: "compact" });
  const zipfEnd = Math.min(most, size);
  points = found.map((p) => ({ ...p, x: x.at(p.rank), y: y.at(p.count) }));
  reading.textContent = "";
  if (points.length === 0) return plot.replaceChildren();
  plot.replaceChildren(svg("svg", { viewBox: `0 0 ${box.width} ${box.height}`, "aria-hidden": true },
    ...x.ticks.flatMap((n) => [
      svg("path", { class: "grid", d: `M${x.at(n)} ${box.top}V${box.bottom}` }),
      svg("text", { x: x.at(n), y: box.bottom + 15, "text-anchor": "middle" }, short.format(n))]),
    ...y.ticks.flatMap((n) => [
      svg("path", { class: "grid", d: `M${box.left} ${y.at(n)}H${box.right}` }),
      svg("text", { x: box.left - 6, y: y.at(n) + 4, "text-anchor": "end" }, short.format(n))]),
    svg("text", { x: box.left, y: box.height - 3 }, "rank"),
    svg("text", { transform: `translate(9 ${(box.top + box.bottom) / 2}) rotate(-90)`, "text-anchor": "middle" }, "count"),
    svg("text", { x: box.right, y: box.height - 3, "text-anchor": "end" }, "dashed: Zipf’s law, 1 / rank"),
    svg("path", { class: "zipf", d: `M${x.at(1)} ${y.at(most)}L${x.at(zipfEnd)} ${y.at(most / zipfEnd)}` }),
    svg("polyline", { class: "curve", points: points.map((p) => `${p.x},${p.y}`).join(" ") }),
    cursor));
  fill(plot, { "aria-valuemin": 1, "aria-valuemax": size });
  point(0);
}

/** @param {number} index */
function point(index) {
  const { rank, count, word, x, y } = points[(current = index)];
  reading.textContent = word === undefined
    ? `${whole(rank)} with a count of ${whole(count)} or more`
    : `#${rank} “${word}”, ${counted(count, "time")}`;
  fill(cursor, { cx: x, cy: y });
  fill(plot, { "aria-valuenow": rank, "aria-valuetext": reading.textContent });
}

plot.addEventListener("keydown", (event) => {
  const to = move(event, current, points.length);
  if (to !== undefined) point(to);
});
plot.addEventListener("pointermove", (event) => {
  const { left, width } = plot.getBoundingClientRect();
  const distances = points.map(({ x }) => Math.abs(x - ((event.clientX - left) / width) * box.width));
  if (points.length) point(distances.indexOf(Math.min(...distances)));
});
