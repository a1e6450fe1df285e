const buttons = [...document.querySelectorAll("nav button")];
const sets = [...document.querySelectorAll(".set")];

function show(chosen) {
  buttons.forEach((button, index) => {
    button.ariaPressed = index === chosen;
    sets[index].hidden = index !== chosen;
  });
}
buttons.forEach((button, index) => button.addEventListener("click", () => show(index)));
show(0);

const players = [...document.querySelectorAll("audio")];
for (const audio of players) {
  const timeline = audio.closest("article").querySelector("[data-scale]");
  const playhead = timeline.querySelector(".playhead");
  const follow = () => {
    playhead.hidden = audio.ended;
    playhead.style.left = `${audio.currentTime * timeline.dataset.scale}px`;
    if (!audio.paused) requestAnimationFrame(follow);
  };
  audio.addEventListener("play", () => {
    players.filter((other) => other !== audio).forEach((other) => other.pause());
    follow();
  });
  timeline.addEventListener("click", (event) => {
    const pixels = event.clientX - timeline.getBoundingClientRect().left;
    audio.currentTime = Math.max(0, pixels / timeline.dataset.scale);
    audio.play();
  });
}
