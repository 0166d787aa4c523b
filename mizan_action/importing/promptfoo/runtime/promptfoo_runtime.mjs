// Makes one call of JavaScript for promptfoo_runtime.py. The file in the first argument holds the call, and gets the result.
import { readFileSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { pathToFileURL } from "node:url";

const exchange = process.argv[2];
const call = JSON.parse(readFileSync(exchange, "utf8"));

// One line is an expression, or declarations that end in one. Several lines are the body of a function.
function inline({ code, names }) {
  const text = code.trim().replace(/;+$/, "");
  const bodies = [];
  if (!text.includes("\n") || /^(async\s*)?(function\b|\([^()]*\)\s*=>)/.test(text)) {
    bodies.push(`return (${text}\n)`);
  }
  if (!text.includes("\n")) {
    for (const { index } of [...text.matchAll(/;/g)].reverse()) {
      bodies.push(`${text.slice(0, index)}; return (${text.slice(index + 1)}\n)`);
    }
  }
  const compiles = (body) => {
    try {
      return Boolean(new Function(...names, body));
    } catch {
      return false;
    }
  };
  return async (...values) => {
    const result = new Function(...names, bodies.find(compiles) ?? text)(...values);
    return typeof result === "function" && names[0] === "json" ? result(...values) : result;
  };
}

async function exported({ file, name, role }) {
  const module = await import(pathToFileURL(file));
  const main = module.default?.default ?? module.default;
  const found = name ? (module[name] ?? main?.[name]) : main;
  if (role === "call_api") {
    const [prompt, options, context] = call.arguments;
    const provider = found.prototype?.callApi ? new found(options) : found;
    return () => (provider.callApi ? provider.callApi(prompt, context, {}) : provider(prompt, context, {}));
  }
  if (role === "generate_tests" && Array.isArray(found)) return () => found;
  if (typeof found !== "function") throw new Error(`${file} exports no function ${name}`);
  return found;
}

function withoutFunctions(key, value) {
  if (typeof value === "function" && call.role === "generate_tests") throw new Error(`'${key}' is a function`);
  return value;
}

process.mainModule = { require: createRequire(`${process.cwd()}/`) };
// A file that cannot be loaded ends the process, which is an error. What the function throws is its result.
const called = call.file ? await exported(call) : inline(call);
let reply;
try {
  reply = JSON.stringify({ value: await called(...call.arguments) }, withoutFunctions);
} catch (error) {
  reply = JSON.stringify({ thrown: String(error) });
}
writeFileSync(exchange, reply);
process.exit(0);
