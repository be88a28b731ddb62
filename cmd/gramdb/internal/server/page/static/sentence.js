// A sentence, with each token coloured by its surprisal.

import { showBackoff } from "./backoff.js";
import { button, byId, el, roving, worker } from "./dom.js";
import { counted, decimal, heat, surprisal, whole } from "./format.js";

const maxTokens = 500;

const words = byId("words", HTMLElement);
const summary = byId("summary", HTMLElement);
const setWords = roving(words, (index) => choose(index));
const run = worker("sentence", { clear });

/** @type {(index: number) => void} */
let choose = () => {};

/** The user's choice outlasts a change of model, but not of text. */
let chosen = { text: "", index: 0 };

function clear() {
  setWords([]);
  summary.textContent = "";
  showBackoff();
}

/**
 * @param {import("./scope.js").Scope} scope
 * @param {string} text
 * @param {number} [delay]
 */
export function showSentence(scope, text, delay) {
  run(async (job) => {
    const { total, tokens } = await scope.score(text, maxTokens, job);
    if (tokens.length === 0) return clear();
    if (total.tokens > tokens.length) job.note(`These are the first ${whole(tokens.length)} tokens.`);
    const unknown = total.oov ? `, ${whole(total.oov)} unknown` : "";
    summary.textContent = `perplexity ${decimal(total.perplexity)} over ${counted(total.tokens, "token")}${unknown}`;

    const chips = tokens.map((token, index) => chip(token, () => choose(index)));
    choose = (index) => {
      chosen = { text, index };
      chips.forEach((item, i) => (item.ariaSelected = String(i === index)));
      const before = tokens.slice(index + 1 - tokens[index].position, index).map((token) => token.word);
      showBackoff({ scope, token: tokens[index], context: scope.join(["<s>", ...before]) });
    };
    // At first, show a token that has a few before it.
    const start = Math.min(chosen.text === text ? chosen.index : 4, tokens.length - 1);
    setWords(chips, start);
    choose(start);
  }, delay);
}

/**
 * @param {import("./scope.js").Token} token
 * @param {() => void} action
 */
function chip({ word, bits, oov }, action) {
  const label = `${word}, ${surprisal(bits)} bits${oov ? ", unknown" : ""}`;
  return button(action, { role: "option", class: heat(bits), "aria-label": label },
    el("bdi", oov ? { class: "unknown" } : {}, word),
    el("small", {}, surprisal(bits)));
}
