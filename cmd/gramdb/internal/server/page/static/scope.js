// What the panels show: a corpus, a model, and how that model cuts text.

import { ask } from "./api.js";

/** @typedef {{corpus: string, order: number, tokenizer: string, sentences: number, tokens: number, vocabulary: number}} Corpus */
/** @typedef {{word: string, position: number, prob: number, bits: number | null, oov: boolean}} Token */

export class Scope {
  /** @type {"spaces" | "words" | "chars"} */
  tokenizer = "spaces";

  /**
   * @param {Corpus | undefined} corpus absent if the store has only models
   * @param {string} using a model expression
   */
  constructor(corpus, using) {
    this.corpus = corpus;
    this.using = using;
  }

  /**
   * @param {string} query
   * @param {Record<string, unknown>} params
   * @returns {import("./api.js").Request}
   */
  request(query, params = {}) {
    return { query, params, corpus: this.corpus?.corpus, using: this.using };
  }

  /**
   * Checks the model and finds its tokeniser, which need not be the chosen corpus's.
   * @param {import("./api.js").Job} job
   */
  async probe(job) {
    const tokens = await ask(this.request('SCORE "ab,c" BY WORD WITHOUT BOUNDARIES'), job);
    this.tokenizer = tokens.length === 1 ? "spaces" : tokens[0].word === "a" ? "chars" : "words";
  }

  /**
   * Returns text that the model cuts into these tokens.
   * @param {string[]} tokens
   */
  join(tokens) {
    return this.tokenizer === "chars" ? tokens.join("").replaceAll("▁", " ") : tokens.join(" ");
  }

  /**
   * Scores a text, and each of its first tokens.
   * @param {string} text
   * @param {number} limit
   * @param {import("./api.js").Job} job
   * @returns {Promise<{total: {tokens: number, oov: number, perplexity: number | null}, tokens: Token[]}>}
   */
  async score(text, limit, job) {
    const [total, ...tokens] = await ask(this.request("SCORE $text; SCORE $text BY WORD LIMIT $limit", { text, limit }), job);
    return { total, tokens };
  }
}
