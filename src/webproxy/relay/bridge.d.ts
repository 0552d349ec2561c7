// What the page and the app provide to bridge.js, for the type checker.

declare const bootstrap: string;
declare const carrierMode: "https" | "https-lanes" | "websocket" | "websocket-lanes";
declare const batchBytes: number;

interface Window {
  TelegramWebProxy?: {
    postMessage(value: string | ArrayBuffer): void;
    onmessage?: (event: { data: unknown }) => void;
  };
}
