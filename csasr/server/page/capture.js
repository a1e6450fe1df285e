// An AudioWorklet that posts the microphone's samples in packets of about 40 ms.
const QUANTUM = 128;

class Capture extends AudioWorkletProcessor {
  packet = new Float32Array(QUANTUM * Math.ceil((0.04 * sampleRate) / QUANTUM));
  filled = 0;

  process([[samples]]) {
    if (samples) {
      this.packet.set(samples, this.filled);
      this.filled = (this.filled + QUANTUM) % this.packet.length;
      if (!this.filled) this.port.postMessage(this.packet);
    }
    return true;
  }
}

registerProcessor("capture", Capture);
