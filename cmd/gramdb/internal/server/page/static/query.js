// The query box: any statements, and their tables.

import { QueryError, stream } from "./api.js";
import { button, byId, el, roving, worker } from "./dom.js";
import { counted, decimal, whole } from "./format.js";

const maxRows = 1000;

const panel = byId("query", HTMLElement);
const source = byId("source", HTMLTextAreaElement);
const results = byId("results", HTMLElement);
const setExamples = roving(byId("examples", HTMLElement));
const run = worker("query", { locate });

/**
 * @typedef {object} Setting
 * @property {import("./scope.js").Scope} scope
 * @property {() => string} text the value of $text
 * @property {() => void} ran hears of a query's end, since it may have changed the store
 */
/** @type {Setting} */
let setting;

/** @param {Setting} given */
export function showQuery(given) {
  setting = given;
  setExamples(Object.entries(examples(given.scope)).map(([name, query]) => button(() => {
    source.value = query;
    submit();
  }, {}, name)));
}

/**
 * The examples name no word, so they suit any store.
 * @param {import("./scope.js").Scope} scope
 */
function examples({ corpus, using }) {
  if (!using) return { "Add a sentence": 'ADD "the black cat sat on the mat"', Help: "HELP" };
  const order = corpus?.order ?? 0;
  const orders = Array.from({ length: order }, (_, i) => i + 1).join(", ");
  const longish = corpus?.tokenizer === "chars" ? "" : " WHERE length(ngram) > 4";
  return {
    "Most surprising": "SCORE $text BY WORD ORDER BY bits DESC LIMIT 5",
    Generate: "GENERATE 5",
    ...(order > 1 && {
      "Commonest pairs": 'FIND "* *" LIMIT 10',
      Collocates: `FOR top IN (FIND "*"${longish} LIMIT 1) {\n  PRINT top.ngram; COLLOCATES top.ngram WHERE count >= 2 LIMIT 10;\n}`,
      "Perplexity by order": `FOR n IN [${orders}] {\n  LET perplexity = (PERPLEXITY $text USING kn(order=n)); PRINT n, perplexity;\n}`,
    }),
    ...(corpus && { Statistics: "SHOW STATS" }),
    Help: "HELP",
  };
}

function submit() {
  const { scope, text, ran } = setting;
  run(async (job) => {
    results.replaceChildren();
    if (!source.value.trim()) return job.note("Type a statement, or choose an example.");
    const start = performance.now();
    /** @type {ReturnType<typeof addTable> | undefined} */
    let table;
    let rows = 0;
    try {
      for await (const { columns, row } of stream(scope.request(source.value, { text: text() }), job)) {
        if (columns && String(columns) !== table?.heading) table = addTable(columns);
        if (row && ++rows > maxRows) return job.note(`These are the first ${whole(maxRows)} rows. For them all, use gramdb query.`);
        if (row) table?.add(row);
      }
      job.note(`${counted(rows, "row")} in ${whole(Math.ceil(performance.now() - start))} ms`);
    } finally {
      ran();
    }
  });
}

/** @param {string[]} columns */
function addTable(columns) {
  const heads = columns.map((name) => el("th", {}, name));
  const body = el("tbody");
  results.append(el("div", { class: "scroll", tabindex: 0, role: "group", "aria-label": "Result" },
    el("table", {}, el("thead", {}, el("tr", {}, ...heads)), body)));
  return {
    heading: String(columns),
    /** @param {import("./api.js").Cell[]} row */
    add(row) {
      body.append(el("tr", {}, ...row.map((cell, i) => {
        if (typeof cell !== "number") return el("td", {}, String(cell ?? "–"));
        heads[i].className = "number";
        return el("td", { class: "number", title: cell }, decimal(cell, 4));
      })));
    },
  };
}

/** @param {unknown} error */
function locate(error) {
  if (!(error instanceof QueryError) || !error.fault.line) return undefined;
  const { line, column, excerpt = "" } = error.fault;
  return el("pre", {}, `line ${line}, column ${column}\n${excerpt}`);
}

function stop() {
  if (panel.ariaBusy === "true") run((job) => job.note("Stopped."));
}

byId("run", HTMLElement).addEventListener("click", submit);
byId("stop", HTMLElement).addEventListener("click", stop);
panel.addEventListener("keydown", (event) => {
  if (event.key === "Escape") stop();
  if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey)) return;
  event.preventDefault();
  submit();
});
