// The choice of corpus and model.

import { byId, onSubmit } from "./dom.js";
import { counted, whole } from "./format.js";
import { Scope } from "./scope.js";

const kinds = {
  "Kneser-Ney": "kn()",
  Katz: "katz()",
  "Witten-Bell": "wb()",
  "Absolute discounting": "absolute()",
  "Jelinek-Mercer": "jm()",
  "Add-one": "addk()",
  "Maximum likelihood": "mle()",
  "Stupid backoff": "stupid()",
};

const corpusMenu = byId("corpus", HTMLSelectElement);
const modelMenu = byId("model", HTMLSelectElement);
const custom = byId("custom", HTMLInputElement);

/** @type {import("./scope.js").Corpus[]} */
let corpora = [];

/**
 * Offers what the store holds, keeping the choices that still stand.
 * @param {import("./scope.js").Corpus[]} listed
 * @param {string[]} stored the names of models
 */
export function offer(listed, stored) {
  corpora = listed;
  refill(corpusMenu, corpora.map(({ corpus }) => new Option(corpus, corpus)), "main");
  refill(modelMenu, [
    ...(corpora.length ? Object.entries(kinds).map(([name, using]) => new Option(name, using)) : []),
    ...stored.map((name) => new Option(name, `"${name.replaceAll('"', '""')}"`)),
    ...(corpora.length + stored.length ? [new Option("Expression…", "")] : []),
  ]);
}

/**
 * @param {HTMLSelectElement} menu
 * @param {HTMLOptionElement[]} options
 * @param {string} [preferred]
 */
function refill(menu, options, preferred) {
  const wanted = menu.length ? menu.value : preferred;
  menu.replaceChildren(...options);
  menu.selectedIndex = Math.max(0, options.findIndex(({ value }) => value === wanted));
  if (menu.parentElement) menu.parentElement.hidden = options.length === 0;
}

/** Returns the choice, whose model is "" if there is nothing to model. */
export function picked() {
  const corpus = corpora.at(corpusMenu.selectedIndex);
  custom.hidden = modelMenu.length === 0 || modelMenu.value !== "";
  byId("facts", HTMLElement).textContent = corpus
    ? `${counted(corpus.sentences, "sentence")} · ${counted(corpus.tokens, "token")} · vocabulary\u00a0${whole(corpus.vocabulary)} · order\u00a0${corpus.order}`
    : "";
  const using = (custom.hidden ? modelMenu.value : custom.value.trim()) || modelMenu.options[0]?.value || "";
  return new Scope(corpus, corpus?.tokens === 0 && using.endsWith("()") ? "" : using);
}

/** @param {() => void} changed */
export function onPick(changed) {
  byId("picker", HTMLElement).addEventListener("change", changed);
  onSubmit("picker", () => {}); // Enter has already made a change
}
