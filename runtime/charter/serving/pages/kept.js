// The customer's conversation with their draft and unsent messages, kept across reloads and closed tabs.

import { tokenInLink } from "./shared.js";

const NAME = "charter.conversation";
// On a shared computer, the next person should not find it for ever.
const LIFETIME = 24 * 60 * 60 * 1000;
// What may be a card's number stays with its tab, and is not left on the disk.
const LONG_NUMBER = /\p{Nd}(?:[\s.,;/|_\p{Pd}]{0,3}\p{Nd}){11}/u;
// So does what may be its security code: three or four digits that are alone, or near a word for one.
const SHORT_NUMBER = /\p{Nd}(?:[ -]?\p{Nd}){2}/u;
const BARE_CODE = /^\P{Nd}{0,12}\p{Nd}(?:[ -]?\p{Nd}){2,3}\P{Nd}{0,12}$/u;
const NAMES_A_CODE =
  /cv|csc|\bcid|c[oó]d(?:e|igo)|s[eé]curit|segur|sicher|verific|crypt|f(?:ziffer|nummer)|(?:the|on) back| atr|verso| dor?s|seite|安全|背面/iu;

const isSecret = (text) =>
  LONG_NUMBER.test(text) || BARE_CODE.test(text) || (NAMES_A_CODE.test(text) && SHORT_NUMBER.test(text));

function read(storage) {
  const text = storage.getItem(NAME);
  const found = text?.startsWith("{") ? JSON.parse(text) : null;
  return found && (storage === sessionStorage || Date.now() - found.at < LIFETIME) ? found : null;
}

// Each tab stays with its own conversation. A new tab goes on with the latest.
const earlier = read(sessionStorage) ?? read(localStorage);
const linked = tokenInLink(/^conv\.[0-9a-f]{32}\.[\w-]+$/);

const idIn = (token) => token?.split(".")[1];
const blank = () => ({ token: null, begunHere: false, unsent: [], draft: "", draftSeen: null });

// A new link to the same conversation, as after the old one has expired, keeps what was being written.
const goesOn = earlier && (!linked || !earlier.token || idIn(linked) === idIn(earlier.token));
export const kept = { ...blank(), ...(goesOn && earlier), ...(linked && { token: linked }) };

export function save() {
  const all = { ...kept, at: Date.now() };
  sessionStorage.setItem(NAME, JSON.stringify(all));
  const draft = isSecret(kept.draft) ? "" : kept.draft;
  const unsent = kept.unsent.filter((each) => !isSecret(each.text));
  if (kept.token || kept.unsent.length) localStorage.setItem(NAME, JSON.stringify({ ...all, draft, unsent }));
}

export function forget(draft = "") {
  if (read(localStorage)?.token === kept.token) localStorage.removeItem(NAME);
  Object.assign(kept, blank(), { draft });
  sessionStorage.setItem(NAME, JSON.stringify(kept));
}

if (kept.token) save();
