// What both pages use. Text enters a page only as text nodes, so markup in it is never parsed.

export const byId = (id) => document.getElementById(id);
export const pause = (seconds) => new Promise((done) => setTimeout(done, seconds * 1000));

export function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children);
  return made;
}

export const sentence = (name) => `${name[0].toUpperCase()}${name.slice(1).replaceAll("_", " ")}`;

export function words(text) {
  return Object.assign(element("p", "words", text), { dir: "auto" });
}

export function bubble(role, name, text) {
  return element("div", `bubble ${role}`, element("span", "who", name), words(text));
}

export function showError(message = "") {
  byId("error").textContent = message && `${message[0].toUpperCase()}${message.slice(1)}.`;
}

// A link carries its token after the #, which browsers never send. It is moved out of the address bar.
export function tokenInLink(shape) {
  const found = () => (shape.test(location.hash.slice(1)) ? location.hash.slice(1) : null);
  const token = found();
  history.replaceState(history.state, "", location.pathname);
  addEventListener("hashchange", () => found() && location.reload());
  return token;
}

// Rejects with an error whose `status` is 0 if the server was not reached.
export async function request(path, token, body, method = body ? "POST" : "GET") {
  const headers = { "Content-Type": "application/json", ...(token && { Authorization: `Bearer ${token}` }) };
  const options = { method, headers, body: body && JSON.stringify(body), keepalive: method === "DELETE" };
  const response = await fetch(path, options).catch(() => null);
  if (response?.ok) return response;
  const detail = await response?.json().then((answer) => answer.error, () => null);
  const error = new Error(detail?.message ?? "the server cannot be reached");
  throw Object.assign(error, { status: response?.status ?? 0, code: detail?.code });
}

// A phone's keyboard has no Shift+Enter, so there Enter begins a new line.
export function sendOnEnter(form, box) {
  if (matchMedia("(pointer: coarse)").matches) return;
  box.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    form.requestSubmit();
  });
}

// The second half of a double click must not land on buttons that have only just appeared.
export async function armSoon(buttons, isStillWanted = () => true) {
  for (const button of buttons) button.disabled = true;
  await pause(0.5);
  if (isStillWanted()) for (const button of buttons) button.disabled = false;
}

// Follows new content, unless the reader has scrolled up.
export function keepingBottom(scroller, change) {
  const atBottom = scroller.scrollHeight - scroller.scrollTop - scroller.clientHeight < 120;
  change();
  if (atBottom) scroller.scrollTop = scroller.scrollHeight;
}
