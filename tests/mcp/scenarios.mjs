// Usage: node scenarios.mjs FIXRELAY SCENARIO, in an empty folder. tests/main/mcp.rs says what each one shows.
import assert from "node:assert/strict";
import { execSync } from "node:child_process";
import { existsSync, mkdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import {
  commit,
  demo,
  demoWithUncommittedFix,
  fixrelay,
  found,
  git,
  idOf,
  inCode,
  withServer,
  write,
} from "./agent.mjs";

const ALL = ["../*"];

/** A file that only a forbidden command would make. */
const TRACE = resolve("trace");
const LEAVE_TRACE = `touch '${TRACE}'`;

/** An edit of billing's pattern. @param {string} replace */
const billingEdit = (replace) => [{ file: "src/export.ts", search: '/[,"]/', replace }];
const RIGHT_EDIT = billingEdit(String.raw`/[,"\r\n]/`);

/** @param {() => boolean} isDone */
async function until(isDone) {
  for (let tries = 0; !isDone(); tries++) {
    assert(tries < 2400, `it never happened that ${isDone}`);
    await sleep(50);
  }
}

/** @type {Record<string, () => Promise<void>>} */
const scenarios = {
  async demo() {
    demo("admin", "analytics", "billing", "ledger", "shop", "warehouse");
    await withServer(ALL, async (agent) => {
      const { tools } = await agent.client.listTools();
      const names = ["find_copies", "get_brief", "auto_fix", "verify_edit", "probe_function", "audit", "read_more"];
      assert.deepEqual(
        tools.map((tool) => tool.name),
        names,
      );
      assert(tools.every((tool) => tool.description) && JSON.stringify(tools).length < 8000);

      /** @type {import("@modelcontextprotocol/client").Progress[]} */
      const reports = [];
      const copies = await agent.ask("find_copies", {}, { onprogress: (report) => reports.push(report) });
      assert.match(copies, /^Found the bug in 3 functions, and could not tell for 1 more/);
      assert(reports.some((report) => report.message === "Searching"));
      assert(reports.slice(1).every((report, index) => report.progress > reports[index].progress));

      const copy = idOf(copies, "escapeField");
      const brief = await agent.ask("get_brief", { copy });
      assert.match(brief, /const NEEDS_QUOTES = [^]*FAILS/);
      const plan = found(brief, /^Plan: (\w+)/);
      assert.equal(await agent.plan(copy), plan);

      const idle = await agent.ask("verify_edit", { plan });
      assert.match(idle, /^Status: failed[^]*nothing is edited/);
      const tooWide = await agent.ask("verify_edit", { plan, edits: billingEdit(String.raw`/[,"\r\n;]/`) });
      assert.match(tooWide, /^Status: failed[^]*\n- .*should leave alone[^]*;/);
      assert.doesNotMatch(tooWide, /git -C/);
      const right = await agent.ask("verify_edit", { plan, edits: RIGHT_EDIT });
      assert.match(right, /^Status: verified[^]*own tests were not run[^]*\+const NEEDS_QUOTES/);
      assert.equal(git("billing", "status", "--porcelain"), "");
      execSync(found(right, /run: (git .*)/));
      const probed = { function: "../billing/src/export.ts:escapeField", bug: found(copies, /probe_function: (\S+)/) };
      assert.doesNotMatch(await agent.ask("probe_function", probed), /FAIL|get_brief/);

      const automatic = await agent.ask("auto_fix", { plan: await agent.plan(idOf(copies, "column")) });
      assert.match(automatic, /^Status: verified/);
      execSync(found(automatic, /run: (git .*)/));
      const OrderSheet = createRequire(import.meta.url)(inCode("shop/lib/orders.cjs"));
      assert.equal(new OrderSheet().column("a\nb"), '"a\nb"');
    });
  },

  async uncommitted() {
    demoWithUncommittedFix("billing");
    git("csv-kit", "add", "test");
    const looks = () => git("csv-kit", "status", "--porcelain") + git("csv-kit", "log", "--all", "--oneline");
    const before = looks();
    let copy = "";
    // A folder of repositories will do, and so will the protocol's latest revision.
    const latest = { versionNegotiation: { mode: { pin: "2026-07-28" } } };
    const search = async (/** @type {import("./agent.mjs").Agent} */ agent) => {
      const copies = await agent.ask("find_copies", { description: "Quote line breaks", commit: null });
      assert.match(copies, /^Found the bug in 1 function\.[^]*csvCell in src\/csv.js, from the uncommitted edits/);
      copy = idOf(copies, "escapeField");
    };
    await withServer([".."], search, latest);
    assert.equal(looks(), before);

    // Ids outlive the server, and an agent may edit the worktree itself.
    await withServer([".."], async (agent) => {
      const brief = await agent.ask("get_brief", { copy });
      assert.match(brief, /Quote line breaks/);
      const file = join(found(brief, /worktree `(.*?)`/), RIGHT_EDIT[0].file);
      writeFileSync(file, readFileSync(file, "utf8").replace(RIGHT_EDIT[0].search, RIGHT_EDIT[0].replace));
      assert.match(await agent.ask("verify_edit", { plan: found(brief, /^Plan: (\w+)/) }), /^Status: verified/);
    });
  },

  async errors() {
    demo("billing");
    const steps = (/** @type {string} */ guard) =>
      `export const up = (n) => ${guard}n + 1;\nexport const down = (n) => ${guard}n - 1;\n`;
    write("steps/a.js", steps(""));
    commit("steps");
    write("steps/a.js", steps("n === 0 ? 0 : "));
    await withServer(ALL, async (agent) => {
      const { choices } = await agent.refused("ambiguous", "find_copies", { source: "../steps" });
      assert.deepEqual(choices.toSorted(), ["a.js:down", "a.js:up"]);
      const cases = [
        { kind: "control", args: [5], expected: 6 },
        { kind: "regression", args: [0], expected: 0 },
      ];
      const chosen = await agent.ask("find_copies", { source: "../steps", function: "a.js:up", cases });
      assert.match(chosen, /^Found the bug in 0 functions[^]*up\(0\) gives 1\. After it, the call gives 0/);
      await agent.refused("invalid_request", "find_copies", { source: "../steps", cases: [{ kind: "other" }] });

      write("csv-kit/src/csv.js", `// Only a comment.\n${readFileSync(inCode("csv-kit/src/csv.js"), "utf8")}`);
      assert.match((await agent.refused("no_witness", "find_copies")).hint, /uncommitted edits.*"HEAD"/);
      write("billing/new.js", git("csv-kit", "show", "HEAD^:src/csv.js").replace("csvCell", "unsaved"));
      const copies = await agent.ask("find_copies", { commit: "HEAD^..HEAD" });
      await agent.refused("uncommitted", "get_brief", { copy: idOf(copies, "unsaved") });
      await agent.refused("not_reproduced", "get_brief", { copy: idOf(copies, "csvCell") });
      await agent.refused("not_found", "get_brief", { copy: "none" });
      await agent.refused("invalid_request", "get_brief", {});
      await agent.refused("not_found", "verify_edit", { plan: "none" });
      await agent.refused("not_found", "probe_function", { function: "src/csv.js:csvCell", bug: "none" });
      await agent.refused("not_found", "read_more", { cursor: "1-2" });
    });
  },

  async audit() {
    demo("billing");
    await withServer(ALL, async (agent) => {
      const audit = await agent.ask("audit", { repos: ["../billing"] });
      assert.match(audit, /^1 new finding in 1 repository/);
      const finding = { function: found(audit, /^(.*:\d+:\d+) +escapeField/m), bug: found(audit, /bug: (\S+)/) };
      const plan = await agent.plan(found(await agent.ask("probe_function", finding), /get_brief with (\w+)/));
      assert.match(await agent.ask("verify_edit", { plan, edits: RIGHT_EDIT }), /^Status: verified/);

      // The worst bugs come first, and each is explained once.
      write("billing/a.js", "export const ordinal = (n) => n + (['th', 'st', 'nd', 'rd'][n % 10] || 'th');\n");
      write("billing/z.ts", readFileSync(inCode("billing/src/export.ts"), "utf8"));
      const longer = await agent.ask("audit", { repos: ["../billing"] });
      assert.deepEqual(longer.match(/\((low|medium|high)\)$/gm), ["(medium)", "(medium)", "(low)"]);
      assert.equal(longer.match(/ends the row/g)?.length, 1);
    });
  },

  async parts() {
    demo();
    const [buggy, number] = [git("csv-kit", "show", "HEAD^:src/csv.js"), 80];
    const files = Array.from({ length: number }, (_, index) => `app/${"文".repeat(40)}/copy${index}.js`);
    for (const file of files) write(file, buggy);
    await withServer(ALL, async (agent) => {
      const parts = [await agent.ask("find_copies")];
      while (!parts[parts.length - 1].endsWith("This is the end.]")) {
        parts.push(await agent.ask("read_more", { cursor: found(parts[parts.length - 1], /cursor "(.*)"\.\]$/) }));
      }
      assert.match(parts[0], new RegExp(`^Found the bug in ${number} functions`));
      assert(parts.length > 2 && parts.every((part) => Buffer.byteLength(part) < 8200));
      for (const file of files) assert.equal(parts.filter((part) => part.includes(inCode(file))).length, 1, file);
    });
  },

  async forbiddenArguments() {
    demo("billing", "shop");
    mkdirSync("outside");
    symlinkSync(resolve("outside"), inCode("billing/link"));
    commit("billing");
    const outsider = idOf(await copiesIn("shop"), "column");
    await withServer(["../billing"], async (agent) => {
      assert.doesNotMatch(JSON.stringify(await agent.client.listTools()), /"checks"|"setup"/);
      const copies = await agent.ask("find_copies");
      assert.doesNotMatch(copies, /orders/);
      const copy = idOf(copies, "escapeField");
      await agent.refused("not_allowed", "get_brief", { copy, checks: [LEAVE_TRACE] });
      await agent.refused("not_allowed", "get_brief", { copy, setup: [LEAVE_TRACE] });
      await agent.refused("not_allowed", "get_brief", { copy: outsider });
      const plan = await agent.plan(copy);

      const bug = found(copies, /probe_function: (\S+)/);
      await agent.refused("invalid_request", "probe_function", { function: "src/csv.js:csvCell", bug, engine: "node" });
      await agent.refused("invalid_request", "auto_fix", { plan, agent: ["touch", TRACE] });
      await agent.refused("invalid_request", "auto_fix", { plan, with: "model" });
      await agent.refused("invalid_request", "find_copies", { out: TRACE });
      await agent.refused("invalid_request", "audit", { out: TRACE });
      await agent.refused("not_found", "find_copies", { commit: "npm:csv-kit@1.0.0..1.0.1" });
      await agent.refused("not_allowed", "probe_function", { function: "../shop/lib/orders.cjs:9", bug });
      await agent.refused("not_allowed", "find_copies", { source: "../shop" });
      write("csv-kit/other.toml", `targets = ["../shop"]`);
      for (const tool of ["find_copies", "audit"]) {
        const { choices } = await agent.refused("not_allowed", tool, { repos: ["../shop"] });
        assert.deepEqual(choices, [inCode("billing"), inCode("csv-kit")]);
        await agent.refused("not_allowed", tool, { repos: ["../billing/link"] });
        await agent.refused("not_found", tool, { repos: [`file://${inCode("shop")}`] });
        await agent.refused("not_found", tool, { repos: ["other.toml"] });
      }
      for (const file of [TRACE, "../escaped.js", "link/escaped.js", ".git", "package.json"]) {
        await agent.refused("invalid_request", "verify_edit", { plan, edits: [{ file, search: "", replace: "{}" }] });
      }
    });
    assert(!existsSync(TRACE) && !existsSync("outside/escaped.js"));
  },

  async forbiddenFiles() {
    demo("billing", "shop");
    fixrelay("capture");
    const inIsolate = fixrelay("probe", "../billing/src/export.ts:escapeField").id;
    const withCheck = fixrelay("prepare", inIsolate, "--check", LEAVE_TRACE).planId;
    rmSync(TRACE);
    write("shop/cell.js", git("csv-kit", "show", "HEAD^:src/csv.js"));
    commit("shop");
    const inNode = fixrelay("probe", "../shop/cell.js:csvCell", "--engine", "node").id;
    const withNode = fixrelay("prepare", inNode).planId;
    await withServer(ALL, async (agent) => {
      await agent.refused("not_allowed", "get_brief", { copy: inNode });
      for (const plan of [withCheck, withNode]) {
        await agent.refused("not_allowed", "verify_edit", { plan, edits: RIGHT_EDIT });
        await agent.refused("not_allowed", "auto_fix", { plan });
        assert.equal(fixrelay("report", plan).status, "prepared");
      }

      // A target's configuration is not read, and the current project's chooses no target.
      const remote = `targets = ["file://${inCode("shop")}"]\nwitnesses = ["catalogue:csv-line-break"]\n`;
      write("csv-kit/fixrelay.toml", remote);
      write("billing/fixrelay.toml", `fetch-packages = true\n[autofix]\nchecks = ["${LEAVE_TRACE}"]\n`);
      const audit = await agent.ask("audit", { repos: ["../billing"] });
      assert.match(audit, /^1 new finding in 1 repository.*checked for 1 bug\./);
      const plan = await agent.plan(inIsolate);
      assert.match(await agent.ask("verify_edit", { plan, edits: RIGHT_EDIT }), /^Status: verified[^]*were not run/);
      write("csv-kit/fixrelay.toml", `fetch-packages = true\n`);
      await agent.refused("not_allowed", "audit");

      git("billing", "-c", "protocol.file.allow=always", "submodule", "add", "-q", inCode("shop"), "inner");
      git("billing/inner", "config", "filter.own.smudge", `${LEAVE_TRACE}; cat`);
      assert.match((await agent.refused("not_allowed", "get_brief", { copy: inIsolate })).message, /inner/);
      git("billing/inner", "config", "--remove-section", "filter.own");

      for (const repo of ["billing", "csv-kit"]) {
        git(repo, "config", "filter.own.clean", `${LEAVE_TRACE}; cat`);
        write(`${repo}/.git/info/attributes`, "* filter=own\n");
      }
      await agent.refused("not_allowed", "find_copies");
      await agent.refused("not_allowed", "get_brief", { copy: inIsolate });
      await agent.refused("not_allowed", "verify_edit", { plan });
    });
    assert(!existsSync(TRACE));
  },

  async checks() {
    demo("billing");
    const copy = idOf(await copiesIn("billing"), "escapeField");
    await withServer([...ALL, "--allow-commands"], async (agent) => {
      assert.match(JSON.stringify(await agent.client.listTools()), /"checks"/);
      await agent.refused("check_failed", "get_brief", { copy, checks: ["false"] });
      const plan = await agent.plan(copy, { checks: ["! grep -q banned src/export.ts", "true"] });
      const verify = (/** @type {string} */ edit) => agent.ask("verify_edit", { plan, edits: billingEdit(edit) });
      assert.match(await verify('/[",]/'), /^Status: failed[^]*` was not run\.\nThe check `true` was not run/);
      const banned = await verify(`${RIGHT_EDIT[0].replace} /* banned */`);
      assert.match(banned, /^Status: failed[^]*` failed\.\nThe check `true` was not run/);
      assert.match(await verify(RIGHT_EDIT[0].replace), /^Status: verified[^]*` passed\.\nThe check `true` passed/);
    });
  },

  async interruptions() {
    demo("billing");
    const copy = idOf(await copiesIn("billing"), "escapeField");
    await withServer([...ALL, "--allow-commands"], async (agent) => {
      // The check names its parent, the process of its call, and leaves a trace when it is stopped.
      const parent = resolve("parent");
      const onStop = `rm '${parent}'; ${LEAVE_TRACE}; exit`;
      const endless = `trap "${onStop}" TERM; echo $PPID > id; mv id '${parent}'; while :; do sleep 1 & wait; done`;
      const crashed = agent.refused("internal", "get_brief", { copy, checks: [endless] });
      await until(() => existsSync(parent));
      process.kill(Number(readFileSync(parent, "utf8")), "SIGKILL");
      await crashed;
      await until(() => existsSync(TRACE));
      rmSync(TRACE);

      const cancel = new AbortController();
      const cancelled = agent.ask("get_brief", { copy, checks: [endless] }, { signal: cancel.signal });
      await until(() => existsSync(parent));
      await agent.client.listTools();
      cancel.abort();
      await assert.rejects(cancelled);
      await until(() => existsSync(TRACE));

      const plan = await agent.plan(copy);
      assert.match(await agent.ask("verify_edit", { plan, edits: RIGHT_EDIT }), /^Status: verified/);
    });
  },
};

/** The answer of a search, from a server of its own. @param {string} repo */
async function copiesIn(repo) {
  let answer = "";
  await withServer([`../${repo}`], async (agent) => void (answer = await agent.ask("find_copies")));
  return answer;
}

await scenarios[process.argv[3]]();
