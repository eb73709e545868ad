// For all JavaScript in the repository. `./dev lint` runs it from the top.
import js from "@eslint/js";
import globals from "globals";

export default [
  js.configs.recommended,
  { files: ["tests/**"], languageOptions: { globals: globals.node } },
  { files: ["proxy/**"], languageOptions: { globals: globals.browser } },
];
