// Makes this folder a VS Code extension: it starts `puz lsp` for .puz files.
const { workspace } = require("vscode");
const { LanguageClient } = require("vscode-languageclient/node");

let client;

exports.activate = () => {
  const command = workspace.getConfiguration("puz").get("command");
  client = new LanguageClient("puz", "puz", { command, args: ["lsp"] }, { documentSelector: [{ language: "puz" }] });
  return client.start();
};

exports.deactivate = () => client?.stop();
