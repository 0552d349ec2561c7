// The bridge page's script: it moves whole frames between the app and the relay.
//
// The page declares the three globals below ahead of this text. Only frame headers are read here.
// Without lanes, every stream travels on lane 0.
/* global bootstrap, carrierMode, batchBytes */

/** @typedef {Uint8Array<ArrayBuffer>} Bytes */
/** @typedef {{type: number, stream: number, bytes: Bytes}} Frame */
/** @typedef {{control(value: object): void, frames(batch: Bytes, frames: Frame[]): void}} App */
/** @typedef {{status: number, headers: Headers, body: Bytes}} Answer */

const KIB = 1024;
const MIB = 1024 * KIB;
const HEADER = 8;
const OPEN = 0x01;
const CLOSE = 0x03;
const MAX_PAYLOAD = MIB;
const MAX_FRAMES = 4096;
const PAGE_QUEUE = { bytes: 32 * MIB, items: 16384 };
const LANE_QUEUE = { bytes: 8 * MIB, items: 1024 };
const PATIENCE_MS = 90_000;
const MAX_NETWORK_ERRORS = 8;

const hasLanes = carrierMode.endsWith("-lanes");
const hasSockets = carrierMode.startsWith("websocket");

/** @type {App | undefined} */
let app;
/** @type {"new" | "creating" | "open" | "over"} */
let state = "new";
let sessionToken = "";
/** @type {Map<number, Lane>} */
const lanes = new Map();
/** @type {Set<AbortController>} */
const requests = new Set();

// ---- Frames

/**
 * Cuts a batch at its frame ends, or throws.
 * @param {Bytes} batch
 */
function split(batch) {
  const view = new DataView(batch.buffer, batch.byteOffset, batch.byteLength);
  /** @type {Frame[]} */
  const frames = [];
  for (let start = 0, end; start < batch.length; start = end) {
    const length = view.getUint32(start + 4);
    end = start + HEADER + length;
    if (length > MAX_PAYLOAD || end > batch.length) throw new Error("broken frame");
    const stream = view.getUint32(start) & 0xffffff;
    frames.push({ type: view.getUint8(start), stream, bytes: batch.subarray(start, end) });
  }
  if (frames.length === 0 || frames.length > MAX_FRAMES) throw new Error("broken batch");
  return frames;
}

/**
 * Checks a batch from the relay and hands it to the app.
 * @param {Bytes} batch
 * @param {Lane} [lane]
 */
function deliver(batch, lane) {
  const frames = split(batch);
  if (lane && hasLanes) {
    if (frames.some((frame) => frame.stream !== lane.id)) throw new Error("frame on another lane");
    lane.closePassed ||= frames.some((frame) => frame.type === CLOSE);
  }
  const down = batch.length;
  app?.frames(batch, frames);
  if (lane) app?.control({ t: "traffic", up: 0, down });
}

// ---- The session

/**
 * Takes a batch or a control value from the app.
 * @param {unknown} value
 */
function fromApp(value) {
  if (!(value instanceof ArrayBuffer)) {
    if (Object(value).t === "close") end();
  } else if (state === "new") {
    state = "creating";
    create(new Uint8Array(value)).catch(fail);
  } else if (state !== "over") {
    if (state === "creating") throw new Error("a frame came before WELCOME");
    split(new Uint8Array(value)).forEach(route);
  }
}

/** @param {Bytes} hello */
async function create(hello) {
  const answer = await post("session", bootstrap, {}, hello);
  sessionToken = answer.headers.get("X-Session-Token") ?? "";
  const isOurs = answer.headers.get("X-Carrier-Mode") === carrierMode;
  if (answer.status !== 200 || !sessionToken || !isOurs) throw new Error("no session");
  if (!hasSockets) new PollingLane(0).listen();
  else if (!hasLanes) await new SocketLane(0).opened;
  if (state === "over") return;
  state = "open";
  deliver(answer.body);
  report("connected");
}

/** @param {Frame} frame */
function route(frame) {
  const id = hasLanes ? frame.stream : 0;
  let lane = lanes.get(id);
  if (!lane && frame.type === OPEN) lane = hasSockets ? new SocketLane(id) : new PollingLane(id);
  // A frame with no lane is a late one, for a stream that has finished.
  lane?.enqueue(frame);
}

/** @param {"connecting" | "connected" | "reconnecting" | "failed"} status */
function report(status) {
  app?.control({ t: "status", state: status });
}

function fail() {
  if (state === "over") return;
  report("failed");
  app?.control({ t: "close" });
  end();
}

function end() {
  if (state === "over") return;
  state = "over";
  app = undefined;
  for (const request of requests) request.abort();
  for (const lane of lanes.values()) lane.finish();
  if (sessionToken) {
    call("session", sessionToken, { method: "DELETE", keepalive: true }).catch(() => {});
  }
}

/**
 * Wraps an event handler so that whatever it throws fails the session.
 * @template T
 * @param {(event: T) => void} handler
 * @returns {(event: T) => void}
 */
function guarded(handler) {
  return (event) => {
    try {
      handler(event);
    } catch {
      fail();
    }
  };
}

// ---- HTTP

/**
 * @param {string} path
 * @param {string} token
 * @param {RequestInit} options
 */
function call(path, token, options) {
  return fetch(`${location.pathname}api/v1/${path}`, {
    ...options,
    headers: { ...options.headers, Authorization: `Bearer ${token}` },
    mode: "same-origin",
    credentials: "omit",
    cache: "no-store",
    redirect: "error",
    referrerPolicy: "no-referrer",
  });
}

/**
 * Sends the same request until the relay answers with something other than 503.
 * @param {string} path
 * @param {string} token
 * @param {Record<string, string>} headers
 * @param {Bytes} [body]
 * @returns {Promise<Answer>}
 */
async function post(path, token, headers, body) {
  if (body) headers = { ...headers, "Content-Type": "application/octet-stream" };
  let busyUntil = 0;
  for (let errors = 0, isRetry = false; state !== "over"; isRetry = true) {
    const answer = await attempt(path, token, { method: "POST", headers, body });
    if (answer && answer.status !== 503) {
      if (isRetry && state === "open") report("connected");
      return answer;
    }
    let pause;
    if (answer) {
      busyUntil ||= performance.now() + PATIENCE_MS;
      if (performance.now() >= busyUntil) break;
      pause = 1000 * Math.min(Math.max(Number(answer.headers.get("Retry-After")) || 1, 1), 30);
    } else {
      if (errors === MAX_NETWORK_ERRORS) break;
      pause = Math.min(250 * 2 ** errors++, 5000) * (1 + Math.random() / 4);
    }
    report("reconnecting");
    await new Promise((resume) => setTimeout(resume, pause));
  }
  throw new Error("gave up");
}

/**
 * One try, with its whole body. A network error gives nothing.
 * @param {string} path
 * @param {string} token
 * @param {RequestInit} options
 * @returns {Promise<Answer | undefined>}
 */
async function attempt(path, token, options) {
  const request = new AbortController();
  const timer = setTimeout(() => request.abort(), PATIENCE_MS);
  requests.add(request);
  try {
    const response = await call(path, token, { ...options, signal: request.signal });
    const body = new Uint8Array(await response.arrayBuffer());
    return { status: response.status, headers: response.headers, body };
  } catch {
    return undefined;
  } finally {
    clearTimeout(timer);
    requests.delete(request);
  }
}

// ---- Lanes

/**
 * @param {{bytes: number, items: number}} limit
 * @param {Iterable<Lane>} counted
 */
function isOver({ bytes, items }, counted) {
  for (const lane of counted) {
    bytes -= lane.bytes + lane.buffered();
    items -= lane.queue.length;
  }
  return bytes < 0 || items < 0;
}

/** The app's frames that wait for one carrier channel. */
class Lane {
  /** @param {number} id */
  constructor(id) {
    this.id = id;
    /** @type {Bytes[]} */
    this.queue = [];
    /** The size of the queue and of the batch being sent. */
    this.bytes = 0;
    /** Whether a CLOSE for the lane's stream has crossed the boundary, either way. */
    this.closePassed = false;
    this.isFinished = false;
    this.isFlushing = false;
    lanes.set(id, this);
  }

  /** @param {Frame} frame */
  enqueue(frame) {
    this.closePassed ||= hasLanes && frame.type === CLOSE;
    this.bytes += frame.bytes.length;
    this.queue.push(frame.bytes);
    if (isOver(PAGE_QUEUE, lanes.values()) || (hasLanes && isOver(LANE_QUEUE, [this]))) {
      throw new Error("the queue is full");
    }
    if (!this.isFlushing) this.flush().catch(fail);
  }

  /** Bytes that have left the page but not the browser. */
  buffered() {
    return 0;
  }

  async flush() {
    this.isFlushing = true;
    // The rest of the app's batch is queued first, and so shares a request.
    await undefined;
    while (this.queue.length > 0) {
      let size = 0;
      let count = 0;
      for (const frame of this.queue) {
        if (count === MAX_FRAMES || (count > 0 && size + frame.length > batchBytes)) break;
        size += frame.length;
        count += 1;
      }
      const batch = new Uint8Array(size);
      this.queue.splice(0, count).reduce((at, frame) => {
        batch.set(frame, at);
        return at + frame.length;
      }, 0);
      await this.send(batch);
      this.bytes -= size;
      app?.control({ t: "traffic", up: size, down: 0 });
    }
    this.isFlushing = false;
  }

  /**
   * Settles when the batch has left the page.
   * @abstract
   * @param {Bytes} batch
   * @returns {Promise<void>}
   */
  send(batch) {
    throw new Error(`no carrier for ${batch.length} bytes`);
  }

  /** Forgets the lane. The app hears of a stream that it still believes open. */
  finish() {
    if (this.isFinished) return;
    this.isFinished = true;
    this.queue = [];
    lanes.delete(this.id);
    if (!this.closePassed && this.id !== 0) {
      const close = new Uint8Array(HEADER);
      new DataView(close.buffer).setUint32(0, (CLOSE << 24) | this.id);
      deliver(close);
    }
  }
}

/** Numbered uploads and a long poll. */
class PollingLane extends Lane {
  sequence = 0;
  isListening = false;
  /** @type {Record<string, string>} */
  headers = hasLanes ? { "X-Lane-ID": String(this.id) } : {};

  /** @param {Bytes} batch */
  async send(batch) {
    const number = String(++this.sequence);
    const answer = await post("up", sessionToken, { ...this.headers, "X-Up-Seq": number }, batch);
    if (answer.status !== 204 || answer.headers.get("X-Up-Ack") !== number) {
      throw new Error("upload refused");
    }
    // The relay knows a lane only from its first upload.
    this.listen();
  }

  listen() {
    if (!this.isListening) this.poll().catch(fail);
    this.isListening = true;
  }

  async poll() {
    for (let cursor = "0"; !this.isFinished; ) {
      const answer = await post("down", sessionToken, { ...this.headers, "X-Down-Cursor": cursor });
      const next = answer.headers.get("X-Down-Cursor");
      if (answer.status === 200 && next) {
        cursor = next;
        deliver(answer.body, this);
      } else if (answer.status !== 204) {
        throw new Error("poll refused");
      }
      if (this.id !== 0 && answer.headers.get("X-Lane-Closed") === "1") this.finish();
    }
  }
}

/** A WebSocket. */
class SocketLane extends Lane {
  /** @param {number} id */
  constructor(id) {
    super(id);
    const protocol = id ? `tproxy-lane-v1.${sessionToken}.${id}` : `tproxy-v1.${sessionToken}`;
    const socket = new WebSocket(`wss://${location.host}${location.pathname}api/v1/ws`, protocol);
    socket.binaryType = "arraybuffer";
    this.socket = socket;
    let wasOpen = false;
    /** Settles when the socket has opened, or never will. */
    this.opened = new Promise((settle) => {
      socket.onopen = () => settle((wasOpen = true));
      socket.onclose = () => {
        if (wasOpen && id !== 0) this.finish();
        else if (!this.isFinished) fail();
        settle(false);
      };
    });
    socket.onmessage = guarded(({ data }) => {
      if (!(data instanceof ArrayBuffer)) throw new Error("a text message");
      deliver(new Uint8Array(data), this);
    });
  }

  /** @param {Frame} frame */
  enqueue(frame) {
    super.enqueue(frame);
    if (this.closePassed && this.socket.readyState === WebSocket.CONNECTING) this.finish();
  }

  /** @param {Bytes} batch */
  async send(batch) {
    await this.opened;
    if (this.socket.readyState === WebSocket.OPEN) this.socket.send(batch);
  }

  buffered() {
    return this.socket.bufferedAmount;
  }

  finish() {
    super.finish();
    this.socket.close();
  }
}

// ---- Boundaries

/**
 * The object that a native app injects: one frame or one JSON text in each message.
 * @param {NonNullable<Window["TelegramWebProxy"]>} native
 * @param {string} nonce
 */
function useInjectedObject(native, nonce) {
  app = {
    control: (value) => native.postMessage(JSON.stringify(value)),
    frames: (_, frames) => frames.forEach(({ bytes }) => native.postMessage(bytes.slice().buffer)),
  };
  native.onmessage = guarded(({ data }) =>
    fromApp(typeof data === "string" ? JSON.parse(data) : data),
  );
  report("connecting");
  app.control({ t: "tproxy-android-init", v: 1, nonce });
}

/**
 * The port that a loopback page hands to its iframe: a whole batch in each message.
 * @param {MessageEvent} event
 */
function useLoopbackParent({ source, origin, data, ports: [port, ...others] }) {
  const isFromParent = source === parent && parent !== window;
  const isLoopback = /^http:\/\/127\.0\.0\.1:\d+$/.test(origin);
  const isInit = data?.t === "tproxy-init" && data.v === 1 && Object.keys(data).length === 2;
  if (!isFromParent || !isLoopback || !isInit || !port || others.length > 0) return;
  removeEventListener("message", useLoopbackParent);
  app = {
    control: (value) => port.postMessage(value),
    frames: ({ buffer }) => port.postMessage(buffer, [buffer]),
  };
  port.onmessage = guarded(({ data }) => fromApp(data));
  report("connecting");
}

function start() {
  const nonce = /^#android=([\w-]{43})$/.exec(location.hash)?.[1];
  history.replaceState(null, "", location.pathname);
  addEventListener("pagehide", end);
  const native = window.TelegramWebProxy;
  if (nonce && typeof native?.postMessage === "function") useInjectedObject(native, nonce);
  else addEventListener("message", useLoopbackParent);
}

start();
