// The trial viewer. Times are ms from a trial's first flip, and places are screen pixels.
//   session: label, size [width, height], things [[kind, x, y, width, height, value]], trials
//   trial: label, note, flips [[time, phase, indices of things]], keys [[time, name]],
//          gaze [time, x, y, time, x, y, ...], where x and y are null while gaze is unknown
//   optional in a trial: flagged (it is listed first), fixations [[start, end, x, y]], duration,
//          opening (the time that it opens at), fading (from then on, the earlier path is faint)
// The kinds of thing are the SKETCHES. The address's fragment names the session and the trial's
// number, with which its label begins, and the attempt if that number was played more than once.
// Text reaches the page through textContent only.
(() => {
  "use strict";
  const GAZE_COLOUR = "#f0e442";
  const ZOOM_MARGIN_PX = 60;
  const KEY_SHOWN_MS = 400;
  const FAINT = 0.22;
  // The state of an entry in the browser's history, once its address has led to the viewer.
  const VISITED = "viewer visited";
  const viewer = document.getElementById("viewer");
  const part = (name) => document.getElementById(`viewer-${name}`);
  const packed = JSON.parse(part("data").textContent);
  const screen = part("screen");
  const slider = part("time");
  let session, trial, animation = null;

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
    text: (x, y, _, height, words) => write(words, x, y, height),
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
  function drawGaze(time) {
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

  // The stimuli of the whole trial. A hint is as wide as the screen, so it is shown whole.
  function viewBox(phase) {
    const things = trial.flips.flatMap((flip) => flip[2].map((index) => session.things[index]));
    const stimuli = things.filter(([kind]) => kind !== "text");
    if (!part("zoom").checked || phase === "hint" || !stimuli.length) return [0, 0, ...session.size];
    const edges = (axis, side) => stimuli.map((thing) =>
      thing[axis] + side * (thing[axis + 2] / 2 + ZOOM_MARGIN_PX));
    const [left, top] = [1, 2].map((axis) => Math.min(...edges(axis, -1)));
    const [right, bottom] = [1, 2].map((axis) => Math.max(...edges(axis, 1)));
    return [left, top, right - left, bottom - top];
  }

  function show(time) {
    slider.value = time;
    const [, phase, shown] = trial.flips.findLast(([flipTime]) => flipTime <= time);
    screen.replaceChildren();
    screen.setAttribute("viewBox", viewBox(phase).join(" "));
    draw("rect", { width: session.size[0], height: session.size[1], fill: "#808080" });
    for (const [kind, ...details] of shown.map((index) => session.things[index])) {
      SKETCHES[kind]?.(...details);
    }
    const place = drawGaze(time);
    const key = trial.keys.findLast(([keyTime]) => keyTime <= time && time < keyTime + KEY_SHOWN_MS);
    const gaze = place ? `gaze at ${place.join(", ")} px` : "no gaze";
    const status = `${Math.round(time)} ms: ${phase}; ${gaze}${key ? `; key ${key[1]}` : ""}`;
    part("status").textContent = status;
    slider.setAttribute("aria-valuetext", status);
  }

  function pause() {
    cancelAnimationFrame(animation);
    animation = null;
    part("play").textContent = "Play";
  }

  function play(from) {
    let time = from, last = null;
    const step = (now) => {
      time = Math.min(time + (now - (last ?? now)) * part("speed").value, slider.max);
      last = now;
      show(time);
      if (time < slider.max) animation = requestAnimationFrame(step);
      else pause();
    };
    part("play").textContent = "Pause";
    animation = requestAnimationFrame(step);
  }

  let opening = 0;
  function pickTrial() {
    pause();
    trial = session.trials[part("trial").value];
    slider.max = trial.duration ?? Math.max(trial.flips.at(-1)[0], trial.gaze.at(-3) ?? 0);
    opening = trial.opening ?? Number(slider.max);
    part("note").textContent = `${session.label}, trial ${trial.label}. ${trial.note}`;
    show(opening);
  }

  async function unpack(data) {
    const bytes = new Blob([Uint8Array.from(atob(data), (letter) => letter.charCodeAt(0))]);
    return new Response(bytes.stream().pipeThrough(new DecompressionStream("gzip"))).json();
  }

  // The indices of the session's trials that have this number, in the order of play.
  const numberOf = (trial) => trial.label.split(/[ ,]/)[0];
  const attemptsAt = (number) =>
    [...session.trials.keys()].filter((index) => numberOf(session.trials[index]) === number);

  function offerTrials(place) {
    const groups = [true, false].map((flagged) => {
      const group = document.createElement("optgroup");
      session.trials.forEach((each, index) => {
        if (Boolean(each.flagged) === flagged) group.append(new Option(each.label, index));
      });
      group.label = `${flagged ? "Lost or cut short" : "Complete"} (${group.children.length})`;
      return group;
    }).filter((group) => group.children.length);
    part("trial").replaceChildren(...groups);
    const wanted = attemptsAt(place.get("trial"))[(place.get("attempt") ?? 1) - 1];
    part("trial").value = wanted ?? groups.at(-1).firstChild.value;
  }

  async function pickSession(place = new URLSearchParams()) {
    const index = part("session").selectedIndex;
    viewer.ariaBusy = true;
    const unpacked = await unpack(packed[index][2]);
    // Another may have been picked meanwhile.
    if (index !== part("session").selectedIndex) return;
    session = unpacked;
    offerTrials(place);
    pickTrial();
    viewer.ariaBusy = false;
  }

  function remember() {
    const place = new URLSearchParams({ session: session.label, trial: numberOf(trial) });
    const attempt = attemptsAt(numberOf(trial)).indexOf(Number(part("trial").value)) + 1;
    if (attempt > 1) place.set("attempt", attempt);
    history.replaceState(VISITED, "", `#${place}`);
  }

  async function followAddress() {
    const place = new URLSearchParams(location.hash.slice(1));
    const index = packed.findIndex(([label]) => label === place.get("session"));
    if (index < 0 && session) return;
    part("session").selectedIndex = Math.max(0, index);
    // After Back or a reload, the browser returns the reader to where they were on the page.
    const isNewAddress = index >= 0 && history.state !== VISITED;
    if (isNewAddress) {
      history.replaceState(VISITED, "");
      viewer.scrollIntoView();
    }
    await pickSession(place);
  }

  // A link to the address that the page already has causes no hashchange.
  function followRepeatedLink(click) {
    const link = click.target.closest("a[href^='#session=']");
    if (link?.hash === location.hash) viewer.scrollIntoView();
  }

  function jump(time) {
    pause();
    show(time);
  }

  const now = () => slider.valueAsNumber;
  part("session").onchange = () => pickSession().then(remember);
  part("trial").onchange = () => {
    pickTrial();
    remember();
  };
  part("zoom").onchange = () => show(now());
  slider.oninput = () => jump(now());
  part("next").onclick = () => jump(trial.flips.find(([time]) => time > now())?.[0] ?? 0);
  part("play").onclick = () => {
    if (animation) pause();
    else play(now() === opening || now() >= slider.max ? 0 : now());
  };
  part("session").append(...packed.map(([label]) => new Option(label)));
  addEventListener("hashchange", followAddress);
  addEventListener("click", followRepeatedLink);
  followAddress();
})();
