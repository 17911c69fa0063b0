// Stands before the slice of a commit's tests, and notes what they do with one function. The test runner, its assertions
// and its mocks are stand-ins that accept anything. src/witness/synthesis/recording/ prepares the slice and reads the notes.
{
  /** More would not fit in one outcome. */
  const MOST_NOTES = 300;

  /** Virtual time for a test's timers to run out. */
  const LONGEST_TEST = 20_000;

  /** How deep in an argument callbacks are looked for. */
  const DEEPEST_CALLBACK = 2;

  /** A spy repeats its last answer, which will do for a callback's later calls. */
  const MOST_ANSWERS = 8;

  const RUNNER_GLOBALS = `describe context suite it test specify before after beforeEach afterEach beforeAll afterAll
    expect assert ok equal strictEqual deepEqual notEqual notStrictEqual QUnit jest vi sinon chai`;

  // A test may replace it.
  const { setTimeout: startTimer } = /** @type {any} */ (globalThis);
  // An isolate loads this once for each test, and only the first finds the clock as it was.
  /** @type {() => number} */
  const readClock = (/** @type {any} */ (globalThis).$readClock ??= Date.now);

  /** @type {(note: object) => void} */
  let report = () => {};
  let [dueTest, noteCount, useCount, depth] = [0, 0, 0, 0];

  /** How far fake timers have moved the clock. */
  let advanced = 0;
  Date.now = () => readClock() + advanced;

  /** @type {string | undefined} The time that a test set the clock to. */
  let setTime;

  let hasVariables = false;

  const [tools, mocks, watched] = [new WeakSet(), new WeakSet(), new WeakSet()];

  /** @type {Map<Function, { number: number, turns: number }>} Those that the function has been given. */
  const callbacks = new Map();

  /** @type {[number, number] | null} The number and the turn of the callback that is running. */
  let within = null;

  /** @type {WeakMap<Function, Function>} The tests' own functions, by what stands in for each. */
  const originals = new WeakMap();

  /** @type {(time: number) => Promise<void>} */
  const sleep = (time) => new Promise((resume) => startTimer(resume, time));

  /**
   * The value with a description in place of each function, since a function is encoded without its source.
   * @param {any} value
   * @param {number} levels
   * @returns {any}
   */
  const described = (value, levels) => {
    if (tools.has(value)) throw new TypeError("it comes from a package that was left out");
    if (typeof value === "function") {
      if (!callbacks.has(value)) callbacks.set(value, { number: callbacks.size + 1, turns: 0 });
      const source = `${originals.get(value) ?? value}`.replaceAll("$noted(", "(");
      return { $callback: callbacks.get(value)?.number, source: mocks.has(value) ? null : source };
    }
    const isPlain = Array.isArray(value) || (value && Object.getPrototypeOf(value) === Object.prototype);
    if (!isPlain || levels < 0) return value;
    const fields = Object.entries(value).map(([key, field]) => [key, described(field, levels - 1)]);
    if (fields.every(([key, field]) => Object.is(field, value[key]))) return value;
    return Object.assign(Array.isArray(value) ? [] : {}, Object.fromEntries(fields));
  };

  /**
   * Runs one call of a callback and notes how it ends. A spy can then answer alike, without what the callback closes over.
   * @param {Function} callback
   * @param {() => unknown} run
   */
  const noteAnswer = (callback, run) => {
    const known = callbacks.get(callback);
    if (!known || known.turns >= MOST_ANSWERS || noteCount >= MOST_NOTES) return run();
    const [turn, start] = [known.turns++, Date.now()];
    /** @type {(ending: string, value: unknown) => void} */
    const note = (ending, value) => {
      try {
        report({ callback: known.number, turn, ending, value, after: Date.now() - start });
        noteCount++;
      } catch {
        // It is too large, and the spy has fewer answers.
      }
    };
    const messageOf = (/** @type {any} */ error) => (typeof error?.message === "string" ? error.message : "failed");
    const outer = within;
    try {
      within = [known.number, turn];
      const answer = run();
      if (answer instanceof Promise) {
        answer.then(
          (value) => note("resolved", value),
          (error) => note("rejected", messageOf(error)),
        );
      } else {
        note("returned", answer);
      }
      return answer;
    } catch (error) {
      note("thrown", messageOf(error));
      throw error;
    } finally {
      within = outer;
    }
  };

  /** @param {Function} original */
  const withNotedAnswers = (original) => {
    /** @type {Function} */
    const made = new Proxy(original, {
      apply: (_, receiver, args) => noteAnswer(made, () => Reflect.apply(original, receiver, args)),
    });
    originals.set(made, original);
    return made;
  };

  /**
   * Makes a function that notes the steps of one use. After a step that cannot be noted, the rest would be another scene.
   * @returns {(kind: string, args: ArrayLike<unknown>, member?: string) => void}
   */
  const startUse = () => {
    const use = useCount++;
    let isBroken = false;
    return (kind, args, member = "") => {
      if (isBroken || noteCount >= MOST_NOTES) return;
      try {
        const env = hasVariables ? { .../** @type {any} */ (globalThis).process.env } : null;
        const world = { env, now: setTime ?? null };
        report({ use, kind, member, at: Date.now(), world, within, args: described(Array.from(args), DEEPEST_CALLBACK) });
        noteCount++;
      } catch {
        isBroken = true;
      }
    };
  };

  /**
   * @param {any} made what the function returned
   * @param {ReturnType<typeof startUse>} note
   */
  const watchResult = (made, note) => {
    /** @type {any} */
    const proxy = new Proxy(made, {
      apply(_, receiver, args) {
        note("call", args);
        return Reflect.apply(made, receiver, args);
      },
      get(_, key) {
        const member = made[key];
        if (typeof key !== "string" || member === Reflect.get(Function.prototype, key)) return member;
        if (typeof member !== "function") {
          note("get", [], key);
          return member;
        }
        return (/** @type {unknown[]} */ ...args) => {
          note("method", args, key);
          const result = member.apply(made, args);
          return result === made ? proxy : result;
        };
      },
      set: (_, key, value) => Reflect.set(made, key, value),
    });
    watched.add(proxy);
    return proxy;
  };

  /**
   * Runs one call of the function. What it passes to itself is its own business.
   * @param {ArrayLike<unknown>} args
   * @param {boolean} isNew
   * @param {() => any} run
   * @param {unknown} [instance] what `new` gives unless the function returns an object
   */
  const watchCall = (args, isNew, run, instance) => {
    if (depth > 0) return run();
    const note = startUse();
    note(isNew ? "new" : "first", args);
    depth++;
    try {
      const result = run();
      const made = isNew && Object(result) !== result ? instance : result;
      const hasMethods = Object(made) === made && Object.values(made).some((member) => typeof member === "function");
      return isNew || hasMethods || typeof made === "function" ? watchResult(made, note) : made;
    } finally {
      depth--;
    }
  };

  /** @type {(target: any) => Function} */
  const watchFunction = (target) =>
    new Proxy(target, {
      apply: (_, receiver, args) => watchCall(args, false, () => Reflect.apply(target, receiver, args)),
      construct: (_, args, maker) => watchCall(args, true, () => Reflect.construct(target, args, maker)),
    });

  /**
   * A test may fail or throw here, where nothing is really asserted.
   * @param {Function} body
   * @param {unknown[]} args
   */
  const runBody = (body, args) => {
    try {
      Promise.resolve(body.apply(tool("context"), args)).catch(() => {});
    } catch {
      // What it did until then has been noted.
    }
  };

  /**
   * What a mock does once a method such as `mockResolvedValue` has been given this.
   * @param {string} method
   * @param {any} given
   * @returns {Function | undefined}
   */
  const behaviourOf = (method, given) => {
    if (/^(mockReturnValue|returns)/.test(method)) return () => given;
    if (/^(mockResolvedValue|resolves)/.test(method)) return () => Promise.resolve(given);
    if (/^(mockRejectedValue|rejects)/.test(method)) return () => Promise.reject(given);
    return method.startsWith("mockImplementation") ? given : undefined;
  };

  /** @param {unknown} implementation */
  const mock = (implementation) => {
    let usual = typeof implementation === "function" ? implementation : () => {};
    /** @type {Function[]} */
    const once = [];
    const answer = (/** @type {unknown[]} */ ...args) => noteAnswer(made, () => (once.shift() ?? usual)(...args));
    /** @type {any} */
    const made = new Proxy(answer, {
      get(target, key) {
        if (key in target || key === "then" || typeof key === "symbol") return Reflect.get(target, key);
        if (!/^mock[A-Z]|^(returns|resolves|rejects|throws)/.test(key)) return tool(key);
        return (/** @type {unknown} */ given) => {
          const behaviour = behaviourOf(key, given);
          if (behaviour && key.endsWith("Once")) once.push(behaviour);
          else usual = behaviour ?? usual;
          return made;
        };
      },
    });
    mocks.add(made);
    return made;
  };

  /** @param {Date} time */
  const setClock = (time) => {
    if (Number.isNaN(time.getTime())) return;
    [setTime, advanced] = [time.toISOString(), time.getTime() - readClock()];
  };

  /**
   * The rows that `each` is given: as a list, or as a template whose first line names the columns.
   * @param {any[] & { raw?: string[] }} table
   * @param {unknown[]} cells
   */
  const rowsOf = (table, cells) => {
    if (!table.raw) return table;
    const columns = table.raw[0].split("|").map((column) => column.trim());
    const row = (/** @type {number} */ start) => Object.fromEntries(columns.map((column, at) => [column, cells[start + at]]));
    return Array.from({ length: cells.length / columns.length }, (_, index) => row(index * columns.length));
  };

  /**
   * @param {string} name
   * @param {any[]} args
   * @param {any[]} [rows] the table that an earlier call of the chain was given, as in `each(rows).test(title, body)`
   */
  const callTool = (name, args, rows) => {
    const [first, second] = args;
    if (/^(fn|spy|stub|fake|createSpy)$/.test(name)) return mock(first);
    if (name === "macro") return first.exec ?? first;
    if (typeof first === "number" && /^(delay|sleep|wait|setTimeout|tickAsync|advanceTimersByTimeAsync)$/.test(name)) {
      return sleep(first);
    }
    if (typeof first === "number" && /^(tick|advanceTimersByTime)$/.test(name)) advanced += first;
    if (/^run(All|OnlyPending)(Timers(Async)?)?$/.test(name)) advanced += LONGEST_TEST;
    if (/^(setSystemTime|useFakeTimers)$/.test(name)) setClock(new Date(first?.now ?? first));
    if (name === "stubEnv" && hasVariables) /** @type {any} */ (globalThis).process.env[first] = second;
    if (rows && typeof second === "function") return rows.forEach((row) => runBody(second, Array.isArray(row) ? row : [row]));
    if (Array.isArray(first) && (args.length === 1 || "raw" in first)) return tool(name, rowsOf(first, args.slice(1)));
    const isBody = (/** @type {any} */ arg) =>
      typeof arg === "function" && ![tools, mocks, watched].some((known) => known.has(arg));
    const at = args.findIndex(isBody);
    // A macro is given the arguments that follow it.
    if (at >= 0 && !name.startsWith("after")) runBody(args[at], [tool("t"), ...args.slice(at + 1)]);
    return tool(name);
  };

  /**
   * Stands for anything that a runner or a package gives. Its name says what a call of it is for.
   * @param {string} name
   * @param {any[]} [rows]
   * @returns {any}
   */
  const tool = (name, rows) => {
    const made = new Proxy(function () {}, {
      get(_, key) {
        if (key === Symbol.toPrimitive) return () => "";
        if (key === "prototype") return _.prototype;
        return key === "then" || typeof key === "symbol" ? undefined : tool(key, rows);
      },
      apply: (_, __, args) => callTool(name, args, rows),
      construct: () => tool(name),
    });
    tools.add(made);
    return made;
  };

  for (const name of RUNNER_GLOBALS.split(/\s+/)) Reflect.set(globalThis, name, tool(name));
  Object.defineProperty(Object.prototype, "should", { get: () => tool("should"), set() {}, configurable: true });
  Object.assign(globalThis, {
    $tool: tool,
    $orTool(/** @type {() => unknown} */ make) {
      try {
        return make();
      } catch {
        return tool("value");
      }
    },
    $noted: withNotedAnswers,
    $watchCall: watchCall,
    $watchFunction: watchFunction,
    $isDue: (/** @type {number} */ test) => test === dueTest,
    /** @type {(tests: Function, spy: typeof report, test: number, hasEnv: boolean) => Promise<void>} */
    $record(tests, spy, test, hasEnv) {
      [report, dueTest, hasVariables] = [spy, test, hasEnv];
      runBody(tests, []);
      return sleep(LONGEST_TEST);
    },
  });
}
