// What the page's three views share: making elements, and asking the server (server.py).
// Text reaches the page only as text nodes, so whatever a user wrote stays text.

export const byId = (id) => document.getElementById(id);

// Makes an element. Children that are null, false or empty are left out.
export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.filter(Boolean));
  return made;
}

export const tableRow = (...cells) => element("tr", {}, ...cells.map((cell) => element("td", {}, cell)));
export const capitalised = (text) => text.charAt(0).toUpperCase() + text.slice(1);

// A *source* is a kind of data. Each has its own list of people, and its own report.
export const SOURCE_NAMES = { real: "Participants", pilot: "Pilots", mouse: "Dry runs", synthetic: "Simulated people" };
const SOURCE_MARKS = { real: "", pilot: " (pilot)", mouse: " (dry run)", synthetic: " (simulated)" };
export const personName = ({ participant, source }) => participant + SOURCE_MARKS[source];
export const sessionName = ({ task, visit }) => `${task} task` + (visit > 1 ? `, visit ${visit}` : "");

// The address of a person's view. It is kept after the #, so that reloading returns to it.
export const personAddress = ({ source, participant }) => `#${new URLSearchParams({ source, participant })}`;
export const reportAddress = (source) => `report/${source}/report.html`;

export function findPerson(study, source, participant) {
  const people = study.sources.find((listed) => listed.source === source)?.people ?? [];
  return people.find((person) => person.participant === participant);
}

export function showError(text) {
  Object.assign(byId("error"), { textContent: text, hidden: !text });
  if (text) scrollTo(0, 0);
}

// Returns the server's answer, or throws an error whose message is for the operator.
// With a body, it is a request to act.
export async function ask(path, body) {
  const post = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  const response = await fetch(path, body ? post : {}).catch(() => {
    throw new Error("The console did not answer, so that was not done.");
  });
  const answer = await response.json().catch(() => ({}));
  if (!response.ok) throw new Error(answer.error ?? `The console failed (${response.status}). Its terminal may say why.`);
  return answer;
}

// As `ask`, but a failure is shown on the page, and the answer is then null.
export async function act(path, body = {}) {
  showError("");
  try {
    return await ask(path, body);
  } catch (error) {
    showError(error.message);
    return null;
  }
}

// Has the server run a command, as a *job*. actions.py lists what the form may hold.
export async function startJob(form) {
  scrollTo(0, 0);
  return act("start", form);
}

// Makes a button that starts a job. main.js disables all such buttons while one runs.
export function jobButton(words, form, className = "") {
  const button = element("button", { className, onclick: () => startJob(form) }, words);
  button.dataset.startsJob = "";
  return button;
}

export function newTabLink(words, href) {
  return element("a", { href, className: "button", target: "_blank", rel: "noopener" }, words);
}

export function analysisButtons({ source, has_report }) {
  const buttons = [jobButton("Analyse", { action: "analyze", source })];
  if (has_report) buttons.push(newTabLink("Open the last report", reportAddress(source)));
  return buttons;
}

export function nextStepWords(step) {
  return `${step.action === "resume" ? "Resume" : "Start"} the ${sessionName(step)}`;
}
