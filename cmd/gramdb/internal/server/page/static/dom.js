// Building and driving elements. Text only ever enters the page as a text node.

import { QueryError } from "./api.js";

/** @typedef {Record<string, string | number | boolean>} Attributes */

/**
 * @template {Element} T
 * @param {string} id
 * @param {new () => T} type
 * @returns {T}
 */
export function byId(id, type) {
  const element = document.getElementById(id);
  if (!(element instanceof type)) throw new Error(`the page lacks #${id}`);
  return element;
}

/**
 * @template {Element} T
 * @param {T} element
 * @param {Attributes} attributes
 * @param {(Node | string)[]} children
 */
export function fill(element, attributes, ...children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
  element.append(...children);
  return element;
}

/**
 * @param {string} tag
 * @param {Attributes} attributes
 * @param {(Node | string)[]} children
 */
export function el(tag, attributes = {}, ...children) {
  return fill(document.createElement(tag), attributes, ...children);
}

/**
 * @param {() => void} action
 * @param {Attributes} attributes
 * @param {(Node | string)[]} children
 */
export function button(action, attributes, ...children) {
  const element = el("button", { type: "button", ...attributes }, ...children);
  element.addEventListener("click", action);
  return element;
}

/**
 * Sets the fraction that the style sheet draws.
 * @param {HTMLElement} element
 * @param {number} share
 */
export function sized(element, share) {
  element.style.setProperty("--share", String(Math.min(1, share || 0)));
  return element;
}

/**
 * @param {string} id
 * @param {() => void} action
 */
export function onSubmit(id, action) {
  byId(id, HTMLFormElement).addEventListener("submit", (event) => {
    event.preventDefault();
    action();
  });
}

/**
 * Returns where a key moves in a list, or undefined if it is not a key that moves.
 * @param {KeyboardEvent} event
 * @param {number} at
 * @param {number} length
 */
export function move(event, at, length) {
  const to = { ArrowLeft: at - 1, ArrowUp: at - 1, ArrowRight: at + 1, ArrowDown: at + 1, Home: 0, End: length - 1 }[event.key];
  if (to === undefined || event.altKey || event.metaKey || length === 0) return undefined;
  event.preventDefault();
  return Math.max(0, Math.min(length - 1, to));
}

/**
 * Makes a container one stop for Tab, within which the arrow keys move.
 * @param {HTMLElement} container
 * @param {(index: number) => void} [moved]
 * @returns {(items: HTMLElement[], current?: number) => void} replaces its items
 */
export function roving(container, moved) {
  /** @type {HTMLElement[]} */
  let items = [];
  /** @param {unknown} current */
  const stopAt = (current) => items.forEach((item) => (item.tabIndex = item === current ? 0 : -1));
  container.addEventListener("focusin", ({ target }) => target !== container && stopAt(target));
  container.addEventListener("keydown", (event) => {
    const to = move(event, items.findIndex((item) => item === event.target), items.length);
    if (to === undefined) return;
    items[to].focus();
    moved?.(to);
  });
  return (replacements, current = 0) => {
    const focused = container.contains(document.activeElement);
    items = replacements;
    container.replaceChildren(...items);
    stopAt(items[current]);
    if (focused) items[current]?.focus();
  };
}

/** @param {unknown} error */
export function explain(error) {
  const hint = error instanceof QueryError && error.fault.hint;
  return (error instanceof Error ? error.message : String(error)) + (hint ? ` (${hint})` : "");
}

/**
 * Runs a panel's work, one piece at a time: new work aborts the old. Notices and
 * failures go to the panel's messages.
 * @param {string} id
 * @param {object} onFailure
 * @param {() => void} [onFailure.clear] removes what is now stale
 * @param {(error: unknown) => Node | undefined} [onFailure.locate] shows where the fault lies
 */
export function worker(id, { clear, locate } = {}) {
  const panel = byId(id, HTMLElement);
  const messages = panel.querySelector(".messages");
  let current = new AbortController();
  /**
   * @param {(job: import("./api.js").Job) => Promise<void> | void} work
   * @param {number} [delay] in milliseconds, for typing to pause
   */
  return async (work, delay = 0) => {
    current.abort();
    const { signal } = (current = new AbortController());
    /** @type {Map<string, HTMLElement>} */
    const said = new Map();
    panel.ariaBusy = "true";
    try {
      if (delay) await new Promise((resume) => setTimeout(resume, delay));
      signal.throwIfAborted();
      await work({ signal, note: (message) => said.set(message, el("p", {}, message)) });
    } catch (error) {
      if (signal.aborted) return;
      clear?.();
      if (!(error instanceof DOMException && error.name === "AbortError")) {
        said.set("", el("div", { class: "error" }, explain(error), locate?.(error) ?? ""));
      }
    }
    if (signal.aborted) return;
    messages?.replaceChildren(...said.values());
    panel.ariaBusy = "false";
  };
}
