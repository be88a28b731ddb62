// .ci/run installs the tools outside the tree, where only require finds them.
import { createRequire } from "node:module";

const js = createRequire(import.meta.url)("@eslint/js");

export default [
  js.configs.recommended,
  {
    rules: {
      "no-undef": "off", // tsc checks names against the browser's own
      eqeqeq: "error",
      "prefer-const": "error",
      "no-shadow": "error",
      "no-eval": "error",
      "no-restricted-properties": [
        "error",
        ...["innerHTML", "outerHTML", "insertAdjacentHTML"].map((property) => ({
          property,
          message: "Corpus text must stay text; build nodes with el().",
        })),
      ],
    },
  },
];
