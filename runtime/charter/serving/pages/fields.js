// Form fields for a tool's inputs, from their JSON Schema. Each has a `node`, and `read` gives its value.

import { element, sentence } from "./shared.js";

const NUMBER = /^-?(0|[1-9]\d*)(\.\d+)?$/;

export function fieldsFor({ properties, required }, isNeeded = true) {
  const fields = Object.entries(properties).map(([name, schema]) => {
    const isOptional = !required.includes(name);
    return [name, field(`${sentence(name)}${isOptional ? " (optional)" : ""}`, schema, isNeeded && !isOptional)];
  });
  return {
    node: element("div", "fields", ...fields.map(([, each]) => each.node)),
    read: () => Object.fromEntries(fields.map(([name, each]) => [name, each.read()]).filter(([, value]) => isGiven(value))),
  };
}

const isGiven = (value) => value !== undefined;

// A field that is left empty reads as undefined, so that the input is left out.
function field(label, schema, isNeeded) {
  const hint = schema.description ? element("small", "muted", schema.description) : "";
  if (schema.type !== "object" && schema.type !== "array") {
    const { node, read } = control(schema);
    node.required = isNeeded;
    return { node: element("label", "", label, node, hint), read };
  }
  const { node, read } = schema.properties ? fieldsFor(schema, isNeeded) : rows(label, schema);
  return {
    node: element("fieldset", "fields", element("legend", "", label), hint, node),
    read: () => (isNeeded || Object.keys(read()).length ? read() : undefined),
  };
}

function control(schema) {
  const choices = schema.type === "boolean" ? [["Yes", true], ["No", false]] : schema.enum?.map((each) => [each, each]);
  if (choices) {
    const node = element("select", "", new Option(), ...choices.map(([text]) => new Option(text)));
    return { node, read: () => choices[node.selectedIndex - 1]?.[1] };
  }
  const isNumber = schema.type === "number" || schema.type === "integer";
  const node = Object.assign(element("input", ""), { dir: "auto", placeholder: schema.default ?? "" });
  const read = () => {
    const text = node.value.trim();
    // An amount is sent with the digits that were typed, which a JavaScript number would not keep.
    return isNumber && NUMBER.test(text) ? JSON.rawJSON(text) : text || undefined;
  };
  return { node, read };
}

// The items of a list, or the entries of a map.
function rows(label, { items, additionalProperties }) {
  const [made, add] = [[], element("button", "quiet", "Add another")];
  const node = element("div", "fields", Object.assign(add, { type: "button" }));
  add.onclick = () => {
    const key = items ? null : field(`Key ${made.length + 1}`, {}, false);
    const value = field(`${label} ${made.length + 1}`, items ?? additionalProperties, false);
    made.push({ key, value });
    add.before(key?.node ?? "", value.node);
  };
  add.onclick();
  const read = () => {
    const given = made.filter(({ value }) => isGiven(value.read()));
    if (items) return given.map(({ value }) => value.read());
    return Object.fromEntries(given.map(({ key, value }) => [key.read() ?? "", value.read()]));
  };
  return { node, read };
}
