// The status page. Whatever the gateway or Tabbit says goes into it as text, never as markup.

import { CLIENTS } from "./settings.js";
import { FIXES, WORDS } from "./words.js";

/** How often the gateway's own figures are read. Tabbit is asked only when the user asks. */
const POLL_MS = 5000;

const state = {
  isChinese: navigator.language.startsWith("zh"),
  /** Kept only in this variable, so that it goes with the page. */
  key: "",
  /** @type {Word | null} */
  trouble: null,
  /** @type {Status | null} */
  gateway: null,
  /** @type {Account | null} */
  account: null,
  /** @type {Part<CheckIn> | null} */
  checkIn: null,
};

byId("unlock").addEventListener("submit", (event) => {
  event.preventDefault();
  const input = /** @type {HTMLInputElement} */ (byId("key"));
  state.key = input.value.trim();
  input.value = "";
  void refresh();
});
byId("language").addEventListener("click", () => {
  state.isChinese = !state.isChinese;
  showAll();
});
onPress("refresh", refresh);
onPress("check-in", async () => {
  state.checkIn = await ask("status/check-in", "POST");
  await refresh();
});
for (const id of ["client", "model", "shell"]) {
  byId(id).addEventListener("change", showSettings);
}
setInterval(() => {
  if (state.gateway && !document.hidden) void poll();
}, POLL_MS);
showAll();

async function refresh() {
  await poll();
  if (!state.gateway) return;
  showAll();
  state.account = (await ask("status/account")) ?? state.account;
  showAll();
}

async function poll() {
  const before = JSON.stringify([state.gateway, state.trouble]);
  const gateway = await ask("status");
  state.gateway = gateway ?? state.gateway;
  // Drawing the same thing again would drop the user's selection.
  if (JSON.stringify([state.gateway, state.trouble]) !== before) showGateway();
}

/**
 * @param {string} path
 * @param {string} method
 * @returns {Promise<any>} The reply, or null once `state.trouble` says why there is none.
 */
async function ask(path, method = "GET") {
  // No key has other characters, and `fetch` would refuse to send some.
  if (!/^[!-~]+$/.test(state.key)) return lock();
  try {
    const reply = await fetch(path, { method, headers: { authorization: `Bearer ${state.key}` } });
    if (reply.status === 401) return lock();
    if (reply.ok) {
      const body = await reply.json();
      state.trouble = null;
      return body;
    }
  } catch {
    // A broken connection and a refusal leave the page in the same state.
  }
  state.trouble = "unreachable";
  return null;
}

function lock() {
  Object.assign(state, { key: "", trouble: "wrongKey", gateway: null, account: null });
  return null;
}

function showAll() {
  document.documentElement.lang = locale();
  for (const node of document.querySelectorAll("[data-words]")) {
    node.textContent = say(/** @type {Word} */ (node.getAttribute("data-words")));
  }
  showGateway();
  showPart("login", state.account?.login, loginFacts);
  showPart("quota", state.account?.quota, quotaFacts);
  showPart("models", state.account?.models, modelTable);
  if (state.checkIn) showPart("checked-in", state.checkIn, checkInFacts);
  offer("client", Object.keys(CLIENTS));
  offer("model", state.account?.models.value?.map((model) => model.name) ?? ["Default"]);
  showSettings();
}

function showGateway() {
  const { gateway, trouble } = state;
  byId("unlock").hidden = gateway !== null;
  byId("status").hidden = gateway === null;
  byId("refresh").hidden = gateway === null;
  showNotice("trouble", trouble && say(trouble));
  if (!gateway) return;
  byId("version").textContent = gateway.version;
  const seconds = gateway.hold_seconds;
  showNotice("hold", seconds === null ? null : say("hold", { seconds }));
  showPart("totals", gateway.totals, totalFacts);
  const errors = gateway.errors.map(recentError);
  byId("errors").replaceChildren(...errors);
  if (errors.length === 0) byId("errors").append(element("p", "dim", say("noErrors")));
}

/**
 * @param {string} id
 * @param {string | null} text
 */
function showNotice(id, text) {
  byId(id).hidden = text === null;
  byId(id).textContent = text;
}

/**
 * @template T
 * @param {string} id
 * @param {Part<T> | undefined} part
 * @param {(value: T) => Node[]} draw
 */
function showPart(id, part, draw) {
  if (!part) {
    byId(id).replaceChildren(element("p", "dim", say("loading")));
  } else if (part.error) {
    byId(id).replaceChildren(element("p", "bad", part.error.message), ...fixFor(part.error));
  } else {
    byId(id).replaceChildren(...draw(part.value));
  }
}

/** @param {NonNullable<Account["login"]["value"]>} login */
function loginFacts(login) {
  const end = login.expires_at;
  const hasExpired = end !== null && new Date(end) <= new Date();
  const expiry = element("span", hasExpired ? "bad" : "", end ? time(end) : say("unknown"));
  return [
    facts([
      ["site", login.origin],
      [hasExpired ? "expired" : "expires", expiry],
      ["browserVersion", login.browser_version],
      ["protocol", state.gateway?.protocol ?? null],
    ]),
  ];
}

/** @param {Quota} quota */
function quotaFacts(quota) {
  const meter = document.createElement("meter");
  Object.assign(meter, { max: 100, low: 75, high: 95, optimum: 0, value: quota.used_percent });
  meter.ariaLabel = say("used");
  const hours = quota.remaining_reset_hours;
  const list = facts([
    ["used", `${quota.used_percent}%`],
    ["plan", quota.member_level],
    ["resets", hours === null ? null : say("inHours", { hours })],
  ]);
  return quota.used_percent < 100 ? [meter, list] : [meter, element("p", "bad", say("spent")), list];
}

/** @param {CheckIn} checkIn */
function checkInFacts(checkIn) {
  return [facts(checkIn.scenes.map(({ scene, outcome }) => [scene, say(outcome)]))];
}

/** @param {Totals} totals */
function totalFacts(totals) {
  /** @param {number} count */
  const estimate = (count) => say("estimate", { count: count.toLocaleString(locale()) });
  return [
    facts([
      ["requests", totals.requests.toLocaleString(locale())],
      ["successRate", totals.success_percent === null ? "–" : `${totals.success_percent}%`],
      ["tokensIn", estimate(totals.estimated_input_tokens)],
      ["tokensOut", estimate(totals.estimated_output_tokens)],
      ["since", totals.since ?? "–"],
    ]),
  ];
}

/** @param {Status["errors"][number]} error */
function recentError(error) {
  const when = [time(error.at)];
  if (error.times > 1) when.push(say("times", { count: error.times }));
  const code = element("code", "bad", error.code);
  const heading = element("p", "dim", code, ` · ${when.join(" · ")}`);
  return element("article", "", heading, element("p", "", error.message), ...fixFor(error));
}

/** @param {Problem} problem */
function fixFor(problem) {
  const fix = FIXES[problem.code];
  if (!fix) return [];
  // Every second piece stood between backticks.
  const pieces = say("fix", { fix: translated(fix) }).split("`");
  const nodes = pieces.map((piece, index) => (index % 2 ? element("code", "", piece) : piece));
  return [element("p", "dim", ...nodes)];
}

/** @param {Model[]} models */
function modelTable(models) {
  /** @type {Word[]} */
  const headings = ["model", "access", "multiplier", "probe"];
  const head = element("tr", "", ...headings.map((word) => element("th", "", say(word))));
  const rows = models.map((model) => {
    const cells = [
      model.name,
      model.access === null ? "–" : sayIfKnown(model.access),
      model.multiplier === null ? "–" : `${model.multiplier}×`,
      model.probe ? probeResults(model.probe) : say("notProbed"),
    ];
    return element("tr", "", ...cells.map((text) => element("td", "", text)));
  });
  return [element("table", "", element("thead", "", head), element("tbody", "", ...rows))];
}

/** @param {Probe} probe */
function probeResults(probe) {
  /** @type {(seen: boolean | null, yes: Word, no: Word) => string[]} */
  const either = (seen, yes, no) => (seen === null ? [] : [say(seen ? yes : no)]);
  const results = either(probe.calls_tools, "callsTools", "callsNoTools");
  const bytes = probe.attachment_read_bytes;
  if (bytes !== null) {
    results.push(bytes ? say("reads", { size: Math.floor(bytes / 1000) }) : say("readsNothing"));
  }
  results.push(...either(probe.recalls_turns, "recallsTurns", "forgetsTurns"));
  results.push(...either(probe.recalls_attachments, "recallsAttachments", "forgetsAttachments"));
  return [...results, probe.date].join(" · ");
}

function showSettings() {
  const profile = state.gateway?.profile;
  const snippets = CLIENTS[select("client").value]({
    url: new URL(".", location.href).href.slice(0, -1),
    model: select("model").value,
    isPowerShell: select("shell").value === "PowerShell",
    profileFlag: profile ? ` --profile ${profile}` : "",
  });
  byId("snippets").replaceChildren(...snippets.map(copyable));
}

/** @param {Snippet} snippet */
function copyable(snippet) {
  const text = element("pre", "", snippet.text);
  const button = element("button", "", say("copy"));
  button.addEventListener("click", async () => {
    try {
      await navigator.clipboard.writeText(snippet.text);
      button.textContent = say("copied");
    } catch {
      // A page that is served to another machine over plain HTTP has no clipboard.
      getSelection()?.selectAllChildren(text);
      button.textContent = say("selected");
    }
  });
  const title = element("span", "dim", say(snippet.title, { file: snippet.file ?? "" }));
  return element("div", "snippet", element("div", "row", title, button), text);
}

/**
 * Replaces the options of a menu, and keeps the chosen one if it is still there.
 * @param {string} id
 * @param {string[]} values
 */
function offer(id, values) {
  const chosen = select(id).value;
  const label = id === "client" ? sayIfKnown : String;
  const options = values.map((value) => new Option(label(value), value, false, value === chosen));
  select(id).replaceChildren(...options);
}

/** @param {[Word, string | Node | null][]} rows */
function facts(rows) {
  const nodes = rows.flatMap(([word, value]) => [
    element("dt", "", say(word)),
    element("dd", "", value ?? say("unknown")),
  ]);
  return element("dl", "", ...nodes);
}

/**
 * @param {Word} word
 * @param {Record<string, string | number>} values
 */
function say(word, values = {}) {
  return translated(WORDS[word]).replace(/\{(\w+)\}/g, (_, name) => String(values[name]));
}

/** @param {string} text */
function sayIfKnown(text) {
  return Object.hasOwn(WORDS, text) ? say(/** @type {Word} */ (text)) : text;
}

/** @param {Translations} translations */
function translated([english, chinese]) {
  return state.isChinese ? chinese : english;
}

function locale() {
  return state.isChinese ? "zh-CN" : "en";
}

/** @param {string} timestamp */
function time(timestamp) {
  return new Date(timestamp).toLocaleString(locale(), { dateStyle: "medium", timeStyle: "short" });
}

/**
 * Runs `action` when a button is pressed, one run at a time.
 * @param {string} id
 * @param {() => Promise<void>} action
 */
function onPress(id, action) {
  const button = /** @type {HTMLButtonElement} */ (byId(id));
  button.addEventListener("click", async () => {
    button.disabled = true;
    await action();
    button.disabled = false;
  });
}

/**
 * @param {string} tag
 * @param {string} className
 * @param {(string | Node)[]} children
 */
function element(tag, className, ...children) {
  const node = document.createElement(tag);
  node.className = className;
  node.append(...children);
  return node;
}

/** @param {string} id */
function select(id) {
  return /** @type {HTMLSelectElement} */ (byId(id));
}

/** @param {string} id */
function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}
