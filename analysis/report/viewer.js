// The trial viewer. Times are ms from a trial's first flip, and places are screen pixels.
//   session: label, size [width, height], things [[kind, x, y, width, height, value]], trials
//   trial: label, note, flips [[time, phase, indices of things]], keys [[time, name]],
//          gaze [time, x, y, time, x, y, ...], where x and y are null while gaze is unknown
//   optional in a trial: flagged (it is listed first), fixations [[start, end, x, y]], duration,
//          opening (the time that it opens at), fading (from then on, the earlier path is faint)
// The kinds of thing are the SKETCHES of sketch.js. The address's fragment names the session and
// the trial's number, with which its label begins, and the attempt if it was played more than once.
// Text reaches the page through textContent only.
(() => {
  "use strict";
  const ZOOM_MARGIN_PX = 60;
  const KEY_SHOWN_MS = 400;
  // The state of an entry in the browser's history, once its address has led to the viewer.
  const VISITED = "viewer visited";
  const viewer = document.getElementById("viewer");
  const part = (name) => document.getElementById(`viewer-${name}`);
  const packed = JSON.parse(part("data").textContent);
  const screen = part("screen");
  const { drawDisplay, drawGaze } = sketcher(screen);
  const slider = part("time");
  let session, trial, animation = null;

  // The stimuli of the whole trial. Phases with words are as wide as the screen, so are shown whole.
  function viewBox(phase) {
    const isWide = (name) => ["hint", "prior", "rating"].includes(name);
    const flips = trial.flips.filter(([, name]) => !isWide(name));
    const things = flips.flatMap((flip) => flip[2].map((index) => session.things[index]));
    const stimuli = things.filter(([kind]) => kind !== "text");
    if (!part("zoom").checked || isWide(phase) || !stimuli.length) return [0, 0, ...session.size];
    const edges = (axis, side) => stimuli.map((thing) =>
      thing[axis] + side * (thing[axis + 2] / 2 + ZOOM_MARGIN_PX));
    const [left, top] = [1, 2].map((axis) => Math.min(...edges(axis, -1)));
    const [right, bottom] = [1, 2].map((axis) => Math.max(...edges(axis, 1)));
    return [left, top, right - left, bottom - top];
  }

  function show(time) {
    slider.value = time;
    const [, phase, shown] = trial.flips.findLast(([flipTime]) => flipTime <= time);
    screen.setAttribute("viewBox", viewBox(phase).join(" "));
    drawDisplay(session.size, shown.map((index) => session.things[index]));
    const place = drawGaze(trial, time);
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
