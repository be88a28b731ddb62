// One token's backoff path: what each length of context adds to its probability.

import { ask } from "./api.js";
import { byId, el, sized, worker } from "./dom.js";
import { decimal, percent, whole } from "./format.js";

/**
 * @typedef {object} Level a row of BACKOFF
 * @property {number} order
 * @property {string} context
 * @property {number} count
 * @property {number} adjusted
 * @property {number} total
 * @property {number} direct
 * @property {number} weight
 * @property {number} prob
 * @property {string} [component]
 * @property {number} [share]
 */
/** @typedef {{scope: import("./scope.js").Scope, token: import("./scope.js").Token, context: string}} Question */

const paths = byId("paths", HTMLElement);
const formula = byId("formula", HTMLElement);
const run = worker("backoff", { clear });

function clear() {
  paths.replaceChildren();
  formula.textContent = "";
}

/** @param {Question} [question] */
export function showBackoff(question) {
  run(async (job) => {
    if (!question) {
      job.note("Type a sentence to see how each of its tokens gets its probability.");
      return clear();
    }
    const { scope, token, context } = question;
    /** @type {Level[]} */
    const levels = await ask(scope.request("BACKOFF $word GIVEN $context", { word: token.word, context }), job);
    const components = split(levels);
    const prob = components.reduce((sum, [top]) => sum + (top.share ?? 1) * top.prob, 0);
    formula.replaceChildren("probability of ", el("bdi", {}, `“${token.word}”`), ` = ${decimal(prob)}`);
    paths.replaceChildren(...components.flatMap((path) => drawPath(path, question, prob)));
    if (token.oov) job.note("The model has never seen this token, and scores it as <unk>.");
    job.note("Each bar is that level’s part of the probability.");
  });
}

/**
 * Separates a mixture's paths, down each of which the order falls.
 * @param {Level[]} levels
 */
function split(levels) {
  const starts = [...levels.keys()].filter((i) => i === 0 || levels[i].order >= levels[i - 1].order || levels[i].component !== levels[i - 1].component);
  return starts.map((start, i) => levels.slice(start, starts[i + 1]));
}

/**
 * @param {Level[]} path
 * @param {Question} question
 * @param {number} prob of all the paths together
 */
function drawPath(path, question, prob) {
  const { component, share = 1 } = path[0];
  let reach = share; // the product of the weights so far
  const list = el("ol");
  for (const level of path) {
    const item = el("li", {}, drawLevel(level, question, prob ? (reach * level.direct) / prob : 0));
    reach *= level.weight;
    if (level !== path.at(-1)) {
      item.append(sized(el("div", { class: "descent muted" }, `backs off with weight ${decimal(level.weight)}`), reach));
    }
    list.append(item);
  }
  return component ? [el("h3", {}, el("code", {}, component), el("small", {}, ` ${percent(share)} of the mixture`)), list] : [list];
}

/**
 * @param {Level} level
 * @param {Question} question
 * @param {number} part
 */
function drawLevel(level, { scope, token }, part) {
  const context = scope.tokenizer === "chars" ? level.context.replaceAll(" ", "▁") : `${level.context} `.trimStart();
  const gram = level.order === 0 ? ["any token"] : [context, el("b", {}, token.word)];
  const detail = `adjusted count ${decimal(level.adjusted)} of ${decimal(level.total)}; direct probability ${decimal(level.direct)}`;
  return el("div", { class: part > 0 ? "level gives" : "level", title: detail },
    el("span", { class: "order" }, String(level.order)),
    el("span", { class: "gram" }, el("bdi", {}, ...gram)),
    el("span", { class: "muted" }, evidence(level)),
    el("span", { class: "part" }, sized(el("span", { class: "bar" }), part), percent(part)));
}

/** @param {Level} level */
function evidence({ order, count, total, direct }) {
  if (order === 0) return `uniform over ${whole(total)}`;
  if (count > 0) return count === 1 ? "seen once" : `seen ${whole(count)} times`;
  return direct > 0 ? "in the model" : "not seen";
}
