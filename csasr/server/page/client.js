// Requests to the server. docs/protocols.md describes the messages.

const UNREACHABLE = "The server cannot be reached. Check that `csasr serve` is still running.";

export async function request(path, token, options = {}) {
  if (!/^[ -~]*$/.test(token)) throw new Error("The token has a stray character. Paste it again.");
  const headers = token ? { Authorization: `Bearer ${token}` } : {};
  const response = await fetch(path, { headers, ...options }).catch((error) => {
    throw error.name === "AbortError" ? error : new Error(UNREACHABLE);
  });
  const body = await response.json().catch(() => null);
  if (response.ok && body) return body;
  throw new Error(body?.error?.message ?? `The server answered with status ${response.status}.`);
}

// Resolves to the file's words, each with its channel.
export async function upload(file, settings, signal) {
  const body = new FormData();
  body.append("response_format", "verbose_json");
  body.append("timestamp_granularities[]", "word");
  body.append("prompt", settings.hotwords.join("\n"));
  body.append("digits", settings.digits);
  if (settings.graph) body.append("graph", settings.graph);
  body.append("file", file);
  const options = { method: "POST", body, signal };
  return (await request("v1/audio/transcriptions", settings.token, options)).words;
}

// One recording, over the Vosk protocol. Partials and finals go to `onReply`.
export class Call {
  #socket = new WebSocket(new URL(".", location).href.replace(/^http/, "ws"));
  #waiting = [];
  #fault = UNREACHABLE;

  constructor(rate, { token, graph, hotwords, digits }, onReply) {
    this.closed = new Promise((resolve) => (this.#socket.onclose = resolve));
    this.#socket.onopen = () => {
      this.#fault = "The server closed the connection before the end. Try again.";
      this.#waiting.splice(0).forEach((message) => this.#send(message));
    };
    this.#socket.onmessage = ({ data }) => {
      const reply = JSON.parse(data);
      if (reply.error) this.#fault = reply.error;
      else onReply(reply);
    };
    this.configure({
      sample_rate: rate,
      partial_words: true,
      token: token || undefined,
      graph: graph || undefined,
      phrase_list: hotwords.length ? hotwords : undefined, // Without any, the server's own apply.
      digits,
    });
  }

  configure(config) {
    this.#send(JSON.stringify({ config }));
  }

  hear(samples) {
    this.#send(Int16Array.from(samples, (x) => Math.round(32767 * Math.max(-1, Math.min(1, x)))));
  }

  // Resolves after the last final.
  async end() {
    this.#send('{"eof" : 1}');
    if ((await this.closed).code !== 1000) throw new Error(this.#fault);
  }

  #send(message) {
    if (this.#socket.readyState === WebSocket.CONNECTING) this.#waiting.push(message);
    if (this.#socket.readyState === WebSocket.OPEN) this.#socket.send(message);
  }
}
