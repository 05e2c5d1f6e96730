// Filters the conversations and shows the chosen one. Both live in the address, so a view can be linked to.
"use strict";

const [section, form, list, reader, count, clear, back] = [
  "conversations", "filters", "list", "reader", "count", "clear", "back",
].map((id) => document.getElementById(id));
const fields = [...(form?.querySelectorAll("[name]") ?? [])];
const rows = [...(list?.children ?? [])].map((item) => ({
  item,
  link: item.firstElementChild,
  id: item.firstElementChild.dataset.open,
  facets: JSON.parse(item.dataset.facets),
}));
const ENTITIES = { "&lt;": "<", "&gt;": ">", "&quot;": '"', "&#x27;": "'", "&amp;": "&" };
let shown = rows;
let current = null;

// Markup in which the report's writer has escaped all text.
const sourceOf = (row) => document.getElementById(`${row.id}-source`).textContent;

function wordsOf(row) {
  row.words ??= sourceOf(row).replace(/<[^>]*>/g, " ").replace(/&[#\w]+;/g, (each) => ENTITIES[each]).toLowerCase();
  return row.words;
}

function matches(row, { name, value }) {
  if (name !== "text") return row.facets[name].includes(value);
  return value.toLowerCase().split(/\s+/).every((word) => wordsOf(row).includes(word));
}

function filter() {
  const set = fields.filter((field) => field.value);
  for (const row of rows) row.item.hidden = !set.every((field) => matches(row, field));
  shown = rows.filter((row) => !row.item.hidden);
  count.textContent = `${shown.length.toLocaleString("en")} of ${rows.length.toLocaleString("en")} shown`;
  clear.hidden = !set.length;
  list.scrollTop = 0;
  choose(shown.includes(current) ? current : shown[0]);
}

function choose(row) {
  current?.link.removeAttribute("aria-current");
  current = row;
  row?.link.setAttribute("aria-current", "true");
  // The list is one stop for the Tab key, and the arrow keys move within it.
  const stop = shown.includes(row) ? row : shown[0];
  for (const each of rows) each.link.tabIndex = each === stop ? 0 : -1;
  reader.innerHTML = row ? sourceOf(row) : "No conversation fits these filters.";
  reader.scrollTop = 0;
}

function setReading(reading) {
  list.parentElement.classList.toggle("reading", reading);
  (reading ? reader : list.querySelector("[tabindex='0']"))?.focus({ preventScroll: reading });
  if (reading) reader.parentElement.scrollIntoView({ block: reader.scrollHeight > reader.clientHeight ? "nearest" : "start" });
}

function writeAddress(withChosen) {
  const query = new URLSearchParams(fields.filter((field) => field.value).map((field) => [field.name, field.value]));
  if (withChosen && current) query.set("open", current.id);
  history.replaceState(null, "", `#conversations?${query}`);
}

function readAddress() {
  const [, text, id] = location.hash.match(/^#(?:conversations\?(.*)|(c\d+))$/) ?? [];
  if (text === undefined && !id) return;
  const query = new URLSearchParams(id ? { open: id } : text);
  for (const field of fields) {
    const value = query.get(field.name) ?? "";
    // A value that no conversation has must find none, and not all.
    if (field.options && ![...field.options].some((each) => each.value === value)) field.add(new Option(value, value));
    field.value = value;
  }
  const wanted = rows.find((row) => row.id === query.get("open"));
  filter();
  choose(wanted ?? shown[0]);
  setReading(Boolean(wanted));
  wanted?.item.scrollIntoView({ block: "nearest" });
  if (list.offsetParent) section.scrollIntoView();
}

function onFilter() {
  filter();
  list.parentElement.classList.remove("reading");
  writeAddress(false);
}

function onClick(event) {
  const { open, jump } = event.target.closest("[data-open], [data-jump]")?.dataset ?? {};
  if (open && !(event.ctrlKey || event.metaKey || event.shiftKey)) {
    event.preventDefault();
    choose(rows.find((row) => row.id === open));
    writeAddress(true);
    setReading(true);
  } else if (jump) {
    const step = reader.querySelector(`[data-step="${jump}"]`);
    step.tabIndex = -1;
    step.focus();
  }
}

function onListKey(event) {
  const at = shown.findIndex((row) => row.link === event.target);
  const row = shown[{ ArrowDown: at + 1, ArrowUp: at - 1, Home: 0, End: shown.length - 1 }[event.key]];
  if (!row) return;
  event.preventDefault();
  choose(row);
  row.link.focus();
}

if (rows.length) {
  form.addEventListener("input", onFilter);
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    setReading(false);
  });
  clear.addEventListener("click", () => {
    form.reset();
    onFilter();
    fields[0].focus();
  });
  back.addEventListener("click", () => setReading(false));
  section.addEventListener("click", onClick);
  list.addEventListener("keydown", onListKey);
  reader.addEventListener("keydown", (event) => event.key === "Escape" && setReading(false));
  // Following a link to the present address is no hashchange, but is a popstate.
  addEventListener("popstate", readAddress);
  filter();
  readAddress();
}
