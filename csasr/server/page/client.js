// The server's side of the page. docs/protocols.md describes the messages.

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

// Streams a source over the Vosk protocol until it ends or `stopper` aborts, and resolves once the
// last final has gone to `onReply`.
export async function recognise(source, settings, stopper, onReply, onPacket) {
  const socket = new WebSocket(new URL(".", location).href.replace(/^http/, "ws"));
  const config = {
    sample_rate: source.rate,
    partial_words: true,
    token: settings.token || undefined,
    graph: settings.graph || undefined,
    phrase_list: settings.hotwords,
    digits: settings.digits,
  };
  const waiting = [JSON.stringify({ config })];
  let fault = UNREACHABLE;

  function send(message) {
    if (socket.readyState === WebSocket.CONNECTING) waiting.push(message);
    if (socket.readyState === WebSocket.OPEN) socket.send(message);
  }
  socket.onopen = () => {
    fault = "The server closed the connection before the end. Try again.";
    waiting.splice(0).forEach(send);
  };
  socket.onmessage = ({ data }) => {
    const reply = JSON.parse(data);
    if (reply.error) fault = reply.error;
    else onReply(reply);
  };
  const closed = new Promise((resolve) => (socket.onclose = resolve));
  closed.then(() => stopper.abort());

  try {
    await source.play((samples) => {
      onPacket(samples);
      send(Int16Array.from(samples, (one) => Math.round(32767 * Math.max(-1, Math.min(1, one)))));
    }, stopper.signal);
  } finally {
    send('{"eof" : 1}');
  }
  if ((await closed).code !== 1000) throw new Error(fault);
}
