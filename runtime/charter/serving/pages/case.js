// How the operators' page shows a conversation's events, and the card for what waits.

import { bubble, element, words } from "./shared.js";

export const REASONS = {
  handoff: "The agent asked for a person",
  escalated: "Escalated",
  outcome_unknown: "A change may or may not have been made",
  partly_done: "A change was only partly made",
  not_undone: "A refused change could not be undone",
  aborted: "Stopped by the auditor",
  model_error: "The model failed",
  overflow: "Too long for the model",
  step_limit: "The agent found no answer",
};
const ACTS = {
  hand_back: "Returned to the agent", confirm: "Change confirmed", discard: "Change discarded", close: "Closed",
  reopen: "Reopened",
};

const plain = (value) => (value === undefined ? "(none)" : typeof value === "string" ? value : JSON.stringify(value));
export const pairs = (values) =>
  Object.entries(values ?? {}).map(([name, value]) => `${name}: ${plain(value)}`).join(", ");
const code = (text) => element("code", "", text);
const note = (kind, title, ...rest) => element("div", `note ${kind}`, element("span", "who", title), ...rest);
const callText = (call) => `${call.tool}(${pairs(call.arguments)})`;
const byWhom = ({ by }) => (by ? ` by ${by}` : "");

export function describe(event, events) {
  switch (event.event) {
    case "user_message": return bubble("customer", "Customer", event.text);
    case "agent_message": return event.text && bubble("agent", "Agent", event.text);
    case "notice": case "outage": return bubble("agent", "Agent", event.text);
    case "guess": return note(event.outcome === "right" ? "" : "warning", `Code: ${event.outcome}`);
    case "staff_message": return bubble("staff", event.by || "Staff", event.text);
    case "staff_action": return ACTS[event.action] && note("", `${ACTS[event.action]}${byWhom(event)}`);
    case "rating": return note(event.helpful ? "" : "warning", `Rated ${event.helpful ? "helpful" : "not helpful"}`);
    case "question": return element("div", "card", element("span", "who", "Asked"), words(event.text));
    case "tool_result": return resultNote(event, events.find((e) => e.event === "tool_call" && e.id === event.id));
    case "sending": return note("", "Sent to a service", code(`${plain(event.request)}, key ${event.key}`));
    case "settled": return settledNote(event, events.findLast((e) => e.event === "sending"));
    case "alarm": return note("warning", `Alarm: ${event.action}`, words(event.reason));
    case "resume": return note("", `${event.approved ? "Approved" : "Rejected"}${byWhom(event)}`);
    case "end": return note("warning", REASONS[event.reason] ?? event.reason, words(event.detail));
  }
}

function resultNote(result, call) {
  const isStaffs = typeof call.by === "string";
  const title = element("span", "who", `${result.status}${isStaffs ? ` (${call.by || "staff"})` : ""}`);
  const summary = element("summary", "", title, " ", code(callText(call)));
  const told = result.status === "done" ? code(plain(result.result)) : words(result.message);
  const parts = [summary, told, words(result.fault ?? ""), changes(result.edits)];
  // An operator's look-up is made in order to be read.
  return Object.assign(element("details", `note ${result.status}`, ...parts), { open: isStaffs && !result.edits.length });
}

function settledNote({ made, by, undone }, sending) {
  const title = `${made ? "Made" : "Not made"}, says ${by === "person" ? "an operator" : "the service"}`;
  if (made || undone || !sending.edits.length) return note("", title);
  return note("warning", title, words("These changes could not be taken back:"), changes(sending.edits));
}

// The pause that still stands, if any.
function pauseIn(events) {
  const ends = (event) => ["resume", "end"].includes(event.event) || event.action === "hand_back";
  const last = events.findLast((event) => event.event === "pause" || ends(event));
  return last?.event === "pause" ? last : null;
}

export function openCalls(events) {
  const settled = new Set(events.filter((event) => event.event === "tool_result").map((event) => event.id));
  return events.filter((event) => event.event === "tool_call" && !settled.has(event.id));
}

export function waitingCard(found) {
  if (found.unsettled) return unsettledCard(found.events);
  return pauseIn(found.events) || found.outlook ? heldCard(found) : "";
}

function unsettledCard(events) {
  const { request, key } = events.findLast((event) => event.event === "sending");
  const end = events.findLast((event) => event.event === "end");
  const advice = end?.reason === "partly_done"
    ? "Finish or reverse this in the service. Either answer then frees what it holds."
    : "Look for this request in the service. Until you say what became of it, what it touched is held.";
  return element(
    "div", "card held", element("span", "who", "Was this change made?"), element("p", "muted", advice),
    words(end?.detail ?? ""), element("p", "", code(`${plain(request)}, key ${key}`)),
  );
}

// Its values come from the outlook, which the server works out on the present data at each poll.
function heldCard({ events, role, may_decide, may_confirm, outlook }) {
  const [pause, calls] = [pauseIn(events), openCalls(events)];
  const proposer = typeof calls[0]?.by === "string" && (calls[0].by || "an operator");
  const title = !pause ? (may_confirm ? "Your change" : `Only ${proposer} can confirm this`)
    : !calls.length ? "The agent is paused"
    : may_decide ? "Your decision"
    : proposer ? `Only for the role ${role}, and not for ${proposer}` : `Only for the role ${role}`;
  const doing = pause ? "Approving" : "Confirming";
  const effect = {
    change: `${doing} makes this change:`,
    question: `Things have changed since this was agreed to. ${doing} asks ${proposer || "the customer"} again:`,
    approval: `${doing} passes it on for approval.`,
    refusal: `${doing} would change nothing, as it is now refused:`,
  }[outlook?.leads_to] ?? (calls.length ? "" : "No change is held.");
  const agreed = events.findLast((e) => ["question", "preview"].includes(e.event) && e.call_ids.includes(calls[0]?.id));
  const stands = ["change", "approval"].includes(outlook?.leads_to) && !agreed?.passcode;
  return element(
    "div", "card held", element("span", "who", title), words(pause?.reason ?? ""),
    words(pause && proposer ? `Asked for by ${proposer}.` : ""), words((stands && agreed?.text) || ""),
    ...calls.map((call) => element("p", "", code(callText(call)))), element("p", "muted", effect),
    words(outlook?.text ?? ""), changes(outlook?.edits ?? []),
    ...(outlook?.requests ?? []).map((request) => element("p", "", code(plain(request)))),
  );
}

function changes(edits) {
  const row = (tag, cells) => element("tr", "", ...cells.map((cell) => element(tag, "", cell)));
  const rows = edits.map((edit) => row("td", [edit.path.join(" › "), plain(edit.before), plain(edit.after)]));
  return rows.length ? element("table", "", row("th", ["Record", "Before", "After"]), ...rows) : "";
}
