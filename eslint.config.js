import js from "@eslint/js";
import globals from "globals";

export default [
  { ignores: ["**/target/", ".venv/", ".tools/"] },
  js.configs.recommended,
  { rules: { eqeqeq: "error", "no-var": "error", "prefer-const": "error" } },
  {
    files: ["src/**/*.js", "templates/**/*.js"],
    languageOptions: { sourceType: "script", globals: globals.browser },
  },
  { files: ["src/gateway/status/*.js"], languageOptions: { sourceType: "module" } },
  { ignores: ["src/**", "templates/**"], languageOptions: { globals: globals.node } },
];
