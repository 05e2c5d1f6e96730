import { forget, kept, save } from "./kept.js";
import {
  armSoon, bubble, byId, element, keepingBottom, pause, request, sendOnEnter, showError, words,
} from "./shared.js";

const ATTEMPTS = 6;
const NAMES = { customer: "You", agent: "Agent", staff: "Staff" };
const OUTCOMES = {
  done: "Done",
  not_done: "Not done",
  partly_done: "Partly done: a colleague will see to the rest",
  unknown: "Not known yet: a colleague will check",
};
const STATUSES = {
  working: "The agent is working…",
  paused: "Waiting for a colleague to look at this.",
  ended: "The agent has left this conversation. A colleague will answer here.",
  closed: "This conversation is closed.",
};

const box = byId("text");
const cards = new Map();
const messages = new Map();
let beginning = null;
let delivering = false;
let status = "open";
let lastSaid = null;
let seen = 0;
let openQuestion = null;
let offer = null;
let hasExpired = false;

const path = (rest = "") => `v1/conversations/${encodeURIComponent(kept.token.split(".")[1])}${rest}`;

function show(view) {
  if (view.seen < seen) return;
  keepingBottom(byId("scroll"), () => {
    view.events.filter((item) => item.id >= seen).forEach(add);
    [seen, openQuestion, status] = [view.seen, view.question, view.status];
    for (const [id, card] of cards) if (id !== openQuestion) card.querySelector(".actions")?.remove();
    showOptions(view.options);
    byId("status").textContent = STATUSES[view.status] ?? "";
    showUnsent();
  });
  byId("status").className = `status ${view.status}`;
  byId("rating").hidden = !byId("log").querySelector(".agent, .staff, .card");
  byId("helpful").ariaPressed = `${view.helpful === true}`;
  byId("unhelpful").ariaPressed = `${view.helpful === false}`;
  showRestart();
  box.disabled = byId("send").disabled = view.status === "closed";
}

// A conversation that came by a link cannot be begun again from here, but the browser can forget it.
function showRestart() {
  Object.assign(byId("restart"), { hidden: false, textContent: kept.begunHere ? "New conversation" : "Sign out" });
}

function showUnsent() {
  byId("unsent").replaceChildren(...kept.unsent.map(({ text }) => bubble("customer", "Sending…", text)));
  byId("welcome").hidden = seen > 0 || kept.unsent.length > 0;
}

// The server records a stand-in in brackets for a card number or a code.
function isRecordOf(recorded, typed) {
  const [first, ...rest] = recorded.split(/\[[^[\]]*\]/);
  if (!rest.length) return recorded === typed;
  return typed.startsWith(first) && typed.endsWith(rest.at(-1)) && rest.every((part) => typed.includes(part));
}

function add(item) {
  if (item.role === "customer") {
    lastSaid = item;
    settle(kept.unsent.find((each) => isRecordOf(item.text, each.text) && each.seen <= item.id));
  }
  if (item.type === "message") {
    messages.set(item.id, bubble(item.role, NAMES[item.role], item.text));
    byId("log").append(messages.get(item.id));
  }
  if (item.type === "question") byId("log").append(questionCard(item));
  if (item.type === "outcome") {
    cards.get(item.question).append(element("p", `outcome ${item.outcome}`, OUTCOMES[item.outcome]));
  }
}

function questionCard({ id, text, passcode }) {
  const buttons = [element("button", "primary", "Confirm"), element("button", "", "Decline")];
  for (const button of buttons) {
    button.onclick = async () => {
      for (const each of buttons) each.disabled = true;
      if (!(await post("/answers", { question: id, confirm: button === buttons[0] }))) armSoon(buttons);
    };
  }
  armSoon(buttons);
  const actions = element("div", "actions", ...buttons.slice(passcode ? 1 : 0));
  const title = element("span", "who", passcode ? "Security code" : "Please confirm");
  cards.set(id, element("div", "card", title, words(text), actions));
  return cards.get(id);
}

// The buttons stand in for the message's list. It comes back afterwards, so that the chosen number can be read.
function showOptions(options) {
  if (offer?.message === options?.message) return;
  offer?.withdraw();
  offer = null;
  const message = messages.get(options?.message);
  if (!message) return;
  const [written, short, group] = [message.querySelector(".words"), words(options.text), optionButtons(options)];
  written.replaceWith(short, group);
  offer = {
    message: options.message,
    withdraw() {
      if (group.contains(document.activeElement)) byId("scroll").focus({ preventScroll: true });
      group.remove();
      short.replaceWith(written);
    },
  };
}

function optionButtons({ message, text, labels, several }) {
  const buttons = labels.map((label, place) => {
    const name = Object.assign(element("span", "label", label), { dir: "auto" });
    return element("button", "option", element("span", "number", `${place + 1}`), " ", name);
  });
  const submit = element("button", "primary", "Send selection");
  const group = element("div", "options", ...buttons, ...(several ? [submit] : []));
  Object.assign(group, { role: "group", ariaLabel: text || "Options" });
  const chosen = () => buttons.flatMap((each, place) => (each.ariaPressed === "true" ? [place + 1] : []));
  // Disabling a button would take the keyboard's focus from it.
  let sending = false;
  async function choose(numbers) {
    if (sending) return;
    sending = true;
    byId("scroll").scrollTop = byId("scroll").scrollHeight;
    sending = await post("/messages", { text: numbers.join(", "), seen: message + 1 });
  }
  buttons.forEach((button, place) => {
    if (several) button.ariaPressed = "false";
    button.onclick = () => {
      if (!several) return choose([place + 1]);
      button.ariaPressed = `${button.ariaPressed !== "true"}`;
      submit.disabled = !chosen().length;
    };
  });
  submit.disabled = true;
  submit.onclick = () => choose(chosen());
  armSoon(buttons);
  return group;
}

// The server takes a repeated request once, so one that may have been lost is simply sent again.
async function post(rest, body, attempts = ATTEMPTS) {
  showError();
  for (let attempt = 1; ; attempt++) {
    try {
      if (!kept.token) await (beginning ??= begin().finally(() => (beginning = null)));
      const view = await (await request(path(rest), kept.token, body)).json();
      if ((body.seen ?? (body.question ?? -1) + 1) <= seen) show(view);
      showError();
      return true;
    } catch (error) {
      if (error.code === "token_expired") return expire();
      showError(error.status === 401 ? "please open this page by the link that you were given" : error.message);
      if ((error.status && error.status < 500) || attempt === attempts) return false;
      await pause(Math.min(attempt, ATTEMPTS));
    }
  }
}

// One at a time, so that they arrive in the order in which they were written.
async function deliverUnsent() {
  if (delivering) return;
  delivering = true;
  for (let message; (message = kept.unsent[0]); settle(message)) {
    if (await post("/messages", message, Infinity)) continue;
    // What was written after a refused message goes back into the box with it, in its order.
    keepDraft(unsentText());
    kept.unsent = [];
  }
  delivering = false;
}

function keepDraft(text) {
  kept.draft = box.value = text;
  save();
}

function settle(message) {
  kept.unsent = kept.unsent.filter((each) => each !== message);
  save();
  showUnsent();
}

async function begin() {
  const { token } = await (await request("v1/conversations", null, {})).json();
  Object.assign(kept, { token, begunHere: true });
  save();
  follow();
}

async function follow() {
  for (;;) {
    try {
      let isFirst = true;
      for await (const view of views(await request(path(`/events?after=${seen}`), kept.token))) {
        show(view);
        if (isFirst) finishInterruptedTurn();
        isFirst = false;
      }
    } catch (error) {
      if (error.code === "token_expired") return expire();
      if (error.status === 404) return giveUp();
    }
    // An operator can reopen a closed conversation.
    await pause(status === "closed" ? 15 : 2);
  }
}

async function* views(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (let part; !(part = await reader.read()).done; ) {
    const lines = (rest + part.value).split("\n");
    rest = lines.pop();
    for (const line of lines) if (line.startsWith("data: ")) yield JSON.parse(line.slice(6));
  }
}

// The worker that began the turn may have stopped. Repeating its message has another one finish it.
function finishInterruptedTurn() {
  if (status === "working" && lastSaid) post("/messages", { text: lastSaid.text, seen: lastSaid.id });
}

function expire() {
  hasExpired = true;
  byId("send").disabled = byId("rating").hidden = byId("welcome").hidden = true;
  byId("status").textContent = "";
  showRestart();
  const remedy = kept.begunHere ? "Begin a new conversation" : "Open a new link from the place that sent you here";
  showError(`this session has expired. ${remedy}, and what you have typed will still be there`);
  return false;
}

const unsentText = () => [...kept.unsent.map(({ text }) => text), box.value].filter(Boolean).join("\n");

function giveUp() {
  forget((box.value = unsentText()));
  if (seen) return location.reload();
  showUnsent();
  showError("that conversation was not found");
}

// A message answers what was on the page when its first letter was typed, not what has come since.
box.addEventListener("input", () => {
  Object.assign(kept, { draft: box.value, draftSeen: box.value ? (kept.draftSeen ?? seen) : null });
  save();
});

byId("composer").onsubmit = (event) => {
  event.preventDefault();
  const message = { text: box.value.trim(), seen: kept.draftSeen ?? seen };
  if (!message.text || hasExpired) return;
  kept.draftSeen = null;
  kept.unsent.push(message);
  keepDraft("");
  showUnsent();
  byId("scroll").scrollTop = byId("scroll").scrollHeight;
  deliverUnsent();
};

byId("helpful").onclick = () => post("/rating", { helpful: true });
byId("unhelpful").onclick = () => post("/rating", { helpful: false });

byId("restart").onclick = () => {
  if (hasExpired) {
    forget(kept.begunHere ? unsentText() : "");
    return location.reload();
  }
  const isAwaited = status === "paused" || status === "ended";
  if (isAwaited && !confirm("A colleague is going to answer here. Leave this conversation for good?")) return;
  if (kept.unsent.length && !confirm("Your last message has not been sent. Leave this conversation?")) return;
  request(path("/token"), kept.token, undefined, "DELETE").catch(() => {});
  forget();
  location.reload();
};

box.value = kept.draft;
sendOnEnter(byId("composer"), box);
showUnsent();
if (kept.token) follow();
deliverUnsent();
