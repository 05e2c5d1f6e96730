const { workspace } = require("vscode");
const { LanguageClient } = require("vscode-languageclient/node");

let client;

exports.activate = () => {
  const server = { command: workspace.getConfiguration("charter").get("path"), args: ["lsp"] };
  client = new LanguageClient("charter", "Charter", server, { documentSelector: [{ language: "charter" }] });
  return client.start();
};

exports.deactivate = () => client?.stop();
