// Several models' scores for the same sentence.

import { button, byId, el, explain, onSubmit, worker } from "./dom.js";
import { decimal, heat, surprisal } from "./format.js";
import { Scope } from "./scope.js";

/** @typedef {Partial<Awaited<ReturnType<Scope["score"]>>> & {using: string, error?: string}} Result */

const maxTokens = 60;

const models = byId("models", HTMLElement);
const another = byId("another", HTMLInputElement);
const run = worker("compare");

/** These need a corpus. */
const estimated = new Set(["kn()", "kn(order=1)", "katz()", "wb()", "addk()"]);

/** The models beside the chosen one. */
const others = new Set(estimated);

/** @type {{scope: Scope, text: string}} */
let shown;

/**
 * @param {Scope} scope
 * @param {string} text
 * @param {number} [delay]
 */
export function showComparison(scope, text, delay) {
  shown = { scope, text };
  run(async (job) => {
    /** @type {Result[]} */
    const results = [];
    // One at a time, so that the page takes only one of the server's slots.
    for (const using of new Set([scope.using, ...others])) {
      if (!scope.corpus && using !== scope.using && estimated.has(using)) continue;
      const score = new Scope(scope.corpus, using).score(text, maxTokens, job);
      results.push({ using, ...(await score.catch((error) => ({ error: explain(error) }))) });
      job.signal.throwIfAborted();
    }
    const { total, tokens = [], error } = results[0];
    models.replaceChildren(tokens.length || error ? draw(results, tokens) : "");
    if (total && total.tokens > tokens.length) job.note(`These are the first ${maxTokens} tokens; perplexity is of them all.`);
    if (results.some((result) => result.total && result.total.oov !== total?.oov)) {
      job.note("These models know different words, so their perplexities cannot be compared.");
    }
  }, delay);
}

/**
 * @param {Result[]} results
 * @param {import("./scope.js").Token[]} columns
 */
function draw(results, columns) {
  const best = Math.min(...results.map(({ total }) => total?.perplexity ?? Infinity));
  const head = el("tr", {}, el("th", {}, "model"), el("th", { class: "number" }, "perplexity"),
    ...columns.map(({ word }) => el("th", { class: "token" }, word)));
  const rows = results.map(({ using, total, tokens = [], error = "" }, i) => {
    const remove = button(() => change(() => others.delete(using)), { "aria-label": `Remove ${using}` }, "×");
    if (i === 0) remove.style.visibility = "hidden"; // the picker's
    const row = el("tr", {}, el("th", { scope: "row" }, remove, el("code", {}, using)));
    const aligned = tokens.length === columns.length;
    if (total) row.append(el("td", { class: total.perplexity === best ? "number best" : "number" }, decimal(total.perplexity)));
    if (total && aligned) row.append(...tokens.map(({ bits }) => el("td", { class: `token ${heat(bits)}` }, surprisal(bits))));
    else row.append(el("td", { class: "error", colspan: columns.length + (total ? 0 : 1) }, error || "cuts the text into other tokens"));
    return row;
  });
  return el("table", {}, el("thead", {}, head), el("tbody", {}, ...rows));
}

/** @param {() => void} edit */
function change(edit) {
  edit();
  another.focus();
  showComparison(shown.scope, shown.text);
}

onSubmit("add", () => change(() => {
  if (another.value.trim()) others.add(another.value.trim());
  another.value = "";
}));
