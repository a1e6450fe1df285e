// Shows words by language. All that the server sends goes in as text, never as markup.

const DOUBTFUL = 0.6;
const PAUSE_SECONDS = 0.7;

const [box, finals, partial, legend] = ["words", "finals", "partial", "languages"].map((id) =>
  document.getElementById(id),
);
const languages = [];

function element(tag, className, text) {
  return Object.assign(document.createElement(tag), { className, textContent: text });
}

// A language keeps the colour of its place in the legend. theme.css has the classes.
export function coloured(text, lang) {
  if (!lang) return element("span", "word", text);
  if (!languages.includes(lang)) {
    languages.push(lang);
    legend.append(coloured(lang, lang));
  }
  const number = languages.indexOf(lang);
  const span = element("span", `word hue${number % 6} stroke${number % 5}`, text);
  return Object.assign(span, { lang, title: lang });
}

function keepingEndInView(change) {
  const following = box.scrollHeight - box.scrollTop - box.clientHeight < 60;
  change();
  if (following) box.scrollTop = box.scrollHeight;
}

export function clear() {
  finals.replaceChildren();
  partial.replaceChildren();
}

export function isEmpty() {
  return !finals.hasChildNodes();
}

export function showPartial(words, stable) {
  const spans = words.map(({ word, lang }) => coloured(word, lang));
  spans.slice(stable).forEach((span) => span.classList.add("unstable"));
  keepingEndInView(() => partial.replaceChildren(...spans.flatMap((span) => [span, " "])));
}

export function showFinal(words, label = "") {
  keepingEndInView(() => {
    partial.replaceChildren();
    if (!words.length) return;
    const seconds = Math.floor(words[0].start);
    const clock = `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, "0")}`;
    const line = finals.appendChild(document.createElement("p"));
    line.append(element("time", "note", `${clock} `));
    if (label) line.append(element("span", "note", `${label} `));
    for (const { word, lang, conf } of words) {
      const percent = element("sup", conf < DOUBTFUL ? "doubtful" : "", Math.round(100 * conf));
      percent.ariaHidden = true;
      line.append(coloured(word, lang), percent, " ");
    }
  });
}

// Shows a whole file's words, with a line for each turn of each channel.
export function showUpload(words) {
  const turns = [];
  const latest = new Map();
  for (const word of words.toSorted((a, b) => a.start - b.start)) {
    const turn = latest.get(word.channel);
    if (turn && word.start - turn.at(-1).end < PAUSE_SECONDS) turn.push(word);
    else turns.push(latest.set(word.channel, [word]).get(word.channel));
  }
  for (const turn of turns) showFinal(turn, latest.size > 1 ? `Channel ${turn[0].channel}` : "");
}
