import js from "@eslint/js";
import globals from "globals";

export default [
  { ignores: [".venv/", "_build/", "build/", "runs/"] },
  js.configs.recommended,
  { languageOptions: { globals: globals.browser }, rules: { eqeqeq: "error", "prefer-const": "error" } },
  { files: ["book/prerender/*.js"], languageOptions: { globals: globals.node } },
];
