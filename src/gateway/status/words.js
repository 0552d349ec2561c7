// Everything that the status page says, in English and in Chinese. `{name}` stands for a value.

/** @satisfies {Record<string, Translations>} */
export const WORDS = {
  otherLanguage: ["中文", "English"],
  refresh: ["Refresh", "刷新"],
  keyLabel: ["The gateway's key", "网关密钥"],
  keyHint: ["It is not stored. To see it, run", "密钥不会被保存。查看密钥请运行"],
  open: ["Open", "打开"],
  wrongKey: ["That is not the gateway's key.", "密钥不正确。"],
  unreachable: [
    "The gateway does not answer, so what is shown may be out of date.",
    "网关没有响应，页面上的信息可能已过时。",
  ],
  loading: ["Asking Tabbit…", "正在查询 Tabbit…"],
  unknown: ["unknown", "未知"],
  hold: [
    "Tabbit is limiting this account, so new requests are refused for {seconds} s more.",
    "Tabbit 正在对此账号限流，{seconds} 秒内的新请求将被拒绝。",
  ],

  login: ["Login", "登录"],
  site: ["Site", "站点"],
  expires: ["Expires", "到期时间"],
  expired: ["Expired", "已过期"],
  browserVersion: ["Browser", "浏览器版本"],
  protocol: ["Protocol", "协议"],

  quota: ["Quota", "额度"],
  used: ["Used", "已用"],
  plan: ["Plan", "套餐"],
  resets: ["Resets", "重置"],
  inHours: ["in {hours} h", "{hours} 小时后"],
  spent: ["The quota is spent.", "额度已用完。"],
  checkIn: ["Check in", "签到"],
  daily_sign_in: ["Daily", "每日签到"],
  desktop_pet: ["Desktop pet", "桌面宠物"],
  "checked-in": ["checked in", "签到成功"],
  "already-checked-in": ["already checked in", "今日已签到"],
  closed: ["closed", "活动未开放"],
  "not-offered": ["not offered", "未提供"],

  totals: ["Totals", "累计"],
  since: ["Since", "起始日期"],
  requests: ["Requests", "请求数"],
  successRate: ["Success rate", "成功率"],
  tokensIn: ["Tokens in", "输入 token"],
  tokensOut: ["Tokens out", "输出 token"],
  estimate: ["{count} (estimate)", "{count}（估算）"],

  errors: ["Recent errors", "最近的错误"],
  noErrors: ["None since the gateway started.", "网关启动以来没有错误。"],
  times: ["{count} times", "{count} 次"],
  fix: ["Fix: {fix}", "解决办法：{fix}"],

  models: ["Models", "模型"],
  model: ["Model", "模型"],
  access: ["Access", "权限"],
  multiplier: ["Multiplier", "倍率"],
  probe: ["Probe", "实测结果"],
  free_unlimited: ["free, unlimited", "免费不限量"],
  free_metered: ["free, metered", "免费计量"],
  premium_only: ["premium only", "仅限会员"],
  notProbed: ["not measured", "未测量"],
  callsTools: ["calls tools", "会调用工具"],
  callsNoTools: ["made no tool call", "未调用工具"],
  reads: ["reads {size} KB", "可读 {size} KB"],
  readsNothing: ["read no attachment whole", "未能完整读取附件"],
  recallsTurns: ["recalls turns", "记得前文"],
  forgetsTurns: ["forgets turns", "不记得前文"],
  recallsAttachments: ["recalls attachments", "记得附件"],
  forgetsAttachments: ["forgets attachments", "不记得附件"],
  probeHint: ["To measure a model, run", "测量某个模型请运行"],

  settings: ["Client settings", "客户端配置"],
  client: ["Client", "客户端"],
  shell: ["Shell", "终端"],
  anyClient: ["Any other", "其他客户端"],
  startGateway: ["Start the gateway with this alias", "启动网关时加上此别名"],
  inTerminal: ["In the client's terminal", "在客户端的终端中运行"],
  inFile: ["In {file}", "写入 {file}"],
  openAiUrl: ["Base URL for OpenAI's APIs", "OpenAI 接口的 Base URL"],
  anthropicUrl: ["Base URL for Anthropic's API", "Anthropic 接口的 Base URL"],
  printsKey: ["This prints the key", "此命令输出密钥"],
  copy: ["Copy", "复制"],
  copied: ["Copied", "已复制"],
  selected: ["Selected: press Ctrl+C", "已选中，请按 Ctrl+C"],
};

/**
 * What to do about each of the gateway's error codes.
 * @type {Record<string, Translations>}
 */
export const FIXES = {
  invalid_request: ["Correct the field that the message names.", "修改消息中指出的字段。"],
  context_length_exceeded: [
    "Compact the conversation, or start a new one.",
    "压缩对话，或开始新的对话。",
  ],
  previous_response_not_found: [
    "Send the whole conversation again. Responses are kept only in memory.",
    "重新发送完整的对话。历史响应只保存在内存中。",
  ],
  content_filter: ["Reword the request.", "换一种说法再试。"],
  invalid_api_key: [
    "Give the client the key that `tabtape key` prints.",
    "在客户端中填入 `tabtape key` 输出的密钥。",
  ],
  upstream_signed_out: ["Run `tabtape login`.", "运行 `tabtape login`。"],
  insufficient_quota: [
    "Wait for the quota to reset, or use a model with no multiplier.",
    "等待额度重置，或改用倍率为 0 的模型。",
  ],
  upstream_blocked: [
    "Use another network, or set HTTPS_PROXY.",
    "更换网络，或设置 HTTPS_PROXY。",
  ],
  model_not_permitted: ["Choose a free model.", "改用免费模型。"],
  browser_outdated: [
    "Do as the message says. TABBIT_VERSION sets the browser's version.",
    "按消息中的提示操作。可用 TABBIT_VERSION 设置浏览器版本。",
  ],
  origin_not_allowed: [
    "If you trust that site, start the gateway with --allow-origin.",
    "如果信任该网站，请在启动网关时加上 --allow-origin。",
  ],
  not_found: ["Check the client's base URL.", "检查客户端的 Base URL。"],
  model_not_found: [
    "Use a name from the list of models, or start the gateway with --alias.",
    "使用模型列表中的名称，或在启动网关时加上 --alias。",
  ],
  method_not_allowed: ["Check the client's base URL.", "检查客户端的 Base URL。"],
  request_timeout: ["Check the client's connection.", "检查客户端的网络连接。"],
  session_busy: [
    "Wait for that conversation's turn to end.",
    "等待该对话的上一轮结束。",
  ],
  binding_unusable: [
    "See `tabtape bindings list`, and forget that conversation.",
    "查看 `tabtape bindings list`，并删除该对话的绑定。",
  ],
  unsupported_encoding: [
    "Turn off request compression in the client.",
    "在客户端中关闭请求压缩。",
  ],
  invalid_model_output: ["Try again, or choose another model.", "重试，或更换模型。"],
  rate_limit_exceeded: [
    "Wait some minutes, and send fewer requests at once.",
    "等待几分钟，并减少并发请求。",
  ],
  storage_error: [
    "Check the free space and the permissions in TABTAPE_HOME.",
    "检查 TABTAPE_HOME 的剩余空间和权限。",
  ],
  upstream_error: [
    "Try again. If it lasts, run `tabtape doctor --online`.",
    "重试。若持续出现，请运行 `tabtape doctor --online`。",
  ],
  empty_reply: ["Try again, or choose another model.", "重试，或更换模型。"],
  overloaded: ["Send fewer requests at once.", "减少并发请求。"],
  upstream_timeout: [
    "Try again. For a slow model, raise --silence-ms.",
    "重试。若模型较慢，可调大 --silence-ms。",
  ],
  turn_timeout: ["Try again, with a longer time limit.", "放宽时间限制后重试。"],
};
