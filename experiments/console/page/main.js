// Follows the server's events, chooses which of the three views to show, and shows the latest job.
// The page keeps nothing that the server cannot tell it again, so it can be reloaded at any time.
import { showPerson } from "./after.js";
import { clearForm, showStudy } from "./before.js";
import { showSession } from "./during.js";
import { act, ask, byId, findPerson, personAddress, personName, reportAddress, sessionName, showError, startJob } from "./shared.js";

const JOB_NAMES = {
  run: "The session",
  resume: "The session",
  check: "The rig check",
  verify: "Verifying the files",
  fetch: "Fetching the tracker's file",
  pay: "Recording the payment",
  exclude: "The exclusion",
  include: "Including them again",
  discard: "Discarding the session",
  analyze: "The analysis",
};
// The study (overview.py), the running session's topics (feed.py) and the latest job (jobs.py).
let study = null, live = {}, job = null;
let isOnline = true;
let readings = 0;

async function readStudy() {
  // Reading every journal is work that a running session can do without.
  if (live.visit) return;
  const reading = ++readings;
  try {
    const answer = await ask("study");
    // Building the buttons anew for nothing could lose a click that has just begun.
    if (reading !== readings || JSON.stringify(answer) === JSON.stringify(study)) return;
    study = answer;
    showStudy(study);
    showView();
  } catch (error) {
    if (isOnline) showError(error.message);
  }
}

function showView() {
  const address = new URLSearchParams(location.hash.slice(1));
  const person = study && findPerson(study, address.get("source"), address.get("participant"));
  let view = null;
  if (live.visit) view = "during";
  else if (study) view = person ? "after" : "before";
  if (view === "after") showPerson(study, person);
  for (const name of ["before", "during", "after"]) byId(name).hidden = name !== view || !isOnline;
  byId("offline").hidden = isOnline;
  byId("title").textContent = live.visit?.title ?? study?.title ?? "Reading the study…";
  let heading = study?.backup ?? "";
  if (live.visit) heading = `Participant ${personName(live.visit)}, ${sessionName(live.visit)}`;
  byId("heading").textContent = heading;
  showJob();
}

function showJob() {
  for (const button of document.querySelectorAll("[data-starts-job]")) button.disabled = Boolean(job?.state === "running" || live.run);
  byId("job").hidden = !job || Boolean(live.visit) || !isOnline;
  if (!job) return;
  const { action, source } = job.form;
  const isSession = ["run", "resume"].includes(action);
  const [mood, words] = {
    // For as long as the task itself runs, this is hidden.
    running: ["", isSession ? "starting or saving…" : "running…"],
    asking: ["caution", "please confirm"],
    done: ["good", "done"],
    stopped: ["caution", "stopped"],
    failed: ["bad", "something is wrong"],
    killed: ["bad", "it was ended from outside"],
  }[job.state];
  // After a session that went well, the person's view says the same more plainly.
  byId("job-details").open = !isSession || mood === "bad";
  byId("job-details").hidden = !job.output;
  byId("job").className = `notice ${mood}`;
  byId("job-title").textContent = `${JOB_NAMES[action]}: ${words}`;
  byId("job-output").textContent = job.output;
  byId("job-output").scrollTop = byId("job-output").scrollHeight;
  byId("job-progress").hidden = job.state !== "running";
  byId("job-step").textContent = job.step;
  if (job.share_done === null) byId("job-bar").removeAttribute("value");
  else byId("job-bar").value = job.share_done;
  byId("job-cancel").hidden = !job.can_cancel;
  Object.assign(byId("job-close"), { hidden: job.state === "running", textContent: job.asks_for ? "No, leave it" : "Close" });
  Object.assign(byId("job-report"), { hidden: action !== "analyze" || job.state !== "done", href: reportAddress(source) });
  byId("job-question").hidden = !job.asks_for;
  byId("job-word").textContent = job.asks_for;
}

function hear(changes) {
  if ("run" in changes && changes.run !== live.run) {
    const hasEnded = Boolean(live.visit);
    // What was read before the session no longer holds.
    if (hasEnded) study = null;
    live = { run: changes.run };
    if (hasEnded) readStudy();
    showView();
  }
  const { run, job: newJob, ...news } = changes;
  Object.assign(live, news);
  if (news.visit) {
    location.hash = personAddress(news.visit);
    clearForm();
    showView();
  }
  if (live.visit && Object.keys(news).length) showSession(live, news);
  if (newJob !== undefined) {
    job = newJob;
    showJob();
    if (job && job.state !== "running") readStudy();
  }
}

const events = new EventSource("live");
events.onmessage = (event) => hear(JSON.parse(event.data));
events.onopen = events.onerror = (event) => {
  isOnline = event.type === "open";
  showView();
};
byId("job-close").onclick = () => act("forget");
byId("job-cancel").onclick = () => act("cancel");
byId("job-question").onsubmit = (event) => {
  event.preventDefault();
  startJob({ ...job.form, typed: byId("job-typed").value });
  event.target.reset();
};
addEventListener("hashchange", showView);
// Someone may have changed the study in a terminal meanwhile.
addEventListener("focus", readStudy);
readStudy();
