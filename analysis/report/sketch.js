// Sketches of the participant's screen, for the trial viewer and the operator's console.
// The top of viewer.js describes a thing and a trial. `screen` is the SVG element to draw in.
// Text reaches the page through textContent only.
function sketcher(screen) {
  "use strict";
  const GAZE_COLOUR = "#f0e442";
  const FAINT = 0.22;

  function draw(tag, attributes, text = "") {
    const shape = document.createElementNS(screen.namespaceURI, tag);
    for (const [name, value] of Object.entries(attributes)) shape.setAttribute(name, value);
    shape.textContent = text;
    screen.append(shape);
  }

  function write(words, x, y, size, more = {}) {
    const style = { "font-size": size, "text-anchor": "middle", "dominant-baseline": "central", ...more };
    words.split("\n").forEach((line, row, lines) =>
      draw("text", { x, y: y + 1.2 * size * (row - (lines.length - 1) / 2), ...style }, line));
  }

  // Breaks lines at a space if there is one, taking a letter to be half as wide as it is high.
  function wrapped(words, width, size) {
    const letters = Math.max(1, Math.floor(2 * width / size));
    const line = new RegExp(`.{1,${letters}}(?= |$)|.{${letters}}`, "gu");
    return words.split("\n").flatMap((paragraph) => paragraph.match(line) ?? [""]).join("\n");
  }

  const THIN = { fill: "none", "vector-effect": "non-scaling-stroke", "stroke-linejoin": "round" };
  const SKETCHES = {
    patch(x, y, size, _, tilt) {
      draw("circle", { cx: x, cy: y, r: size / 2, fill: "#a8a8a8" });
      const stripes = [-0.3, -0.1, 0.1, 0.3].map((across) => {
        const half = size * Math.sqrt(0.22 - across ** 2);
        return `M${x + across * size} ${y - half}v${2 * half}`;
      });
      const transform = `rotate(${45 * tilt} ${x} ${y})`;
      draw("path", { d: stripes.join(""), transform, stroke: "#555", "stroke-width": size / 14 });
    },
    cross: (x, y, size) => draw("path", {
      d: `M${x - size / 2} ${y}h${size}M${x} ${y - size / 2}v${size}`,
      stroke: "#fff", "stroke-width": size / 5,
    }),
    disc: (x, y, size) => draw("circle", { cx: x, cy: y, r: size / 2 }),
    ring: (x, y, size) => draw("circle", { cx: x, cy: y, r: size / 2, fill: "none", stroke: "#fff" }),
    symbol: (x, y, _, height, name) => write(name, x, y, 0.6 * height),
    text: (x, y, width, height, words) => write(wrapped(words, width, height), x, y, height),
    label: (x, y, _, height, words) => write(words, x, y, height, { fill: "#fff", "font-style": "italic" }),
    box(x, y, width, height, colour) {
      const line = Math.min(16, height / 2);
      draw("rect", {
        x: x - (width - line) / 2, y: y - (height - line) / 2,
        width: width - line, height: height - line,
        fill: "none", stroke: colour, "stroke-width": line,
      });
    },
    // Grey on the task's screen, which would vanish against the sketch's.
    cover: (x, y, width, height) => SKETCHES.box(x, y, width, height, "#666"),
    area(x, y, width, height, [name, shape, corners]) {
      const [tag, outline] = {
        ellipse: ["ellipse", { cx: x, cy: y, rx: width / 2, ry: height / 2 }],
        freehand: ["polygon", { points: corners.join(" ") }],
      }[shape] ?? ["rect", { x: x - width / 2, y: y - height / 2, width, height }];
      draw(tag, { ...outline, ...THIN, stroke: "#fff" });
      write(name, x, y, Math.min(28, 0.7 * height, 1.5 * width / (name.length || 1)));
    },
  };

  // Draws the path up to a time, and returns where gaze is then, or null.
  function drawGaze(trial, time) {
    const fading = trial.fading <= time ? trial.fading : -Infinity;
    let earlier = "", path = "", place = null;
    for (let at = 0; at < trial.gaze.length && trial.gaze[at] <= time; at += 3) {
      const [when, x, y] = trial.gaze.slice(at, at + 3);
      const step = x === null ? "" : `${place ? "L" : "M"}${x} ${y}`;
      if (when <= fading) [earlier, path] = [earlier + step, step && `M${x} ${y}`];
      else path += step;
      place = x === null ? null : [x, y];
    }
    draw("path", { class: "earlier", d: earlier, ...THIN, stroke: "#fff", opacity: FAINT, "stroke-width": 2 });
    for (const [start, end, cx, cy] of trial.fixations ?? []) {
      if (start <= time) draw("circle", { cx, cy, r: Math.sqrt(end - start), fill: GAZE_COLOUR, opacity: 0.35 });
    }
    for (const [stroke, width] of [["#222", 4], [GAZE_COLOUR, 2]]) {
      draw("path", { class: "gaze", d: path, ...THIN, stroke, "stroke-width": width });
      if (place) {
        const ring = { cx: place[0], cy: place[1], r: "1.8%" };
        draw("circle", { ...ring, ...THIN, stroke, "stroke-width": width + 1 });
      }
    }
    return place;
  }

  // Clears the picture, and draws these things on a screen of this size.
  function drawDisplay([width, height], things) {
    screen.replaceChildren();
    draw("rect", { width, height, fill: "#808080" });
    for (const [kind, ...details] of things) SKETCHES[kind]?.(...details);
  }

  return { drawDisplay, drawGaze };
}
