// What is wrong with the text in a picture, as the browser has drawn it.
(picture) => {
  const SLACK = 1.5;
  const frame = picture.getBoundingClientRect();
  const faults = [];

  // One for each line of text. A line's box is taller than its letters.
  const lines = [...picture.querySelectorAll("text")].flatMap((text) => {
    const parts = text.querySelectorAll(":scope > .line");
    return [...(parts.length ? parts : [text])].flatMap((line) => {
      const words = line.textContent.trim();
      if (!words || !text.checkVisibility()) return [];
      const range = new Range();
      range.selectNodeContents(line);
      const { left, right, top, bottom, height } = range.getBoundingClientRect();
      return [{ words, line, left, right, top: top + height / 5, bottom: bottom - height / 10 }];
    });
  });
  const isInside = (a, b) =>
    a.left > b.left - SLACK && a.right < b.right + SLACK &&
    a.top > b.top - SLACK && a.bottom < b.bottom + SLACK;
  const meets = (a, b) =>
    Math.min(a.right, b.right) - Math.max(a.left, b.left) > SLACK &&
    Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > SLACK;

  // Panels, nodes and bars are all rectangles.
  const boxes = [...picture.querySelectorAll("path.js-fill, g > path[fill^=rgba]")].flatMap((path) =>
    (path.getAttribute("d") ?? "").split("M").slice(1).map((outline) => {
      const points = [...outline.matchAll(/(-?[\d.]+)[ ,](-?[\d.]+)/g)].map(([, x, y]) =>
        new DOMPoint(x, y).matrixTransform(path.getScreenCTM()),
      );
      const [xs, ys] = [points.map((at) => at.x), points.map((at) => at.y)];
      const [left, right] = [Math.min(...xs), Math.max(...xs)];
      return { left, right, top: Math.min(...ys), bottom: Math.max(...ys) };
    }),
  );

  const canvas = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
  function luminance(colour) {
    canvas.fillStyle = colour;
    canvas.fillRect(0, 0, 1, 1);
    const linear = [...canvas.getImageData(0, 0, 1, 1).data].map((n) => (n / 255) ** 2.2);
    return 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2];
  }
  const isDark = getComputedStyle(picture).colorScheme === "dark";
  const paper = luminance(isDark ? "#111" : "#fff") + 0.05;
  const inks = new Map();

  lines.forEach((one, n) => {
    if (!isInside(one, frame)) faults.push(`clipped: ${one.words}`);
    if (boxes.some((box) => meets(one, box) && !isInside(one, box)))
      faults.push(`crosses an edge: ${one.words}`);
    for (const other of lines.slice(0, n).filter((other) => meets(one, other)))
      faults.push(`overlap: ${other.words} | ${one.words}`);
    for (const part of [one.line, ...one.line.querySelectorAll("tspan")])
      if ([...part.childNodes].some((node) => node.data?.trim()))
        inks.set(getComputedStyle(part).fill.replace("currentcolor", getComputedStyle(part).color), one.words);
  });
  for (const [colour, words] of inks) {
    const ratio = (luminance(colour) + 0.05) / paper;
    if (Math.max(ratio, 1 / ratio) < 4) faults.push(`faint: ${words}`);
  }
  return lines.length ? faults : ["no text"];
}
