// The server's query API.

/** @typedef {string | number | boolean | null} Cell */
/** @typedef {{message: string, status: number, line?: number, column?: number, excerpt?: string, hint?: string}} Fault */
/** @typedef {{columns?: string[], row?: Cell[], notice?: string, error?: Fault, done?: boolean}} Line */
/** @typedef {{query: string, params?: Record<string, unknown>, corpus?: string, using?: string}} Request */
/** @typedef {{signal: AbortSignal, note: (message: string) => void}} Job */

/** A failure that the server reported. */
export class QueryError extends Error {
  /** @param {Fault} fault */
  constructor(fault) {
    super(fault.message);
    this.fault = fault;
  }
}

/** Fires "locked" when the server asks for a token. */
export const server = new EventTarget();

const tokenKey = "gramdb token";

/** @param {string} token */
export function setToken(token) {
  // A header holds bytes, and the server expects those of UTF-8.
  sessionStorage.setItem(tokenKey, String.fromCharCode(...new TextEncoder().encode(token.trim())));
}

/**
 * @param {Request} request
 * @param {AbortSignal} signal
 */
async function send(request, signal) {
  const headers = new Headers({ "Content-Type": "application/json" });
  const token = sessionStorage.getItem(tokenKey);
  if (token) headers.set("Authorization", `Bearer ${token}`);
  const response = await fetch("api/query", { method: "POST", headers, body: JSON.stringify(request), signal }).catch((cause) => {
    throw new Error("Cannot reach the server. Is gramdb serve still running?", { cause });
  });
  if (response.status === 401) {
    server.dispatchEvent(new Event("locked"));
    if (!token) throw new DOMException("there is no token yet", "AbortError");
  }
  if (!response.body || !response.headers.get("Content-Type")?.includes("json")) {
    throw new Error(`The server answered with status ${response.status}.`);
  }
  return response.body.pipeThrough(new TextDecoderStream()).getReader();
}

/**
 * Yields an answer's columns and rows as they arrive. Leaving the loop cancels the query.
 * @param {Request} request
 * @param {Job} job
 * @returns {AsyncGenerator<Line>}
 */
export async function* stream(request, job) {
  const reader = await send(request, job.signal);
  let rest = "";
  let complete = false;
  try {
    for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
      const lines = (rest + chunk.value).split("\n");
      rest = lines.pop() ?? "";
      for (const text of lines) {
        job.signal.throwIfAborted();
        /** @type {Line} */
        const line = JSON.parse(text);
        if (line.error) throw new QueryError(line.error);
        if (line.notice) job.note(line.notice);
        else if (line.done) complete = true;
        else yield line;
      }
    }
  } finally {
    reader.cancel().catch(() => {}); // it has failed already, and said so
  }
  job.signal.throwIfAborted();
  if (!complete) throw new Error("The answer was cut short.");
}

/**
 * Returns the rows of a short answer, as objects keyed by column.
 * @param {Request} request
 * @param {Job} job
 * @returns {Promise<any[]>}
 */
export async function ask(request, job) {
  const rows = [];
  /** @type {string[]} */
  let names = [];
  for await (const { columns, row } of stream(request, job)) {
    names = columns ?? names;
    if (row) rows.push(Object.fromEntries(names.map((name, i) => [name, row[i]])));
  }
  return rows;
}
