// The view during a session. feed.py lists the topics that `live` holds, and takes the orders.
// The sketch is drawn by the trial viewer's own code, sketch.js, which defines `sketcher`.
import { act, byId, capitalised, element } from "./shared.js";

const TRAIL_MS = 600;
const DURATION_SHOWN_FROM_S = 5;
const REPLY_SHOWN_MS = 6000;
// Phases for which the journal's own word would tell an operator little.
const PHASE_WORDS = {
  page: "Reading a page, or on a break",
  question: "Answering a question on the instructions",
  correction: "Reading why their answer was wrong",
  menu: "Waiting for you",
  scanner: "Waiting for the scanner",
  target: "Looking at a dot",
  blank: "Blank screen",
  choice: "Choosing a symbol",
  rating: "Rating their confidence",
  hold: "Must look at the centre",
  outcomes: "Seeing the outcomes",
  reveal: "Seeing the outcomes",
  fixation: "Must look at the cross",
  patches: "Looking at a patch",
  cue: "Must move their eyes",
  answer: "Answering",
  hint: "Being told why the trial was lost",
};
const { drawDisplay, drawGaze } = sketcher(byId("screen"));
const orderButtons = [...document.querySelectorAll("[data-order]")];
let live = {};
// The latest gaze, as [time in ms, x, y] for each sample, and when the present scene went up.
let trail = [];
let sceneSinceMs = 0;
let reply = "", replyTimer = 0;
let isDrawDue = false;

// `changes` are the topics of `newLive` that have just changed.
export function showSession(newLive, changes) {
  live = newLive;
  if ("visit" in changes) {
    askToStop(false);
    showReply("");
    // Opening or reloading this page may have taken the keyboard from the task.
    give("focus");
  }
  if ("scene" in changes) sceneSinceMs = performance.now();
  if ("episode" in changes) trail = [];
  if ("pause" in changes || "is_calibrating" in changes) showReply("");
  if (changes.gaze && live.episode) trail = [...trail.filter(([timeMs]) => timeMs > changes.gaze[0] - TRAIL_MS), changes.gaze];
  if (!isDrawDue) requestAnimationFrame(drawSketch);
  isDrawDue = true;
  if (!("gaze" in changes)) {
    showAttention();
    showButtons();
    showPhase();
    showFigures();
  }
}

function drawSketch() {
  isDrawDue = false;
  if (!live.visit) return;
  const things = live.scene?.things ?? [];
  // A saccade trial has dozens of possible windows. Those around something now shown are in use.
  const windows = (live.episode?.windows ?? [])
    .filter(([left, top, right, bottom]) => things.some(([, x, y]) => left < x && x < right && top < y && y < bottom))
    .map(([left, top, right, bottom]) => ["area", (left + right) / 2, (top + bottom) / 2, right - left, bottom - top, ["", "rectangle", []]]);
  byId("screen").setAttribute("viewBox", `0 0 ${live.visit.size.join(" ")}`);
  drawDisplay(live.visit.size, [...things, ...windows]);
  const place = drawGaze({ gaze: trail.flat() }, Infinity);
  let words = "A sketch of their screen. Gaze is shown during trials and gaze checks.";
  if (live.is_calibrating) words = "The tracker's set-up is on their screen.";
  else if (trail.length) words = place ? "The yellow ring is gaze, and the white frames are where gaze counts." : "The eye is not seen at the moment.";
  byId("gaze-state").textContent = words;
}

function attention() {
  if (live.pause) return ["bad", "Paused: the participant is waiting for you", live.pause.cause];
  if (live.is_calibrating) return ["caution", "Calibrate now, in the task's window", live.visit.setup_help];
  if (live.is_saving) return ["", "Saving and backing up", "The participant can leave the chin rest."];
  const warnings = [live.eye_warning, ...(live.recent?.warnings ?? [])].filter(Boolean);
  if (warnings.length) return ["caution", "Step in", ...warnings];
  if (!live.scene) return ["", "Starting", "The task's window is opening."];
  return ["good", "Running: nothing needs you"];
}

function showAttention() {
  const [mood, heading, ...lines] = attention();
  byId("attention").className = `notice ${mood}`;
  byId("attention").replaceChildren(element("strong", {}, heading), ...[...lines, reply].map((line) => element("p", {}, line)));
}

function showReply(text) {
  reply = text;
  clearTimeout(replyTimer);
  if (text) replyTimer = setTimeout(showReply, REPLY_SHOWN_MS, "");
  showAttention();
}

function showButtons() {
  const isBusy = live.is_saving || live.is_calibrating;
  let offers = live.pause?.offers ?? (isBusy ? [] : ["pause", live.visit.can_calibrate && "calibrate"]);
  // A pause with nothing on offer waits only for the focus, which any click gives back.
  if (live.pause?.offers.length === 0) offers = ["go on"];
  for (const button of orderButtons) {
    button.disabled = !offers.includes(button.dataset.order);
    if (button.dataset.order === "skip the fixation") button.hidden = button.disabled;
  }
  byId("stop").disabled = Boolean(live.is_saving);
  // The tracker's set-up would take the letters of a note for its own keys.
  byId("note").disabled = byId("save-note").disabled = Boolean(isBusy);
  byId("note-help").textContent = live.episode ? "Pause first. If they answer while you type, the session pauses itself." : "";
}

function showPhase() {
  if (!live.visit) return;
  const phase = live.scene?.phase;
  const seconds = Math.floor((performance.now() - sceneSinceMs) / 1000);
  const condition = live.episode?.condition;
  byId("episode").textContent = (live.episode?.title ?? (live.status ? "Between trials" : "Before the trials")) + (condition ? ` (${condition})` : "");
  const duration = seconds >= DURATION_SHOWN_FROM_S ? `, for ${seconds} s` : "";
  byId("phase").textContent = phase ? (PHASE_WORDS[phase] ?? capitalised(phase)) + duration : "The task shows nothing";
}

function showFigures() {
  const status = live.status ?? {}, recent = live.recent ?? {};
  const percent = (share) => `${Math.round(100 * share)}%`;
  const aborts = Object.entries(status.aborts ?? {});
  const tiles = [
    ["Trials done", status.done_trials, (done) => `${done} of ${status.total_trials}`],
    ["Time left", status.remaining_s, (seconds) => (seconds < 60 ? "< 1 min" : `${Math.round(seconds / 60)} min`)],
    ["Correct, lately", recent.correct_share, percent],
    ["Response time", recent.median_rt_ms, (ms) => `${(ms / 1000).toFixed(2)} s`],
    ["Gaze lost", recent.lost_share, percent],
    ["Drift", recent.drift_deg, (degrees) => `${degrees.toFixed(2)}°`],
    ["Aborted", live.status && aborts.reduce((sum, [, count]) => sum + count, 0), String],
    ["Changes in flight", recent.in_flight_share, percent],
  ];
  byId("tiles").replaceChildren(...tiles.map(([name, value, inWords]) =>
    element("div", {}, element("dt", {}, name), element("dd", {}, value == null ? "–" : inWords(value)))));
  byId("trials-bar").value = status.done_trials / status.total_trials || 0;
  byId("strip").replaceChildren(...(recent.trials ?? []).map(trialMark));
  const reasons = aborts.map(([reason, count]) => `${reason.replaceAll("_", " ")} ${count}`).join(", ");
  const legend = live.recent ? "The last trials: ✓ correct, ✗ not, ! lost." : "";
  byId("aborts").textContent = legend + (reasons && ` Aborts: ${reasons}.`);
  const lines = [...(live.notes ?? []).map((note) => `Your note: ${note}`).reverse(), ...(live.messages ?? []).toReversed()];
  byId("messages").replaceChildren(...lines.map((line) => element("li", {}, line)));
}

function trialMark(trial) {
  if (trial.choice === null) return element("span", { className: "lost", title: trial.abort_reason ?? "No answer" }, "!");
  const sign = { true: "✓", false: "✗", null: "·" }[trial.is_correct];
  return element("span", { className: trial.is_correct ? "right" : "", title: `${trial.rt_ms} ms` }, sign);
}

// Sends an order to the session, which also gives the task's window its focus back.
async function give(word, text = "") {
  // Or else the participant's space bar could press the last button again.
  document.activeElement?.blur();
  const answer = await act("order", { word, text });
  // The news of what was asked for can overtake the reply.
  if (answer?.reply && !live.pause && !live.is_calibrating) showReply(answer.reply);
  return answer;
}

function askToStop(isAsking) {
  byId("orders").hidden = isAsking;
  byId("stopping").hidden = !isAsking;
}

for (const button of orderButtons) {
  button.onclick = () => give(live.pause?.offers.length === 0 ? "focus" : button.dataset.order);
}
byId("stop").onclick = () => askToStop(true);
byId("stop-no").onclick = () => askToStop(false);
byId("stop-yes").onclick = () => {
  askToStop(false);
  give("quit");
};
byId("note-form").onsubmit = async (event) => {
  event.preventDefault();
  if (await give("note", byId("note").value)) byId("note").value = "";
};
// Any other click gives the focus back too. It is heard as the pointer's release, since a disabled
// button gets no click.
document.addEventListener("pointerup", (event) => {
  const hasOwnOrder = event.target.closest("#note, :is(#save-note, #stop-yes, [data-order]):enabled");
  if (live.visit && !byId("during").hidden && !hasOwnOrder) give("focus");
});
// Closing this tab would leave the keyboard with the browser.
addEventListener("pagehide", () => {
  const order = new Blob([JSON.stringify({ word: "focus" })], { type: "application/json" });
  if (live.visit) navigator.sendBeacon("order", order);
});
setInterval(showPhase, 1000);
