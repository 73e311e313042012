// Lists and calls the tools with one of the npm clients: node client.mjs PACKAGE ERA COMMAND URL
const [name, era, command, url] = process.argv.slice(2);
const old = name.endsWith("/sdk");
const { Client } = await import(old ? `${name}/client/index.js` : name);
const { StdioClientTransport } = await import(old ? `${name}/client/stdio.js` : `${name}/stdio`);

const options = era === "auto" ? { versionNegotiation: { mode: "auto" } } : {};
const client = new Client({ name: "eval", version: "0" }, options);
await client.connect(new StdioClientTransport({ command, env: process.env }));
const call = (tool, args) => client.callTool({ name: tool, arguments: args });
const seen = {
  revision: client.getNegotiatedProtocolVersion?.(),
  tools: (await client.listTools()).tools.map((tool) => tool.name),
  search: await call("web_search", { query: "tides" }),
  page: await call("fetch_content", { url }),
  invalid: await call("web_search", { query: "" }),
};
await client.close();
console.log(JSON.stringify(seen));
