// The view of one person, which opens when their session ends: its quality, pay and backup, and
// what comes next. overview.py says what `study` and `person` hold.
import {
  SOURCE_NAMES, analysisButtons, ask, byId, capitalised, element, jobButton, newTabLink, nextStepWords,
  personName, sessionName, startJob,
} from "./shared.js";

const STATES = {
  done: ["good", "Finished"],
  partial: ["caution", "Unfinished"],
  running: ["", "Running"],
  damaged: ["bad", "Damaged"],
  misfiled: ["bad", "Misfiled"],
};
const VERDICT_MOODS = { usable: "good", "usable with cautions": "caution", doubtful: "bad" };
const BACKUPS = {
  copied: ["good", "Copied"],
  none: ["caution", "None is set up"],
  "to come": ["", "When it ends"],
};
const chip = (mood, words) => element("span", { className: `chip ${mood}` }, words);
// Judging a session takes seconds, so each answer is kept for as long as the session is unchanged.
const verdicts = new Map();

export function showPerson(study, person) {
  const who = { source: person.source, participant: person.participant };
  byId("person").textContent = `Participant ${personName(person)}` + (person.group ? `, ${person.group}` : "");
  const cards = person.sessions.map((session) => sessionCard(who, session));
  byId("sessions").replaceChildren(...(cards.length ? cards : [element("p", { className: "card" }, "They have no session.")]));

  let words = person.excluded ? "They are excluded, so nothing more is run." : "They have done everything.";
  if (person.next) words = `Their ${sessionName(person.next)} is ${person.next.action === "resume" ? "unfinished" : "still to come"}.`;
  byId("next-words").textContent = words;
  byId("next").hidden = !person.next;
  byId("next").textContent = person.next ? nextStepWords(person.next) : "";
  byId("next").onclick = () => startJob({ ...who, ...person.next });

  byId("exclude").hidden = Boolean(person.excluded);
  byId("excluded").hidden = !person.excluded;
  byId("exclusion").textContent = `Excluded: ${person.excluded}`;
  byId("exclude").onsubmit = async (event) => {
    event.preventDefault();
    if (await startJob({ action: "exclude", ...who, reason: byId("reason").value })) byId("exclude").reset();
  };
  byId("include").onclick = () => startJob({ action: "include", ...who });

  const listed = study.sources.find(({ source }) => source === person.source);
  byId("analysis-words").textContent = `Of all ${SOURCE_NAMES[person.source].toLowerCase()} so far. It can take some minutes.`;
  byId("analysis").replaceChildren(...analysisButtons(listed));
}

function sessionCard(who, session) {
  if (!session.task) {
    return element("p", { className: "notice bad" }, `${session.name} is ${session.state}. The study's view has the remedy.`);
  }
  const which = { ...who, task: session.task, visit: session.visit };
  const row = (name, content, button) =>
    element("tr", {}, element("th", {}, name), element("td", {}, content), element("td", {}, button));
  const backup = BACKUPS[session.backup] ?? ["bad", capitalised(session.backup)];
  // Resuming a finished session runs nothing, and completes its backup.
  const canBackUp = session.state === "done" && !(session.backup in BACKUPS);
  const pay = session.owed ? `${session.owed} is owed, of ${session.earned} earned.` : `${session.earned} earned, and paid.`;
  const rows = [
    row("Valid trials", String(session.valid_trials)),
    row("Quality", verdictOf(which, session), newTabLink("Details", `quality?${new URLSearchParams(which)}`)),
    row("Pay", pay, session.owed && jobButton(`Record ${session.owed} as paid`, { action: "pay", ...which }, "primary")),
    row("Backup", chip(...backup), canBackUp && jobButton("Back up now", { action: "resume", ...which })),
    session.lacks_edf && row("EDF file", chip("bad", "Still on the tracker"), jobButton("Fetch it", { action: "fetch", ...who })),
    session.notes.length > 0 && row("Notes", element("ul", {}, ...session.notes.map((note) => element("li", {}, note)))),
  ];
  const heading = element("h2", {}, `${capitalised(sessionName(session))} `, chip(...STATES[session.state]));
  const discard = jobButton("Discard as a false start…", { action: "discard", ...which }, "danger");
  return element("section", { className: "card" }, element("div", { className: "row" }, heading, discard), element("table", {}, ...rows));
}

// Returns an element that is filled in once the server has judged the session.
function verdictOf(which, session) {
  const key = JSON.stringify([which, session.saved_at]);
  if (verdicts.has(key)) return verdicts.get(key);
  const place = element("div", { className: "verdict" }, "Judging the session…");
  verdicts.set(key, place);
  ask(`verdict?${new URLSearchParams(which)}`).then(({ verdict, problems }) => {
    const items = problems.map(({ finding, remedy }) => element("li", {}, `${finding} `, element("span", { className: "hint" }, remedy)));
    place.replaceChildren(chip(VERDICT_MOODS[verdict], capitalised(verdict)), element("ul", {}, ...items));
  }, (error) => {
    place.textContent = error.message;
    verdicts.delete(key);
  });
  return place;
}
