// A source has a `rate`, and `play(send, signal)`, which sends packets of float samples as time
// passes. It resolves at the source's end, or when the signal aborts.

const FILE_RATE = 16000;
const FILE_PACKET = 1600;
const MAX_LIVE_SECONDS = 120;
const MAX_LIVE_BYTES = 12e6;

const MICROPHONE_FAULTS = {
  NotAllowedError: "The browser may not use the microphone. Allow it for this page, and try again.",
  NotFoundError: "There is no microphone. Plug one in, or choose a file.",
};

export async function openMicrophone() {
  if (!navigator.mediaDevices) {
    throw new Error("Browsers allow the microphone only on localhost or over HTTPS. Choose a file.");
  }
  // The recogniser was trained on noise, and not on what is left after a suppressor.
  const audio = { echoCancellation: false, noiseSuppression: false };
  const stream = await navigator.mediaDevices.getUserMedia({ audio }).catch((error) => {
    throw new Error(MICROPHONE_FAULTS[error.name] ?? `The microphone failed: ${error.message}`);
  });
  const context = new AudioContext();
  const [track] = stream.getAudioTracks();

  async function play(send, signal) {
    try {
      await context.audioWorklet.addModule(new URL("capture.js", import.meta.url));
      const mono = { channelCount: 1, channelCountMode: "explicit", numberOfOutputs: 0 };
      const capture = new AudioWorkletNode(context, "capture", mono);
      capture.port.onmessage = (event) => send(event.data);
      context.createMediaStreamSource(stream).connect(capture);
      await new Promise((resolve) => {
        track.onended = signal.onabort = resolve;
        if (signal.aborted) resolve();
      });
    } finally {
      track.stop();
      await context.close();
    }
  }
  return { rate: context.sampleRate, play };
}

// Resolves to null for a file that is better uploaded whole: a long one, one with a party on
// each channel, or one in a format that the browser lacks.
export async function openFile(file) {
  if (file.size > MAX_LIVE_BYTES) return null;
  const decoder = new OfflineAudioContext(1, 1, FILE_RATE);
  const audio = await decoder.decodeAudioData(await file.arrayBuffer()).catch(() => null);
  if (!audio || audio.numberOfChannels > 1 || audio.duration > MAX_LIVE_SECONDS) return null;
  const samples = audio.getChannelData(0);

  async function play(send, signal) {
    const began = performance.now();
    for (let first = 0; first < samples.length && !signal.aborted; first += FILE_PACKET) {
      const wait = began + (1000 * (first + FILE_PACKET)) / FILE_RATE - performance.now();
      if (wait > 0) await new Promise((resolve) => setTimeout(resolve, wait));
      send(samples.subarray(first, first + FILE_PACKET));
    }
  }
  return { rate: FILE_RATE, play };
}
