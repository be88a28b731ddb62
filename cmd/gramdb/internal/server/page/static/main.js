// Finds what the store holds, and keeps the panels on the chosen corpus and model.

import { QueryError, ask, server, setToken } from "./api.js";
import { showComparison } from "./compare.js";
import { byId, onSubmit, worker } from "./dom.js";
import { showNext } from "./next.js";
import { offer, onPick, picked } from "./picker.js";
import { showQuery } from "./query.js";
import { showRanks } from "./ranks.js";
import { showSentence } from "./sentence.js";

/** @typedef {import("./api.js").Job} Job */

const text = byId("text", HTMLTextAreaElement);
const token = byId("token", HTMLInputElement);
const run = worker("store", { clear: () => (catalogue = "") });

let scope = picked();
/** What the store held when the panels were drawn. */
let catalogue = "";
/** The sentence is ours to replace until the user edits it. */
let sample = { text: "", corpus: /** @type {unknown} */ (null) };

/** @param {string[]} ids */
function showOnly(...ids) {
  for (const id of ["picker", "login", "empty", "explore", "query"]) byId(id, HTMLElement).hidden = !ids.includes(id);
}

/** @param {Job} job */
async function load(job) {
  const rows = await ask({ query: "SHOW CORPORA; SHOW MODELS" }, job);
  if (JSON.stringify(rows) === catalogue) return;
  offer(rows.filter((row) => "corpus" in row), rows.filter((row) => "model" in row).map((row) => row.model));
  await show(job);
  catalogue = JSON.stringify(rows);
}

/** @param {Job} job */
async function show(job) {
  const choice = picked();
  showQuery({ scope: choice, text: () => text.value, ran: () => run(load) });
  if (!choice.using) return showOnly("picker", "empty", "query");
  await choice.probe(job).catch((error) => {
    if (error instanceof QueryError && error.fault.status !== 401) showOnly("picker", "query");
    throw error;
  });
  let opening;
  if (text.value === sample.text && sample.corpus !== choice.corpus?.corpus) {
    const words = await draw(choice, job).catch(() => []); // a model may score and yet not generate
    job.signal.throwIfAborted();
    sample = { text: words.join(" "), corpus: choice.corpus?.corpus };
    text.value = sample.text;
    opening = choice.tokenizer === "chars" ? [...sample.text].slice(0, 2).join("") : `${words.slice(0, 2).join(" ")} `.trimStart();
  }
  scope = choice;
  showOnly("picker", "explore", "query");
  showSentence(scope, text.value);
  showNext(scope, opening);
  showComparison(scope, text.value);
  showRanks(scope.corpus);
}

/**
 * Returns the words of a sentence to start from, drawn from the model: a likely
 * one, of a length that suits the page.
 * @param {import("./scope.js").Scope} from
 * @param {Job} job
 */
async function draw(from, job) {
  const wanted = from.tokenizer === "chars" ? 24 : 64; // characters
  /** @type {{text: string, log10: number}[]} */
  const drawn = await ask(from.request("GENERATE 24 LENGTH 40 SEED 1"), job);
  const costs = drawn.map(({ text: { length }, log10 }) => -log10 / (length + 1) + Math.abs(length / wanted - 1) / 2);
  return drawn[costs.indexOf(Math.min(...costs))].text.split(" ");
}

text.addEventListener("input", () => {
  showSentence(scope, text.value, 80);
  showComparison(scope, text.value, 300);
});
onPick(() => {
  catalogue = "";
  run(load);
});
server.addEventListener("locked", () => {
  catalogue = "";
  showOnly("login");
  token.select();
  token.focus();
});
onSubmit("login-form", () => {
  setToken(token.value);
  run(load);
});
run(load);
