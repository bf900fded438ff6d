// Brings the figures that player.py writes to life. plotly.js must be loaded first.
(async () => {
  "use strict";
  const FRAME_MILLISECONDS = 900;
  const AT_ONCE = {
    mode: "immediate",
    frame: { duration: 0, redraw: false },
    transition: { duration: 0 },
  };

  async function draw(player) {
    const { figure, captions } = JSON.parse(player.querySelector("script").textContent);
    const stage = player.querySelector(".player-stage");
    const [least, height] = ["--width", "--height"].map((name) =>
      Number(player.style.getPropertyValue(name)),
    );
    const plot = stage.appendChild(document.createElement("div"));
    const width = () => Math.max(least, stage.clientWidth);
    await Plotly.newPlot(plot, {
      ...figure,
      layout: { ...figure.layout, width: width(), height },
      config: { displayModeBar: false },
    });
    stage.querySelector("img")?.remove();

    // Text in a narrower figure would overlap, so the whole picture shrinks instead.
    new ResizeObserver(() => {
      plot.style.transform = `scale(${stage.clientWidth / width()})`;
      if (plot.layout.width !== width()) Plotly.relayout(plot, { width: width() });
    }).observe(stage);
    const zoom = player.querySelector(".player-zoom");
    zoom.addEventListener("click", () => {
      zoom.textContent = player.classList.toggle("enlarged") ? "Fit" : "Enlarge";
    });
    if (captions.length > 1) connectControls(player, plot, figure.frames, captions);
    player.classList.add("ready");
  }

  function connectControls(player, plot, frames, captions) {
    const slider = player.querySelector("input");
    const play = player.querySelector(".player-play");
    const last = frames.length - 1;
    let timer = null;

    function describe() {
      const caption = captions[slider.valueAsNumber];
      player.querySelector(".player-caption").textContent = caption;
      slider.setAttribute("aria-valuetext", caption);
    }
    function show(position) {
      slider.value = position; // which keeps it in range
      describe();
      // plotly rejects the promise of a frame that a later one overtakes.
      Plotly.animate(plot, [frames[slider.valueAsNumber].name], AT_ONCE).catch(() => {});
    }
    function pause() {
      clearInterval(timer);
      timer = null;
      play.textContent = "Play";
    }
    function move(steps) {
      pause();
      show(slider.valueAsNumber + steps);
    }

    play.addEventListener("click", () => {
      if (timer !== null) return pause();
      if (slider.valueAsNumber === last) show(0);
      play.textContent = "Pause";
      timer = setInterval(() => {
        show(slider.valueAsNumber + 1);
        if (slider.valueAsNumber === last) pause();
      }, FRAME_MILLISECONDS);
    });
    player.querySelector(".player-back").addEventListener("click", () => move(-1));
    player.querySelector(".player-on").addEventListener("click", () => move(1));
    slider.addEventListener("input", () => move(0));
    describe();
  }

  for (const player of document.querySelectorAll(".player")) {
    await draw(player).catch(console.error); // its still picture stays
    await new Promise((resume) => setTimeout(resume)); // lets the reader scroll meanwhile
  }
})();
