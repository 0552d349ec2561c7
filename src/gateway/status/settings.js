// The settings that each client needs. None holds the key: they ask `tabtape key` for it.

/** @type {Record<string, (choice: Choice) => Snippet[]>} */
export const CLIENTS = {
  "Claude Code": (choice) => [
    alias(choice, "claude-*"),
    terminal(choice, "claude", {
      ANTHROPIC_BASE_URL: choice.url,
      ANTHROPIC_AUTH_TOKEN: null,
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
    }),
  ],

  Codex: (choice) => [
    alias(choice, "gpt-5.5"),
    inFile("~/.codex/config.toml", [
      'model = "gpt-5.5"',
      'model_provider = "tabtape"',
      "model_auto_compact_token_limit = 100000",
      "",
      "[model_providers.tabtape]",
      'name = "tabtape"',
      `base_url = "${choice.url}/v1"`,
      'env_key = "TABBIT_API_KEY"',
    ]),
    terminal(choice, "codex", { TABBIT_API_KEY: null }),
  ],

  opencode: (choice) => {
    const tabtape = {
      npm: "@ai-sdk/openai-compatible",
      options: { baseURL: `${choice.url}/v1`, apiKey: "{env:TABBIT_API_KEY}" },
      models: { [choice.model]: {} },
    };
    const file = { provider: { tabtape }, model: `tabtape/${choice.model}` };
    return [
      inFile("opencode.json", [JSON.stringify(file, null, 2)]),
      terminal(choice, "opencode", { TABBIT_API_KEY: null }),
    ];
  },

  pi: (choice) => {
    const tabtape = {
      baseUrl: `${choice.url}/v1`,
      api: "openai-completions",
      apiKey: "TABBIT_API_KEY",
      models: [{ id: choice.model }],
    };
    const command = `pi --model ${quoted(choice, `tabtape/${choice.model}`)}`;
    return [
      inFile("~/.pi/agent/models.json", [JSON.stringify({ providers: { tabtape } }, null, 2)]),
      terminal(choice, command, { TABBIT_API_KEY: null }),
    ];
  },

  "OpenAI SDK": (choice) => [
    terminal(choice, "", { OPENAI_BASE_URL: `${choice.url}/v1`, OPENAI_API_KEY: null }),
    { title: "model", text: choice.model },
  ],

  "Anthropic SDK": (choice) => [
    terminal(choice, "", { ANTHROPIC_BASE_URL: choice.url, ANTHROPIC_API_KEY: null }),
    { title: "model", text: choice.model },
  ],

  anyClient: (choice) => [
    { title: "openAiUrl", text: `${choice.url}/v1` },
    { title: "anthropicUrl", text: choice.url },
    { title: "printsKey", text: `tabtape key${choice.profileFlag}` },
    { title: "model", text: choice.model },
  ],
};

/**
 * @param {Choice} choice
 * @param {string} name The model that the client insists on.
 * @returns {Snippet}
 */
function alias(choice, name) {
  const flag = `--alias ${quoted(choice, `${name}=${choice.model}`)}`;
  return { title: "startGateway", text: `tabtape serve${choice.profileFlag} ${flag}` };
}

/**
 * @param {string} file
 * @param {string[]} lines
 * @returns {Snippet}
 */
function inFile(file, lines) {
  return { title: "inFile", file, text: lines.join("\n") };
}

/**
 * @param {Choice} choice
 * @param {string} command
 * @param {Record<string, string | null>} variables Null stands for the gateway's key.
 * @returns {Snippet}
 */
function terminal(choice, command, variables) {
  const lines = Object.entries(variables).map(([name, value]) => {
    const word = value === null ? `"$(tabtape key${choice.profileFlag})"` : quoted(choice, value);
    return choice.isPowerShell ? `$env:${name} = ${word}` : `export ${name}=${word}`;
  });
  return { title: "inTerminal", text: [...lines, command].join("\n").trimEnd() };
}

/**
 * One word for the chosen shell. A model's name comes from Tabbit, and may hold anything.
 * @param {Choice} choice
 * @param {string} text
 * @returns {string}
 */
function quoted(choice, text) {
  // PowerShell takes typographic quotes for plain ones.
  const escaped = choice.isPowerShell
    ? text.replace(/['‘’‚‛]/g, (quote) => quote + quote)
    : text.replaceAll("'", "'\\''");
  return `'${escaped}'`;
}
