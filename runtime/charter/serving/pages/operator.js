import { REASONS, describe, openCalls, pairs, waitingCard } from "./case.js";
import { fieldsFor } from "./fields.js";
import {
  armSoon, byId, element, keepingBottom, pause, request, sendOnEnter, sentence, showError, tokenInLink,
} from "./shared.js";

const STORED = "charter.operator";
const PAGE = 200;
const STATUSES = {
  open: "With the agent", working: "With the agent", paused: "Paused", ended: "Handed over", closed: "Closed",
};

const box = byId("text");
let token = tokenInLink(/^[!-~]+$/) ?? sessionStorage.getItem(STORED);
if (token) sessionStorage.setItem(STORED, token);
let tools = null;
let isSignedOut = false;
let readInputs = null;
let listed = "";
let chosen = null;
let onShow = null;
let unreachable = false;

async function api(path, body) {
  const text = await (await request(`v1/operator${path}`, token, body)).text();
  // An amount is shown with the digits that it was stored with, which a JavaScript number would not keep.
  const exact = (_, value, context) =>
    typeof value === "number" && context && context.source !== `${value}` ? JSON.rawJSON(context.source) : value;
  return JSON.parse(text, exact);
}

const casePath = (id) => `/conversations/${encodeURIComponent(id)}`;

function age(since) {
  const minutes = Math.max(0, Math.floor((Date.now() - Date.parse(since)) / 60000));
  if (minutes < 60) return minutes ? `${minutes} min` : "just now";
  return minutes < 2880 ? `${Math.floor(minutes / 60)} h` : `${Math.floor(minutes / 1440)} days`;
}

async function refreshLists() {
  const lists = {};
  for (const state of ["paused", "ended"]) {
    const { conversations } = await api(`/conversations?state=${state}&limit=${PAGE}`);
    lists[state] = conversations.map((each) => ({ ...each, age: age(each.since), current: each.id === chosen }));
  }
  if (listed === (listed = JSON.stringify(lists))) return;
  for (const [state, entries] of Object.entries(lists)) {
    const remark = entries.length === PAGE ? "More are waiting." : entries.length ? "" : "None.";
    byId(state).replaceChildren(...entries.map(listEntry), element("li", "muted", remark));
  }
  document.title = `${lists.paused.length ? `(${lists.paused.length}) ` : ""}Operators`;
}

function listEntry({ id, state, reason, age, current, customer, last_said, answered }) {
  const standing = [...(state === "ended" ? [answered ? "Answered" : "Not answered"] : []), age, id.slice(0, 8)];
  const button = element(
    "button", "entry", element("span", "customer", customer || "Not identified"),
    element("span", "", (state === "ended" && REASONS[reason]) || reason),
    Object.assign(element("span", "muted", last_said && `“${last_said}”`), { dir: "auto" }),
    element("span", "muted", standing.join(" · ")),
  );
  button.ariaCurrent = current;
  button.onclick = () => goTo(id);
  return element("li", "", button);
}

const draftOf = (id) => sessionStorage.getItem(`${STORED}.${id}`) ?? "";

function keepDraft(id, text) {
  if (text) sessionStorage.setItem(`${STORED}.${id}`, text);
  else sessionStorage.removeItem(`${STORED}.${id}`);
}

function goTo(id) {
  if (id === chosen) return;
  history.pushState(id, "");
  choose(id);
}

function choose(id) {
  [chosen, onShow] = [id, null];
  box.value = draftOf(id);
  readInputs = null;
  byId("changing").close();
  byId("log").replaceChildren();
  byId("case").hidden = true;
  byId("nothing").hidden = Boolean(id);
  byId("desk").classList.toggle("reading", Boolean(id));
  showError();
  refresh();
}

// `after` is the number of events that the response leaves out, since the page has them.
function show(response, after = 0) {
  if (response.id !== chosen || response.seen < onShow?.seen || after > (onShow?.seen ?? 0)) return;
  const state = ({ seen, status, outlook }) => JSON.stringify([seen, status, outlook]);
  if (onShow && state(response) === state(onShow)) return;
  const found = { ...response, events: [...(onShow?.events.slice(0, after) ?? []), ...response.events] };
  const fresh = found.events.slice(onShow?.seen ?? 0);
  onShow = found;
  byId("case").hidden = false;
  byId("title").textContent = `${STATUSES[found.status]} · ${found.id.slice(0, 8)}`;
  byId("identity").textContent = pairs(found.verified) ? `Verified ${pairs(found.verified)}` : "Identity not verified";
  keepingBottom(byId("scroll"), () => {
    showActions(found);
    byId("log").append(...fresh.map((event) => describe(event, found.events)).filter(Boolean));
    byId("held").replaceChildren(waitingCard(found));
  });
}

function showActions(found) {
  const { status, events, unsettled, may_decide, may_confirm } = found;
  const calls = openCalls(events);
  const isChanging = calls.some((call) => typeof call.by === "string");
  const isFree = status === "ended" && !unsettled && !isChanging;
  const shown = {
    approve: may_decide && calls.length, reject: may_decide && calls.length,
    confirm: may_confirm, discard: isChanging && !may_decide, made: unsettled, "not-made": unsettled,
    change: isFree && tools.length, "hand-back": isFree || (status === "paused" && !calls.length),
    "take-over": !["ended", "closed"].includes(status), close: isFree, reopen: status === "closed",
  };
  for (const [id, isShown] of Object.entries(shown)) byId(id).hidden = !isShown;
  armSoon(Object.keys(shown).map(byId), () => onShow === found);
  byId("composer").hidden = status === "closed";
  byId("send").textContent = status === "ended" ? "Send" : "Ask";
  box.placeholder = status === "ended" ? "Reply" : "Ask the customer";
}

async function refresh() {
  if (isSignedOut) return;
  const tried = token;
  try {
    if (!tools) await introduce();
    await refreshLists();
    showSignedIn(true);
    const after = onShow?.seen ?? 0;
    if (chosen) show(await api(`${casePath(chosen)}?after=${after}`), after);
    if (unreachable) showError();
    unreachable = false;
  } catch (error) {
    if (token !== tried) return;
    if (error.status === 404 && chosen) return forgetErased();
    unreachable = true;
    if (error.status !== 401) return showError(error.message);
    signOut();
    if (tried) showError("that is not the operators' token");
  }
}

function forgetErased() {
  keepDraft(chosen, "");
  goTo(null);
  showError("that conversation has been erased");
}

// It is also asked with no token, since a proxy may have signed the operator in.
async function introduce() {
  const profile = await api("");
  tools = profile.tools;
  byId("name").textContent = profile.name && [profile.name, ...profile.roles].join(" · ");
  const group = (label, writes) => {
    const options = tools.filter((tool) => tool.writes === writes).map(({ name }) => new Option(sentence(name), name));
    return options.length ? Object.assign(element("optgroup", "", ...options), { label }) : "";
  };
  byId("tool").replaceChildren(group("Changes", true), group("Look-ups", false));
}

// `seen` ties an action to what was on the screen, so that it cannot apply to anything that came later.
async function act(action, body) {
  showError();
  try {
    show(await api(`${casePath(onShow.id)}/${action}`, body));
    return true;
  } catch (error) {
    showError(error.message);
    return false;
  } finally {
    refresh();
  }
}

async function decide(action, choice) {
  const buttons = [...byId("actions").children];
  for (const button of buttons) button.disabled = true;
  await act(action, { ...choice, seen: onShow.seen });
  armSoon(buttons);
}

function showInputs() {
  const tool = tools.find(({ name }) => name === byId("tool").value);
  const { node, read } = fieldsFor(tool.inputs);
  readInputs = read;
  byId("inputs").replaceChildren(element("p", "muted", tool.description), node);
  byId("propose").textContent = tool.writes ? "Preview" : "Look up";
  byId("refusal").textContent = "";
}

// The form stays open if the gate refuses the call, so that it can be put right.
async function propose(event) {
  event.preventDefault();
  const { id, seen } = onShow;
  byId("propose").disabled = true;
  try {
    const found = await api(`${casePath(id)}/calls`, { tool: byId("tool").value, arguments: readInputs(), seen });
    show(found);
    const result = found.events.slice(seen).findLast((each) => each.event === "tool_result");
    if (result && result.status !== "done") throw new Error(result.told || result.message);
    byId("refusal").textContent = "";
    byId("changing").close();
    byId("scroll").scrollTop = byId("scroll").scrollHeight;
  } catch (error) {
    byId("refusal").textContent = error.message;
  } finally {
    byId("propose").disabled = false;
  }
}

function withNoDraft(doing, action) {
  if (box.value.trim()) return showError(`send your reply, or delete it, before ${doing}`);
  decide(action, {});
}

function showSignedIn(signedIn) {
  byId("sign-in").hidden = signedIn;
  byId("desk").hidden = byId("name").hidden = !signedIn;
  byId("sign-out").hidden = !(signedIn && token);
}

function signOut() {
  sessionStorage.removeItem(STORED);
  [token, tools, isSignedOut] = [null, null, true];
  choose(null);
  showSignedIn(false);
}

byId("approve").onclick = () => decide("decision", { approve: true });
byId("reject").onclick = () => decide("decision", { approve: false });
byId("confirm").onclick = () => decide("confirmation", { confirm: true });
byId("discard").onclick = () => decide("confirmation", { confirm: false });
byId("made").onclick = () => act("settlement", { made: true });
byId("not-made").onclick = () => act("settlement", { made: false });
byId("take-over").onclick = () => act("takeover", {});
byId("hand-back").onclick = () => withNoDraft("returning this to the agent", "handback");
byId("close").onclick = () => withNoDraft("closing", "close");
byId("change").onclick = () => {
  if (!readInputs) showInputs();
  byId("changing").showModal();
};
byId("tool").onchange = showInputs;
byId("proposal").onsubmit = propose;
byId("cancel").onclick = () => byId("changing").close();
byId("reopen").onclick = () => act("reopening", {});
byId("back").onclick = () => goTo(null);
addEventListener("popstate", () => choose(history.state));
box.oninput = () => keepDraft(chosen, box.value);
byId("sign-out").onclick = signOut;
byId("composer").onsubmit = async (event) => {
  event.preventDefault();
  const [id, text] = [chosen, box.value.trim()];
  if (!text) return;
  keepDraft(id, (box.value = ""));
  if (await act(onShow.status === "ended" ? "messages" : "questions", { text, seen: onShow.seen })) return;
  keepDraft(id, [text, draftOf(id)].join("\n").trim());
  box.value = draftOf(chosen);
};
byId("sign-in").onsubmit = (event) => {
  event.preventDefault();
  sessionStorage.setItem(STORED, (token = byId("token").value.trim()));
  byId("token").value = "";
  isSignedOut = false;
  refresh();
};

sendOnEnter(byId("composer"), box);
choose(history.state);
for (;;) {
  await pause(2);
  await refresh();
}
