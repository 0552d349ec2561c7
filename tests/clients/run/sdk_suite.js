// A user's tests. They know nothing of tabtape, and their clients have their default hosts.

import assert from "node:assert/strict";
import { once } from "node:events";
import https from "node:https";
import { json } from "node:stream/consumers";
import { test } from "node:test";

import Anthropic from "@anthropic-ai/sdk";
import OpenAI from "openai";

test("OpenAI streams", async () => {
  const stream = await new OpenAI().chat.completions.create({
    model: "small",
    messages: [{ role: "user", content: "good morning" }],
    stream: true,
  });
  const pieces = [];
  for await (const chunk of stream) pieces.push(chunk.choices[0].delta.content);
  assert.deepEqual(pieces, ["GOOD ", "MORNING ", undefined]);
});

test("Anthropic streams", async () => {
  const stream = new Anthropic().messages.stream({
    model: "small",
    max_tokens: 16,
    messages: [{ role: "user", content: "good night" }],
  });
  assert.equal(await stream.finalText(), "GOOD NIGHT ");
});

test("node:https is refused without a key", async () => {
  const request = https.request("https://api.openai.com/v1/chat/completions", { method: "POST" });
  const [reply] = await once(request.end("{}"), "response");
  assert.equal(reply.statusCode, 401);
  assert.deepEqual(await json(reply), { error: { message: "wrong key" } });
});
