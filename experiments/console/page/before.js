// The view before a visit: the study at a glance, and the form that starts a visit.
// overview.py says what `study` holds.
import {
  SOURCE_NAMES, analysisButtons, byId, capitalised, element, findPerson, nextStepWords, personAddress,
  personName, sessionName, startJob, tableRow,
} from "./shared.js";

const KINDS = {
  real: { source: "real", help: "A real visit, with the eye tracker. It counts in the study." },
  pilot: { source: "pilot", help: "A real visit, with the eye tracker, but kept apart from the study's data." },
  dry: { source: "mouse", help: "A short try with the mouse as gaze. It is kept apart from the study's data." },
  rehearsal: { source: "mouse", help: "A dry run in which you also practise calibration, gaze checks and a break." },
};
const form = byId("visit");
let study = null;
// What the form was last built from, and whose stored values it shows, if anyone's.
let builtFrom = "";
let filledFrom = null;
let suggestedId = "";

const chosenSource = () => KINDS[form.elements.kind.value].source;
const chosenPerson = () => findPerson(study, chosenSource(), byId("participant").value.trim());
const fieldInput = (field) => byId(`field-${field.name}`);
const options = (values, emptyWords) => [new Option(emptyWords, ""), ...values.map((value) => new Option(value, value))];

export function showStudy(newStudy) {
  study = newStudy;
  // Building the form anew would clear what is being typed in it.
  const parts = JSON.stringify([study.groups, study.tasks, study.fields]);
  if (parts !== builtFrom) buildForm();
  builtFrom = parts;
  suggestId();
  byId("problems").replaceChildren(
    ...study.problems.map((text) => element("p", { className: "notice bad" }, text)),
    ...study.reminders.map((text) => element("p", { className: "notice" }, text)),
  );
  const rows = study.sources.filter((listed) => listed.source !== "synthetic").flatMap(({ people }) => people.flatMap(toDoRows));
  byId("to-do").replaceChildren(...(rows.length ? rows : [tableRow("Nothing is unfinished. Start a visit with the form.")]));
  byId("sources").replaceChildren(...study.sources.map(sourceCard));
}

// Once a visit has begun, nothing that was entered for it may be left for the next person.
export function clearForm() {
  form.reset();
  filledFrom = null;
  if (study) suggestId();
}

function buildForm() {
  byId("group").replaceChildren(...options(study.groups, "Choose…"));
  byId("task").replaceChildren(...options(study.tasks, "Whichever is next"));
  byId("own-fields").replaceChildren(...study.fields.map((field) => {
    const input = field.answers.length
      ? element("select", {}, ...options(field.answers, ""))
      : element("input", { placeholder: field.example, title: capitalised(field.allowed) });
    input.id = `field-${field.name}`;
    return element("label", {}, capitalised(field.label) + (field.is_required ? "" : " (optional)"), input);
  }));
  filledFrom = null;
}

// Offers the next free ID, unless the operator has typed one of their own.
function suggestId() {
  const input = byId("participant");
  const isUntouched = ["", suggestedId].includes(input.value);
  suggestedId = study.next_ids[chosenSource()];
  if (isUntouched) input.value = suggestedId;
  updateForm();
}

function updateForm() {
  const person = chosenPerson();
  const isDryRun = chosenSource() === "mouse";
  const name = person ? personName(person) : null;
  // One person's stored values must never stay in the form under another's ID.
  if (name !== filledFrom) {
    byId("group").value = person?.group ?? "";
    for (const field of study.fields) fieldInput(field).value = person?.fields[field.name] ?? "";
  }
  filledFrom = name;
  for (const field of study.fields) fieldInput(field).required = field.is_required && !isDryRun && !person;
  Object.assign(byId("group"), { disabled: Boolean(person), required: study.groups.length > 0 && chosenSource() === "real" });
  byId("group-field").hidden = !study.groups.length;
  byId("task-field").hidden = chosenSource() === "real" || Boolean(person) || study.tasks.length < 2;
  byId("kind-help").textContent = KINDS[form.elements.kind.value].help;

  let known = "This ID is new.", button = "Start the visit";
  if (person?.next) {
    [known, button] = ["This person has been here before. Check that it is them.", nextStepWords(person.next)];
  } else if (person) {
    known = `This ID is taken, by someone who ${person.excluded ? "is excluded" : "has finished"}. A new person needs a new ID.`;
    button = "Correct their details";
  }
  Object.assign(byId("known"), { textContent: known, className: person ? "notice caution" : "hint" });
  Object.assign(byId("start"), { textContent: button, hidden: Boolean(person && !stepFor(person)) });
}

// Details are corrected by resuming a finished session, which runs nothing.
function stepFor(person) {
  const finished = person.sessions.find((session) => session.state === "done");
  const canCorrect = finished && study.fields.length;
  return person.next ?? (canCorrect ? { action: "resume", task: finished.task, visit: finished.visit } : null);
}

function submitForm(event) {
  event.preventDefault();
  const person = chosenPerson();
  const newcomer = { action: "run", group: byId("group").value, task: (!byId("task-field").hidden && byId("task").value) || null };
  startJob({
    ...((person && stepFor(person)) ?? newcomer),
    source: chosenSource(),
    participant: byId("participant").value,
    is_rehearsal: form.elements.kind.value === "rehearsal",
    fields: Object.fromEntries(study.fields.map((field) => [field.name, fieldInput(field).value])),
  });
}

function fillForm(person) {
  form.elements.kind.value = person.source === "mouse" ? "dry" : person.source;
  byId("participant").value = person.participant;
  updateForm();
  scrollTo(0, 0);
  byId("start").focus();
}

function toDoRows(person) {
  const open = (words) => element("a", { href: personAddress(person), className: "button" }, words);
  const row = (words, button) => tableRow(element("strong", {}, personName(person)), words, button);
  const isDryRun = person.source === "mouse";
  const isUnfinished = person.next?.action === "resume";
  const rows = [];
  if (isUnfinished || (person.next && !isDryRun)) {
    const words = `The ${sessionName(person.next)} is ${isUnfinished ? "unfinished" : "next"}.`;
    rows.push(row(words, element("button", { onclick: () => fillForm(person) }, "Fill in the form")));
  }
  for (const session of isDryRun ? [] : person.sessions) {
    if (session.owed) rows.push(row(`${session.owed} is owed for the ${sessionName(session)}.`, open("Pay…")));
    if (session.lacks_edf) rows.push(row("The tracker's own file was not fetched.", open("Fetch…")));
  }
  return rows;
}

function sourceCard(listed) {
  const balance = Object.entries(listed.balance).map(([factor, counts]) =>
    `${factor}: ${Object.entries(counts).map(([level, count]) => `${level} (${count})`).join(", ")}`);
  const rows = listed.people.toReversed().map((person) => tableRow(
    element("strong", {}, person.participant),
    [person.group, person.excluded && "excluded"].filter(Boolean).join(", "),
    person.sessions.map((session) => `${session.name} ${session.state}`).join(", ") || "not begun",
    element("a", { href: personAddress(person) }, "Quality, pay and more"),
  ));
  const heading = element("h2", {}, `${SOURCE_NAMES[listed.source]}: ${listed.people.length}`);
  return element("section", { className: "card" },
    element("div", { className: "row" }, heading, ...analysisButtons(listed)),
    balance.length > 0 && element("p", { className: "hint" }, `Balance of those included. ${balance.map(capitalised).join(". ")}.`),
    ...listed.protocol_changes.map((text) => element("p", { className: "notice caution" }, text)),
    element("table", {}, ...rows));
}

form.onsubmit = submitForm;
for (const radio of form.elements.kind) radio.onchange = suggestId;
byId("participant").oninput = updateForm;
byId("check").onclick = () => startJob({ action: "check" });
byId("verify").onclick = () => startJob({ action: "verify" });
