// Draws a plotly figure at a size that fits, and gives an animation its buttons and keys.
// In a page, it does so for each figure that kit/view/picture/player.py wrote, and plotly.js must
// be loaded first. In JupyterLab, the kit's extension calls `kitPlayer`.
(async () => {
  "use strict";
  const FRAME_MILLISECONDS = 900;
  const [PHONE, NARROW, WIDE] = [1, 2, 4]; // as `Size` in kit/view/picture/scene.py
  const PHONE_BELOW = 520;
  const LEAST_SCALE = 0.75; // to which a figure shrinks for lack of height
  const AT_ONCE = { mode: "next", frame: { duration: 0, redraw: false }, transition: { duration: 0 } };
  const ANY_FIGURE = { width: 750, height: 450 };
  const CONTROLS = `
    <p class="player-caption" aria-live="polite"></p>
    <button type="button" class="player-play">Play</button>
    <button type="button" class="player-back" aria-label="Previous step" title="Previous step (←)">‹</button>
    <button type="button" class="player-on" aria-label="Next step" title="Next step (→)">›</button>
    <input type="range" min="0" autocomplete="off" aria-label="Step">`;

  function add(parent, tag, className) {
    return parent.appendChild(Object.assign(document.createElement(tag), { className }));
  }

  // A frame holds only what changed since the one before.
  function statesOf({ data, frames }) {
    return frames.map((frame) => {
      data = [...data];
      frame.traces.forEach((trace, n) => (data[trace] = { ...data[trace], ...frame.data[n] }));
      return data;
    });
  }

  // As `Stacking.place` does.
  function stacked(trace, moves) {
    const points = trace.x.map((x, n) => {
      const y = trace.y[n];
      const move = moves.find(([l, t, r, b]) => x !== null && l <= x && x <= r && t <= y && y <= b);
      if (!move) return [x, y];
      const [left, top, right, , toLeft, toTop, toRight] = move;
      return [toLeft + ((x - left) * (toRight - toLeft)) / (right - left), y - top + toTop];
    });
    return { ...trace, x: points.map(([x]) => x), y: points.map(([, y]) => y) };
  }

  // `tallest` says how many pixels of height the whole player may take. Call `player.redraw`
  // when that changes.
  async function kitPlayer(player, figure, tallest = () => Infinity) {
    const view = player.querySelector(".player-window") ?? add(player, "div", "player-window");
    const stage = view.firstElementChild ?? add(view, "div", "player-stage");
    const controls = add(player, "div", "player-controls");
    const plot = add(stage, "div", "player-plot");
    const layout = figure.layout ?? {};
    const kit = layout.meta?.kit ?? {};
    const isRun = Boolean(figure.frames && layout.yaxis?.visible === false && layout.margin?.b);
    const least = kit.width ?? ANY_FIGURE.width;
    const height = isRun ? layout.yaxis.range[0] : (layout.height ?? ANY_FIGURE.height);
    const states = isRun && figure.frames.length ? statesOf(figure) : [figure.data];
    let position = states.length - 1;
    let drawn = null;

    function draw() {
      const room = stage.clientWidth;
      if (!room) return; // it is hidden
      const phone = room < PHONE_BELOW && kit.phone;
      player.classList.toggle("stacked", Boolean(phone));
      const [narrowest, tall] = phone ? [phone.width, phone.height] : [least, height];
      const squat = phone ? 1 : Math.max((tallest() - controls.offsetHeight) / tall, LEAST_SCALE);
      // Text in a narrower figure would overlap, so the whole picture shrinks instead.
      const scale = Math.min(1, room / narrowest, squat);
      const width = Math.round(room / scale);
      player.classList.toggle("shrunk", !phone && view.clientWidth < LEAST_SCALE * least);
      stage.style.height = `${Math.ceil(tall * scale)}px`;
      plot.style.transform = `scale(${scale})`;

      const size = phone ? PHONE : width >= kit.wide ? WIDE : NARROW;
      const tracesAt = (step) => states[step].filter((trace) => (trace.meta ?? size) & size);
      const placed = (trace) => ({ ...(phone ? stacked(trace, phone.moves) : trace), visible: true });
      const before = drawn;
      drawn = { position, width, tall };
      if (before?.width === width && before.tall === tall) {
        if (before.position === position) return;
        // As a frame of only what differs, which is several times quicker than drawing afresh.
        const [old, now] = [before.position, position].map(tracesAt);
        const traces = [...now.keys()].filter((n) => now[n] !== old[n]);
        const data = traces.map((n) => placed(now[n])).map(({ x, y, text }) => ({ x, y, text }));
        return Plotly.animate(plot, { traces, data }, AT_ONCE);
      }
      const shaped = { ...structuredClone(layout), width, height: tall };
      const config = { displayModeBar: false, staticPlot: isRun };
      if (!isRun) return Plotly.react(plot, { ...figure, layout: shaped, config });
      Object.assign(shaped, { updatemenus: [], sliders: [], margin: { ...layout.margin, b: 0 } });
      [shaped.xaxis.range, shaped.yaxis.range] = [[0, narrowest], [tall, 0]];
      return Plotly.react(plot, structuredClone(tracesAt(position).map(placed)), shaped, config);
    }

    // One at a time, since a frame builds on the one before. Steps asked for meanwhile are skipped.
    let drawing = Promise.resolve();
    const redraw = () => (drawing = drawing.then(draw).catch(console.error));

    if (states.length > 1) {
      const captions = kit.captions ?? figure.frames.map((frame) => `Step ${frame.name}`);
      connectControls(player, controls, captions, (to) => {
        position = to;
        redraw();
      });
    } else if (kit.captions) add(controls, "p", "player-caption").textContent = kit.captions[0];
    const zoom = add(controls, "button", "player-zoom");
    Object.assign(zoom, { type: "button", textContent: "Enlarge" });
    zoom.addEventListener("click", () => {
      const isEnlarged = player.classList.toggle("enlarged");
      stage.style.minWidth = isEnlarged ? `${least}px` : "";
      zoom.textContent = isEnlarged ? "Fit" : "Enlarge";
    });
    await draw();
    stage.querySelector("img")?.remove();
    new ResizeObserver(() => requestAnimationFrame(redraw)).observe(stage);
    player.classList.add("ready");
    player.redraw = redraw;
  }

  function connectControls(player, controls, captions, onMove) {
    controls.innerHTML = CONTROLS;
    const slider = controls.querySelector("input");
    const play = controls.querySelector(".player-play");
    const last = captions.length - 1;
    let timer = null;

    function describe() {
      const caption = captions[slider.valueAsNumber];
      controls.querySelector(".player-caption").textContent = caption;
      slider.setAttribute("aria-valuetext", caption);
    }
    function show(position) {
      slider.value = position; // which keeps it in range
      describe();
      onMove(slider.valueAsNumber);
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
        if (slider.valueAsNumber === last || !player.isConnected) pause();
      }, FRAME_MILLISECONDS);
    });
    controls.querySelector(".player-back").addEventListener("click", () => move(-1));
    controls.querySelector(".player-on").addEventListener("click", () => move(1));
    slider.addEventListener("input", () => move(0));
    // The keys work wherever in the player the focus is, and a click on the picture puts it there.
    player.tabIndex = -1;
    player.addEventListener("click", () => {
      if (!player.contains(document.activeElement)) player.focus({ preventScroll: true });
    });
    player.addEventListener("keydown", (event) => {
      const steps = { ArrowLeft: -1, ArrowRight: 1, Home: -last, End: last }[event.key];
      if (!steps || event.altKey || event.ctrlKey || event.metaKey) return;
      event.preventDefault();
      event.stopPropagation();
      move(steps);
    });
    slider.max = last;
    slider.value = last;
    describe();
  }

  window.kitPlayer = kitPlayer;
  for (const data of document.querySelectorAll(".player > script")) {
    // If it fails, its still picture stays.
    await kitPlayer(data.parentNode, JSON.parse(data.textContent)).catch(console.error);
    await new Promise((resume) => setTimeout(resume)); // lets the reader scroll meanwhile
  }
})();
