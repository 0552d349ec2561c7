// The Node half of sdks.py: reads one task a line, gives it to an SDK, and prints the outcome.

import { createInterface } from "node:readline";
import { inspect } from "node:util";

import { createAnthropic } from "@ai-sdk/anthropic";
import { createOpenAI } from "@ai-sdk/openai";
import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import Anthropic from "@anthropic-ai/sdk";
import { zodOutputFormat } from "@anthropic-ai/sdk/helpers/zod";
import * as ai from "ai";
import OpenAI from "openai";
import {
  zodFunction,
  zodResponseFormat,
  zodResponsesFunction,
  zodTextFormat,
} from "openai/helpers/zod";
import { z } from "zod";

/**
 * @typedef {object} Task
 * @property {string} sdk
 * @property {string} url
 * @property {string} apiKey
 * @property {string} model
 * @property {string} prompt
 * @property {boolean} stream
 * @property {string | null} image
 * @property {string | null} weather
 * @property {boolean} structured
 */

const Place = z.object({ city: z.string() });
const Forecast = z.object({ city: z.string(), degrees: z.array(z.int()) });

class Outcome {
  text = "";
  deltas = "";
  reasoning = "";
  /** @type {string[]} */
  cities = [];
  /** @type {unknown} */
  parsed = null;
  /** @type {(number | undefined)[]} */
  usage = [];

  /** @type {(task: Task, place: unknown) => string} */
  runTool(task, place) {
    const { city } = Place.parse(place);
    this.cities.push(city);
    return `${task.weather} in ${city}`;
  }
}

/** An error that the AI SDK reported as a part of its stream. */
class Reported extends Error {}

/** @typedef {(task: Task, outcome: Outcome) => Promise<void>} Sdk */

/** @param {Task} task */
const settings = ({ url, apiKey }) => ({ baseURL: `${url}/v1`, apiKey, maxRetries: 0 });

/** @type {Sdk} */
async function chat(task, outcome) {
  const { completions } = new OpenAI(settings(task)).chat;
  /** @type {OpenAI.ChatCompletionContentPart[]} */
  const content = [{ type: "text", text: task.prompt }];
  if (task.image) {
    content.push({ type: "image_url", image_url: { url: `data:image/png;base64,${task.image}` } });
  }
  /** @type {OpenAI.ChatCompletionMessageParam[]} */
  const messages = [{ role: "user", content }];
  const request = {
    model: task.model,
    messages,
    ...(task.weather && { tools: [zodFunction({ name: "get_weather", parameters: Place })] }),
    ...(task.structured && { response_format: zodResponseFormat(Forecast, "forecast") }),
  };
  /** @param {object} part */
  const think = (part) => {
    if ("reasoning_content" in part) outcome.reasoning += part.reasoning_content;
  };
  for (;;) {
    const { choices, usage } = task.stream
      ? await completions
          .stream({ ...request, stream_options: { include_usage: true } })
          .on("content", (delta) => (outcome.deltas += delta))
          // The accumulator keeps only the last piece of a field that it does not know.
          .on("chunk", (chunk) => chunk.choices.forEach(({ delta }) => think(delta)))
          .finalChatCompletion()
      : await completions.parse(request);
    const [{ message, finish_reason }] = choices;
    if (!task.stream) think(message);
    outcome.text += message.content ?? "";
    outcome.parsed = message.parsed;
    outcome.usage = [usage?.prompt_tokens, usage?.completion_tokens];
    if (finish_reason !== "tool_calls") return;
    messages.push(message);
    for (const call of message.tool_calls ?? []) {
      const content = outcome.runTool(task, call.function.parsed_arguments);
      messages.push({ role: "tool", tool_call_id: call.id, content });
    }
  }
}

/** @type {Sdk} */
async function responses(task, outcome) {
  const api = new OpenAI(settings(task)).responses;
  /** @type {OpenAI.Responses.ResponseInputContent[]} */
  const content = [{ type: "input_text", text: task.prompt }];
  if (task.image) {
    const image_url = `data:image/png;base64,${task.image}`;
    content.push({ type: "input_image", image_url, detail: "auto" });
  }
  /** @type {OpenAI.Responses.ResponseInput} */
  const input = [{ role: "user", content }];
  const request = {
    model: task.model,
    input,
    store: false,
    ...(task.weather && {
      tools: [zodResponsesFunction({ name: "get_weather", parameters: Place })],
    }),
    ...(task.structured && { text: { format: zodTextFormat(Forecast, "forecast") } }),
  };
  for (;;) {
    const response = task.stream
      ? await api
          .stream(request)
          .on("response.output_text.delta", ({ delta }) => (outcome.deltas += delta))
          .finalResponse()
      : await api.parse(request);
    outcome.text += response.output_text;
    outcome.parsed = response.output_parsed;
    outcome.usage = [response.usage?.input_tokens, response.usage?.output_tokens];
    input.push(.../** @type {OpenAI.Responses.ResponseInput} */ (response.output));
    const answered = input.length;
    for (const item of response.output) {
      if (item.type === "reasoning") {
        outcome.reasoning += item.summary.map((part) => part.text).join("");
      } else if (item.type === "function_call") {
        const output = outcome.runTool(task, item.parsed_arguments);
        input.push({ type: "function_call_output", call_id: item.call_id, output });
      }
    }
    if (input.length === answered) return;
  }
}

/** @type {Sdk} */
async function messages(task, outcome) {
  const api = new Anthropic({ ...settings(task), baseURL: task.url }).messages;
  /** @type {Anthropic.ContentBlockParam[]} */
  let content = [{ type: "text", text: task.prompt }];
  if (task.image) {
    content.push({
      type: "image",
      source: { type: "base64", media_type: "image/png", data: task.image },
    });
  }
  /** @type {Anthropic.MessageParam[]} */
  const history = [];
  const input_schema = { ...z.toJSONSchema(Place), type: /** @type {const} */ ("object") };
  const request = {
    model: task.model,
    messages: history,
    max_tokens: 4096,
    thinking: /** @type {const} */ ({ type: "adaptive" }),
    ...(task.weather && { tools: [{ name: "get_weather", input_schema }] }),
    ...(task.structured && { output_config: { format: zodOutputFormat(Forecast) } }),
  };
  while (content.length > 0) {
    history.push({ role: "user", content });
    const message = task.stream
      ? await api
          .stream(request)
          .on("text", (delta) => (outcome.deltas += delta))
          .finalMessage()
      : await api.parse(request);
    outcome.parsed = message.parsed_output;
    outcome.usage = [message.usage.input_tokens, message.usage.output_tokens];
    history.push({ role: "assistant", content: message.content });
    content = [];
    for (const block of message.content) {
      if (block.type === "text") outcome.text += block.text;
      if (block.type === "thinking") outcome.reasoning += block.thinking;
      if (block.type === "tool_use" && message.stop_reason === "tool_use") {
        const result = outcome.runTool(task, block.input);
        content.push({ type: "tool_result", tool_use_id: block.id, content: result });
      }
    }
  }
}

/** @type {(provider: (task: Task) => ai.LanguageModel) => Sdk} */
const vercel = (provider) => async (task, outcome) => {
  /** @type {ai.UserContent} */
  const content = [{ type: "text", text: task.prompt }];
  if (task.image) content.push({ type: "image", image: task.image, mediaType: "image/png" });
  const get_weather = ai.tool({
    inputSchema: Place,
    execute: (place) => outcome.runTool(task, place),
  });
  const request = {
    model: provider(task),
    messages: [{ role: /** @type {const} */ ("user"), content }],
    maxRetries: 0,
    stopWhen: ai.stepCountIs(3),
    providerOptions: {
      anthropic: { thinking: { type: "adaptive" }, structuredOutputMode: "outputFormat" },
    },
    ...(task.weather && { tools: { get_weather } }),
    ...(task.structured && { output: ai.Output.object({ schema: Forecast }) }),
  };
  const result = task.stream
    ? ai.streamText({ ...request, onError() {} })
    : await ai.generateText(request);
  for await (const part of "fullStream" in result ? result.fullStream : []) {
    if (part.type === "text-delta") outcome.deltas += part.text;
    if (part.type === "error") throw new Reported(inspect(part.error, { depth: 1 }));
  }
  for (const step of await result.steps) {
    outcome.text += step.text;
    outcome.reasoning += step.reasoningText ?? "";
    outcome.usage = [step.usage.inputTokens, step.usage.outputTokens];
  }
  if (task.structured) outcome.parsed = await result.output;
};

/** @type {Record<string, Sdk>} */
const SDKS = {
  "node-chat": chat,
  "node-responses": responses,
  "node-messages": messages,
  "ai-chat": vercel((task) => createOpenAI(settings(task)).chat(task.model)),
  "ai-compatible-chat": vercel((task) =>
    createOpenAICompatible({
      ...settings(task),
      name: "tabtape",
      includeUsage: true,
      supportsStructuredOutputs: true,
    })(task.model),
  ),
  "ai-responses": vercel((task) => createOpenAI(settings(task))(task.model)),
  "ai-messages": vercel((task) => createAnthropic(settings(task))(task.model)),
};

// Standard output carries the replies, and the AI SDK announces its warnings there.
console.info = console.error;

for await (const line of createInterface({ input: process.stdin })) {
  /** @type {Task} */
  const task = JSON.parse(line);
  const outcome = new Outcome();
  const reply = await SDKS[task.sdk](task, outcome).then(
    () => outcome,
    (error) =>
      [OpenAI.APIError, Anthropic.APIError, ai.APICallError, Reported].some(
        (kind) => error instanceof kind,
      )
        ? { raised: error.message }
        : { crashed: inspect(error) },
  );
  console.log(JSON.stringify(reply));
}
