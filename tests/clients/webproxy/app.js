// The app's end of both boundaries, run in every frame before its own scripts.
//
// It keeps what the bridge sends until the test takes it. Binary values cross to Python as
// `{ base64 }`.
/// <reference lib="dom" />
/* global window, document */

/** @type {unknown[]} */
const inbox = [];
let wake = () => {};
/** @type {(value: unknown) => void} */
let post = () => {};

/** @param {unknown} value */
function keep(value) {
  const pieces = value instanceof ArrayBuffer && Array.from(new Uint8Array(value));
  const base64 = pieces && btoa(pieces.map((byte) => String.fromCharCode(byte)).join(""));
  inbox.push(pieces ? { base64 } : value);
  wake();
}

const app = {
  /** @param {{ base64?: string }} value */
  send(value) {
    const text = value.base64 && atob(value.base64);
    post(text ? Uint8Array.from(text, (char) => char.charCodeAt(0)).buffer : value);
  },

  /** Everything that has come, once there is something. */
  async take() {
    await new Promise((resume, fail) => {
      wake = () => resume(null);
      if (inbox.length > 0) wake();
      setTimeout(() => fail(new Error("the bridge says nothing")), 60_000);
    });
    return inbox.splice(0);
  },

  /**
   * Offers the framed bridge some ports. What it says on them is tagged with `label`, if given.
   * @param {{ message: unknown, ports: number, label?: string }} offer
   */
  offer({ message, ports, label }) {
    const channels = Array.from({ length: ports }, () => new MessageChannel());
    for (const { port1 } of channels) {
      port1.onmessage = ({ data }) => keep(label ? { t: "wrongly accepted", label } : data);
      if (!label) post = (value) => port1.postMessage(value);
    }
    const bridge = document.querySelector("iframe")?.contentWindow;
    const transfer = channels.map(({ port2 }) => port2);
    bridge?.postMessage(message, { targetOrigin: "*", transfer });
  },
};
Object.assign(window, { app });

if (window.location.hash.startsWith("#android=")) {
  /** @type {{ postMessage: typeof keep, onmessage?: (event: { data: unknown }) => void }} */
  const TelegramWebProxy = { postMessage: keep };
  post = (data) => TelegramWebProxy.onmessage?.({ data });
  Object.assign(window, { TelegramWebProxy });
}
