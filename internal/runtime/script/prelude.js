// Sets up a sandbox's globals. sandbox.go calls the three functions returned at
// the end, and takes the letters that are sent here.
(send, handleName) => {
  "use strict";
  // A script may shadow any global, so these are taken now.
  const { Array, Error, Map, Object, Promise, Proxy, Set, String, TypeError } = globalThis;
  const { parse, stringify } = JSON;
  const { defineProperty, deleteProperty, isExtensible, ownKeys } = Reflect;
  const global = globalThis;

  const define = (object, key, value, enumerable = false) =>
    defineProperty(object, key, { value, enumerable, writable: true, configurable: true }) ||
    defineProperty(object, key, { value });

  const handle = Object.seal({ main: undefined, value: undefined });
  defineProperty(global, handleName, { value: handle });
  const noMain = {};

  // Text

  // Shows the values that JSON would refuse or print as {}.
  function plain(_, value) {
    if (typeof value === "bigint" || value instanceof Error) return String(value);
    return value instanceof Set || value instanceof Map ? [...value] : value;
  }

  function show(value, indent) {
    if (typeof value !== "object" || value instanceof Error) return String(value);
    return stringify(value, plain, indent) ?? "undefined";
  }

  function describe(value) {
    try {
      nameMissingTool(value);
      return show(value);
    } catch (error) {
      return `[${error?.message}]`;
    }
  }

  const logger = (prefix) => (...values) => void send("l", prefix + values.map(describe).join(" "));
  define(global, "console", {
    log: logger(""), info: logger(""), debug: logger(""), warn: logger("[warn] "), error: logger("[error] "),
  });

  // Calls

  const pending = new Map();
  let lastCall = 0;

  function call(kind, name, argument) {
    const error = new Error(); // made here, so that its stack has the caller's line
    return new Promise((resolve, reject) => {
      let json;
      try {
        json = stringify(argument ?? {}) ?? "null";
      } catch (cause) {
        define(error, "message", `Tool '${name}' failed: its argument is not JSON: ${cause?.message}`);
        throw error;
      }
      send(kind, lastCall + 1, name, json);
      pending.set(String(++lastCall), { resolve, reject, error });
    });
  }

  function settle(id, kind, text, rule) {
    const waiter = pending.get(id);
    if (!pending.delete(id)) return;
    if (kind === "R") return waiter.resolve(text);
    define(waiter.error, "message", text);
    if (rule) define(waiter.error, "ruleId", rule, true);
    waiter.reject(waiter.error);
  }

  // A tool that does not exist reads as undefined, so that a script can test for one. Calling that is an
  // error without a name, so the last such name is kept for its message.
  let missingTool;
  const notesMissing = new Proxy({}, {
    get(inherited, key) {
      if (typeof key === "string" && !(key in inherited) && key !== "then" && key !== "toJSON") missingTool = key;
      return inherited[key];
    },
  });

  function nameMissingTool(error) {
    if (missingTool === undefined || !(error instanceof TypeError) || error.message !== "not a function") return;
    define(error, "message", `not a function: '${missingTool}' is not a tool here. Object.keys(tools) lists those that are`);
  }

  const noTools = () => ({ __proto__: notesMissing });
  let tools = noTools();

  function refreshTools(properties) {
    if (!isExtensible(tools) || !ownKeys(tools).every((key) => deleteProperty(tools, key))) tools = noTools();
    missingTool = undefined;
    for (const [key, name, listed] of properties) define(tools, key, (argument) => call("c", name, argument), listed);
  }

  // Verdicts

  const defaultReasons = { __proto__: null, ok: "ok", veto: "vetoed by hook", correct: "correction requested" };

  function verdict(kind, reason) {
    const text = describe(reason ?? "");
    return { verdict: kind, reason: text.trim() ? text : defaultReasons[kind] };
  }

  function toVerdict(value) {
    if (value === undefined || value === null || value === true) return verdict("ok");
    if (value === false) return verdict("veto", "precondition not met");
    const kind = value.verdict;
    if (typeof kind === "string" && kind in defaultReasons) return verdict(kind, value.reason);
    throw new TypeError(`the hook returned ${shape(value)}; return ok(), veto(reason) or correct(reason)`);
  }

  // Names no value, since a hook may hold what the agent must not see.
  function shape(value) {
    if (typeof value !== "object") return `a ${typeof value}`;
    if (Array.isArray(value)) return "an array";
    const keys = Object.keys(value);
    if (keys.length === 0) return "an empty object";
    return `an object with the keys ${keys.slice(0, 20).join(", ")}${keys.length > 20 ? ", …" : ""}`;
  }

  // Evaluations

  let current;

  function begin(settingJSON, inputJSON) {
    const setting = parse(settingJSON);
    const input = parse(inputJSON) ?? {};
    current = { ...setting, input };
    handle.main = noMain;
    handle.value = undefined;
    pending.clear();
    refreshTools(setting.tools);

    const names = { tools, args: input, SANDBOX_CONTRACT: { context: setting.kind, version: setting.contract } };
    const register = (main) => (handle.main = main);
    if (setting.kind === "lifecycle-hook") {
      for (const kind in defaultReasons) names[kind] = (reason) => verdict(kind, reason);
      names.defineHook = register;
      input.toolCalls = async (filter) => parse(await call("h", "toolCalls", filter));
    }
    if (setting.kind === "code") names.defineCodeState = register;
    if (setting.kind !== "ptc") input.tools = tools;
    for (const name in names) define(global, name, names[name]);
    for (const { global: name, local } of setting.aliases ?? []) {
      define(global, local, name && name !== "default" ? names[name] ?? global[name] : { ...names, console: global.console });
    }
  }

  async function watch(completion) {
    const evaluation = current;
    // An earlier evaluation that was stuck on a promise may wake during this one.
    const end = (...message) => evaluation === current && send(...message);
    try {
      let value;
      try {
        const completed = await completion;
        if (evaluation.hasValue) value = completed.value;
      } catch (thrown) {
        if (thrown !== handle) throw thrown;
        value = handle.value;
      }
      value = await value;

      const { main } = handle;
      if (evaluation.kind !== "ptc" && main !== noMain) {
        if (typeof main !== "function") throw new TypeError("the default export must be a function");
        value = await main(evaluation.input);
      }

      if (evaluation.kind === "lifecycle-hook") {
        const { verdict, reason } = toVerdict(value);
        end(value === undefined || value === null ? "n" : "v", verdict, reason);
      } else if (evaluation.kind === "code" || value === undefined) end("n", "", "");
      else end("v", "", show(value, 2));
    } catch (thrown) {
      let parts = ["Error", "the script threw a value that cannot be shown", ""];
      try {
        nameMissingTool(thrown);
        parts = thrown instanceof Error
          ? [String(thrown.name), String(thrown.message), String(thrown.stack ?? "")]
          : ["Error", describe(thrown), ""];
      } finally {
        end("e", parts[0], parts[1], parts[2]);
      }
    }
  }

  return { begin, watch, settle };
};
