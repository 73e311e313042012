// Makes a call with @tavily/core for each line of standard input, and prints its outcome.
import { createInterface } from "node:readline";
import { tavily } from "@tavily/core";

const camel = (name) => name.replace(/_(\w)/g, (_, letter) => letter.toUpperCase());
const snake = (name) => name.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);
const renamed = (value, rename) =>
  Array.isArray(value)
    ? value.map((each) => renamed(each, rename))
    : value && typeof value === "object"
      ? Object.fromEntries(Object.entries(value).map(([k, v]) => [rename(k), renamed(v, rename)]))
      : value;

for await (const line of createInterface({ input: process.stdin })) {
  const call = JSON.parse(line);
  const client = tavily({ apiKey: call.key, apiBaseURL: call.base });
  const outcome = await client[call.method](call.subject, renamed(call.options, camel)).catch(
    (error) => ({ raised: String(error) }),
  );
  console.log(JSON.stringify(renamed(outcome, snake)));
}
