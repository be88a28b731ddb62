// The likeliest next tokens, as bars, while one types.

import { ask } from "./api.js";
import { button, byId, el, roving, sized, worker } from "./dom.js";
import { decimal } from "./format.js";

const input = byId("context", HTMLInputElement);
const begin = byId("begin", HTMLInputElement);
const candidates = byId("candidates", HTMLElement);
const setCandidates = roving(candidates);
const run = worker("next", { clear: () => setCandidates([]) });

/** The token that is still being typed, for each tokeniser. */
const unfinished = { spaces: /(?<!\S)\S*$/u, words: /(?<![\p{L}\p{M}\p{N}'’])[\p{L}\p{M}\p{N}'’]*$/u, chars: /$/u };

/** @type {import("./scope.js").Scope} */
let scope;
let latest = Promise.resolve();

/**
 * @param {import("./scope.js").Scope} shown
 * @param {string} [text] to replace what is typed
 */
export function showNext(shown, text) {
  scope = shown;
  input.value = text ?? input.value;
  update();
}

/** @param {number} [delay] */
function update(delay) {
  latest = run(async (job) => {
    const prefix = unfinished[scope.tokenizer].exec(input.value)?.[0] ?? "";
    const typed = input.value.slice(0, input.value.length - prefix.length);
    const context = begin.checked ? `<s> ${typed}` : typed;
    /** @type {{word: string, prob: number}[]} */
    const rows = await ask(scope.request("NEXT $context PREFIX $prefix LIMIT 8", { context, prefix }), job);
    setCandidates(rows.map(({ word, prob }) => {
      const bar = button(() => accept(typed, word), { class: "bar" }, el("span", {}, el("bdi", {}, word)), el("span", {}, `${decimal(100 * prob)}%`));
      return sized(bar, prob / rows[0].prob);
    }));
    if (rows.length === 0 && prefix) job.note(`No word here begins with “${prefix}”. Type a space to go on.`);
  }, delay);
}

/**
 * @param {string} typed
 * @param {string} word
 */
function accept(typed, word) {
  const gap = scope.tokenizer === "chars" ? "" : " ";
  if (word !== "</s>") input.value = typed + scope.join([word]) + gap;
  input.focus();
  input.scrollLeft = input.scrollWidth;
  update();
}

input.addEventListener("input", () => update(40));
begin.addEventListener("change", () => update());
input.addEventListener("keydown", async (event) => {
  if (event.isComposing || (event.key !== "Enter" && event.key !== "ArrowDown")) return;
  event.preventDefault();
  // A quick typist gets here before the bars have caught up.
  const awaited = latest;
  await awaited;
  if (awaited !== latest) return;
  const first = candidates.querySelector("button");
  if (event.key === "Enter") first?.click();
  else first?.focus();
});
candidates.addEventListener("keydown", (event) => event.key === "Escape" && input.focus());
