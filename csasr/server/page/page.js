import { Call, request, upload } from "./client.js";
import { openFile, openMicrophone } from "./sources.js";
import * as transcript from "./transcript.js";

const $ = (id) => document.getElementById(id);

// Aborts the recording that is under way, if there is one.
let stopper = null;

function settings() {
  return {
    token: $("token").value.trim(),
    graph: $("graph").value,
    digits: $("digits").checked,
    hotwords: $("hotwords").value.split("\n").map((line) => line.trim()).filter(Boolean),
  };
}

async function showingErrors(work) {
  $("error").textContent = "";
  try {
    await work();
  } catch (error) {
    if (error.name !== "AbortError") $("error").textContent = error.message;
  }
}

async function listGraphs() {
  const { graphs, languages } = await request("graphs", settings().token);
  $("graph").replaceChildren(...graphs.map((name) => new Option(name, name)));
  for (const lang of languages) transcript.coloured(lang, lang);
}

function showReply(reply) {
  if ("partial" in reply) transcript.showPartial(reply.partial_result ?? [], reply.stable);
  else transcript.showFinal(reply.result ?? []);
}

function showLevel(samples) {
  const power = samples.reduce((sum, one) => sum + one * one, 0) / samples.length;
  $("level").value = 10 * Math.log10(power + 1e-9);
}

async function stream(source, status) {
  $("status").textContent = status;
  $("level").hidden = false;
  const call = new Call(source.rate, settings(), showReply);
  const own = stopper;
  call.closed.then(() => own.abort());
  $("hotwords").onchange = () => call.configure({ phrase_list: settings().hotwords });
  try {
    await source.play((samples) => {
      call.hear(samples);
      showLevel(samples);
    }, own.signal);
  } finally {
    await call.end();
  }
}

async function hearFile(file) {
  const source = await openFile(file);
  if (source) return stream(source, `Listening to ${file.name}…`);
  $("status").textContent = `Recognising ${file.name} as a whole…`;
  transcript.showUpload(await upload(file, settings(), stopper.signal));
}

async function record(work) {
  stopper = new AbortController();
  $("speak").textContent = "Stop";
  $("choose").ariaDisabled = true;
  transcript.clear();
  let status = "";
  await showingErrors(async () => {
    await work();
    status = transcript.isEmpty() ? "No words were heard." : "Done.";
  });
  stopper = null;
  $("speak").textContent = "Speak";
  $("choose").ariaDisabled = false;
  $("level").hidden = true;
  $("status").textContent = status;
}

function take(files) {
  if (!files.length) return;
  if (stopper) $("error").textContent = "A recording is under way. Stop it first.";
  else if (files.length > 1) $("error").textContent = "Give one file at a time.";
  else record(() => hearFile(files[0]));
}

$("speak").onclick = () => {
  if (stopper) stopper.abort();
  else record(async () => stream(await openMicrophone(), "Listening…"));
};
$("choose").onclick = () => stopper || $("file").click();
$("file").onchange = () => {
  take([...$("file").files]);
  $("file").value = "";
};
$("token").onchange = () => showingErrors(listGraphs);

for (const type of ["dragover", "dragleave", "drop"]) {
  document.addEventListener(type, (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    document.body.classList.toggle("dragging", type === "dragover");
    if (type === "drop") take([...event.dataTransfer.files]);
  });
}

showingErrors(async () => {
  const { token } = await request("health", "");
  $("token-field").hidden = !token;
  if (!token) return listGraphs();
  $("status").textContent = "This server needs its token. Enter it below.";
  $("token").focus();
});
