// The console in Chromium, on replicas that share Redis, behind a proxy that ends TLS.
// Usage: node console.js POSTERN [PART OF A CHECK'S NAME]
import assert from "node:assert/strict";
import { AsyncLocalStorage } from "node:async_hooks";
import { execFileSync } from "node:child_process";
import { readFileSync, readdirSync } from "node:fs";
import { join, resolve } from "node:path";
import { chromium } from "playwright-core";
import { Gateway, PATIENCE, fakeGithubToken, until } from "./console/gateway.js";

const [program, only = ""] = process.argv.slice(2);
if (!program) {
  console.error("usage: node console.js POSTERN [PART OF A CHECK'S NAME]");
  process.exit(2);
}
for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => process.exit(1));

const gateway = new Gateway(resolve(program));
await gateway.start();
const executablePath = process.env.CHROMIUM ?? execFileSync("sh", ["-c", "command -v chromium"]).toString().trim();
const first = await gateway.replica("first");
const [second, third, browser, admin, approver, viewer, readersAdmin] = await Promise.all([
  gateway.replica("second"),
  gateway.replica("third"), // to be paused and restarted
  chromium.launch({ executablePath }),
  gateway.postern("admin-token", "ada", "--role", "admin"),
  gateway.postern("admin-token", "alice", "--role", "approver"),
  gateway.postern("admin-token", "victor", "--role", "viewer"),
  gateway.postern("admin-token", "rita", "--role", "admin", "--profile", "reader"),
]);
const context = await browser.newContext({ ignoreHTTPSErrors: true, permissions: ["clipboard-read", "clipboard-write"] });
context.setDefaultTimeout(PATIENCE);

// What no page may ever do.
const faults = [];
context.on("weberror", (error) => faults.push(error.error().stack));
context.on("dialog", (dialog) => faults.push(`a script ran: ${dialog.message()}`) && dialog.dismiss());
context.on("console", (message) => /Content Security|Trusted/.test(message.text()) && faults.push(message.text()));
context.on("request", (request) => /^(https:\/\/127\.0\.0\.1:|data:)/.test(request.url()) || faults.push(`loaded ${request.url()}`));

const press = (within, name) => within.getByRole("button", { name, exact: true }).click();
const follow = (within, name) => within.getByRole("link", { name, exact: true }).first().click();
const see = (within, text) => within.getByText(text).first().waitFor();
const region = (page, name) => page.getByRole("region", { name, exact: true });
const row = (page, text) => page.locator(".rows li", { hasText: text });
const lines = (page) => page.locator(".lines tbody tr");
const fact = (page, name) => page.locator(`dt:text-is("${name}") + dd`).innerText();
const hasCount = (locator, count) => until(`there are ${count} of ${locator}`, async () => (await locator.count()) === count);
const times = (count, make) => Promise.all(Array.from({ length: count }, (_, index) => make(index)));

const pagesOfCheck = new AsyncLocalStorage();

// Each tab has a sessionStorage, and so a person, of its own.
async function open(token, hash, replica = first, width = 1280) {
  const page = await context.newPage();
  pagesOfCheck.getStore().push(page);
  await page.setViewportSize({ width, height: 800 });
  await page.goto(`${replica.url}#${hash}`);
  if (token) {
    await signIn(page, token);
    await page.locator("main h1").waitFor();
  }
  return page;
}

async function signIn(page, token) {
  await page.getByLabel("Token").fill(token);
  await page.keyboard.press("Enter");
}

const audited = (query, count, replica = first) =>
  until(`the audit has ${count} for ${query}`, async () => (await replica.api(admin, "GET", `search?limit=500&${query}`)).json.lines.length >= count);

const withdrawals = [];

// Sends a request that has to wait for a person.
async function hold(token, path, { replica = first, body } = {}) {
  const withdrawal = new AbortController();
  withdrawals.push(withdrawal);
  const outcome = replica.send(token, "POST", `http://ask.test${path}`, { body, signal: withdrawal.signal });
  const { id } = await until(`${path} is held`, async () =>
    (await first.api(admin, "GET", "approvals")).json.find(({ url }) => url.endsWith(path.split("?")[0])),
  );
  return { id, outcome, withdraw: () => withdrawal.abort() };
}

async function grant(token, path, lasting, replica = first) {
  const { id, outcome } = await hold(token, path, { replica });
  await first.api(approver, "POST", `approvals/${id}`, { decision: "allow", for: lasting });
  assert.equal(await outcome, "allowed");
  return id;
}

// The request of each line, from this page to the last.
async function readAllPages(page, between = async () => {}) {
  const seen = [];
  for (;;) {
    await see(page, "on this page");
    seen.push(...(await lines(page).locator("code").allInnerTexts()));
    if (!(await page.getByRole("link", { name: "Older" }).count())) return seen;
    await between();
    const old = await page.locator("main h1").elementHandle();
    await follow(page, "Older");
    await old.waitForElementState("hidden");
  }
}

async function assertFits(page) {
  assert.ok(await page.locator("html").evaluate((html) => html.scrollWidth <= html.clientWidth), `${page.url()} is too wide`);
}

// These hold no request, so they can run beside those that do.
const reading = {
  async "a wrong token, or one in curly quotes, is called wrong"() {
    const page = await open(null, "overview");
    await signIn(page, "nonsense");
    await see(page, "The token is wrong.");
    await signIn(page, `“${admin}”`);
    await see(page, "The token is wrong: it has curly quotes");
    await signIn(page, admin);
    await see(page, "ada · admin");
    await press(page, "Sign out");
    assert.equal(await page.locator("main").innerText(), "");
    await page.reload();
    await page.getByLabel("Token").waitFor();
  },

  async "an agent that was busy a while ago is found"() {
    await times(3, (index) => first.send(gateway.agent("early"), "GET", `http://docs.test/early/${index}`));
    await times(120, () => first.send(gateway.agent("noisy"), "GET", "http://docs.test/noise"));
    await audited("agent=noisy", 120);
    const page = await open(viewer, "search");
    await page.getByLabel("Agent", { exact: true }).fill("early");
    await press(page, "Search");
    await hasCount(lines(page), 3);
    assert.equal(await lines(page).filter({ hasText: "docs.test/early/" }).count(), 3);
    await page.getByLabel("Before (UTC)").fill("2020-01-01T00:00");
    await press(page, "Search");
    await see(page, "Nothing matches.");
  },

  async "all findings are there after a burst of refusals, in pages"() {
    const agent = gateway.agent("leaky");
    await times(55, (index) => first.send(agent, "POST", `http://docs.test/leak/${index}`, { body: fakeGithubToken() }));
    for (let burst = 0; burst < 6; ++burst) await times(90, () => first.send(agent, "GET", "http://other.test/burst"));
    await audited("agent=leaky&code=no_rule", 500);
    const page = await open(viewer, "search?agent=leaky");
    await page.getByLabel("Result").selectOption("With findings");
    await press(page, "Search");
    assert.equal(new Set(await readAllPages(page)).size, 55);
  },

  async "passed, redacted and blocked differ, and not by colour alone"() {
    const secret = fakeGithubToken();
    for (const host of ["warn", "redact", "docs"]) await first.send(gateway.agent("mixed"), "POST", `http://${host}.test/x`, { body: `key ${secret}` });
    await audited("agent=mixed", 3);
    const page = await open(viewer, "search?agent=mixed&detector=github_token");
    await hasCount(lines(page), 3);
    assert.deepEqual(await page.locator(".lines .badge").allInnerTexts(), ["■ Secret blocked", "◐ Secret redacted", "▲ Secret passed"]);
    await follow(page, "POST warn.test/x");
    assert.match(await fact(page, "Result"), /Treat the secret as leaked/);
    assert.equal(await fact(page, "Where"), "body");
    assert.ok(!(await page.content()).includes(secret.slice(4, 20)));
  },

  async "a secret that has left in an unfinished request is shown, and so is a crash"() {
    const doomed = await gateway.replica("doomed");
    const upload = await doomed.begin(gateway.agent("streamer"), "http://warn.test/stream");
    upload.write("first\n");
    await audited("agent=streamer&event=open", 1, doomed);
    upload.write(`${fakeGithubToken()}${"\n".repeat(2000)}`);
    await audited("agent=streamer&event=open&result=passed", 1, doomed);
    await doomed.crash();
    await doomed.start();
    const page = await open(viewer, "overview", doomed);
    await see(region(page, "Not in the totals"), "A crash: the proxy's process has ended");
    await follow(page, "an unfinished request to warn.test");
    await see(region(page, "Unfinished"), "Secret passed");
    await see(region(page, "Findings"), "github_token");
    await doomed.stop();
  },

  async "a secret is followed by its fingerprint, and a request found by its path or a pasted URL"() {
    const body = fakeGithubToken();
    for (const url of ["warn.test/one", "docs.test/two"]) await first.send(gateway.agent("spreader"), "POST", `http://${url}`, { body });
    await first.send(gateway.agent("spreader"), "POST", "http://docs.test/three", { body: fakeGithubToken() });
    await audited("agent=spreader", 3);
    const page = await open(viewer, "search?agent=spreader&path=one");
    await hasCount(lines(page), 1);
    await follow(page, "POST warn.test/one");
    await follow(page, await fact(page, "Fingerprint"));
    await hasCount(lines(page), 2);
    await page.getByLabel("Host contains").fill("http://docs.test/two");
    await press(page, "Search");
    await hasCount(lines(page), 1);
  },

  async "the rule suggested for a refused write is narrow"() {
    assert.equal(await first.send(gateway.agent("writer"), "POST", "http://api.test/repos/acme/app/issues/7"), "no_rule");
    await audited("agent=writer", 1);
    const rule = "- allow: 'POST http://api.test/repos/acme/app/issues/7'";
    const page = await open(viewer, "overview");
    await see(region(page, "Most refused hosts"), rule);
    await follow(region(page, "Most refused hosts"), "api.test");
    await follow(page, "POST api.test/repos/acme/app/issues/7");
    assert.equal((await fact(page, "Would allow it")).split("\n")[0], rule);
  },

  async "a paused proxy is not called live, and the page recovers"() {
    const page = await open(viewer, "waiting", third);
    await see(page.locator("#status"), "Live");
    third.signal("SIGSTOP");
    try {
      await see(page.locator("#status"), /^Nothing heard since .*\d\d:\d\d:\d\d UTC$/);
    } finally {
      third.signal("SIGCONT");
    }
    await see(page.locator("#status"), "Live");
  },

  async "pages go back through a restart and rotated files, while new lines come in"() {
    const agent = gateway.agent("pager");
    const send = (name) => third.send(agent, "GET", `http://docs.test/${name}/${"x/".repeat(400)}`);
    await times(70, (index) => send(`before-${index}`));
    await audited("agent=pager", 70, third);
    await times(10, (index) => send(`between-${index}`));
    const watching = await open(viewer, "waiting", third);
    await third.stop();
    await see(watching, "Nothing heard since");
    await third.start();
    await times(30, (index) => send(`after-${index}`));
    await audited("agent=pager", 110, third);
    assert.ok(readdirSync(join(gateway.folder, "third", "audit")).length > 2, "no file was rotated");
    const page = await open(viewer, "search?agent=pager", third);
    const seen = await readAllPages(page, () => send("meanwhile"));
    assert.equal(seen.length, 110);
    assert.equal(new Set(seen).size, 110);
    assert.match(seen.map((text) => text.split("/")[1].split("-")[0]).join(" "), /^(after ){30}(between ){10}(before ?){70}$/);
    await audited("agent=pager", 112, third);
    await follow(page, "Newest");
    await see(page, "meanwhile");
    await send("latest");
    await press(page, "Show newer lines");
    await see(lines(page).first(), "latest");
    await see(watching.locator("#status"), "Live");
  },

  async "a search is a link that holds no token"() {
    await first.send(gateway.agent("shared"), "GET", "http://docs.test/shared");
    await audited("agent=shared", 1);
    const master = readFileSync(join(gateway.folder, "first", "admin.token"), "utf8").trim();
    const page = await open(null, `token=${master}`);
    await follow(page, "Search");
    await page.getByLabel("Agent", { exact: true }).fill("shared");
    await page.getByLabel("Host contains").fill("docs");
    await page.keyboard.press("Enter");
    await press(page, "Copy link");
    await see(page, "Copied");
    const copied = await page.evaluate("navigator.clipboard.readText()");
    assert.equal(copied, `${first.url}#search?agent=shared&host=docs`);
    const other = await open(viewer, copied.split("#")[1]);
    await see(other, "GET docs.test/shared");
    await other.goto(`${first.url}#search?since=yesterday`);
    await see(other, "is a time, as in");
  },

  async "totals name their time and replicas, and an audit on standard output says so"() {
    const piped = await gateway.replica("piped", "postern.yaml", "--audit", "-");
    await times(2, () => piped.send(gateway.agent("counted"), "GET", "http://docs.test/"));
    await piped.send(gateway.agent("counted"), "GET", "http://other.test/");
    await audited("agent=counted", 3, piped);
    const { replica } = (await piped.api(viewer, "GET", "me")).json;
    const page = await open(viewer, "overview", piped);
    await see(page, "The audit goes to standard output");
    for (const name of ["Totals", "Busiest agents", "Most refused hosts", "Busiest hosts", "Model usage"]) {
      const coverage = await region(page, name).locator(".coverage").innerText();
      assert.match(coverage, /:\d\d to .*:\d\d UTC/);
      assert.ok(coverage.endsWith(`replica ${replica}`), coverage);
    }
    assert.deepEqual(await page.locator(".tiles strong").allInnerTexts(), ["2", "1", "0", "0", "0"]);
    await piped.stop();
  },
};

const answering = {
  async "Deny acts on the row that was seen, and rows do not move"() {
    const agent = gateway.agent("hasty");
    const above = await hold(agent, "/above");
    const page = await open(approver, "waiting");
    await row(page, "/above").waitFor();
    const seen = await hold(agent, "/seen", { replica: second });
    const boxOf = (path) => row(page, path).getByRole("button", { name: "Deny" }).boundingBox();
    const box = await boxOf("/seen");
    const point = [box.x + box.width / 2, box.y + box.height / 2];
    await page.mouse.move(...point);
    above.withdraw();
    await see(row(page, "/above"), "No longer waiting");
    const later = await hold(agent, "/later");
    await row(page, "/later").waitFor();
    assert.deepEqual(await boxOf("/seen"), box);
    const laterBox = await boxOf("/later");
    await page.mouse.click(...point);
    await see(row(page, "/seen"), "Denied");
    assert.equal(await seen.outcome, "approval_denied");
    assert.deepEqual(await boxOf("/later"), laterBox);
    assert.deepEqual((await first.api(admin, "GET", "approvals")).json.map(({ id }) => id), [later.id]);
    await press(page, "Tidy up");
    await hasCount(row(page, ""), 1);
  },

  async "a double click on Forget takes one grant"() {
    for (const path of ["/twice/a", "/twice/b", "/twice/c"]) await grant(gateway.agent("twice"), path, "session");
    const page = await open(approver, "grants");
    const deletions = [];
    page.on("request", (request) => request.method() === "DELETE" && deletions.push(request.url()));
    await row(page, "/twice/").first().getByRole("button", { name: "Forget" }).dblclick({ delay: 60 });
    await see(page, "Forgotten");
    await page.waitForResponse(/api\/grants$/);
    assert.equal(deletions.length, 1);
    assert.equal(await page.getByRole("alert").count(), 0);
    assert.equal((await first.api(admin, "GET", "grants")).json.filter(({ agent }) => agent === "twice").length, 2);
    await follow(page, "See who changed what");
    await see(lines(page).filter({ hasText: "Forgot a grant" }), "by alice");
  },

  async "grants say whom they cover, who gave them and until when, and go with their run"() {
    const run = await gateway.replica("run", "open.yaml");
    await grant(gateway.agent("granted"), "/for-a-session", "session");
    await grant(gateway.agent("granted"), "/for-ever", "always");
    await grant(null, "/for-a-run", "session", run);
    const page = await open(viewer, "grants", second);
    assert.match(await row(page, "/for-a-session").innerText(), /one session of granted in coder.*\d UTC at the latest\s+Given by alice/);
    assert.match(await row(page, "/for-ever").innerText(), /every agent in coder until it is forgotten\s+Given by alice/);
    await row(page, "/for-a-run").waitFor();
    await run.stop();
    await see(row(page, "/for-a-run"), "No longer applies");
    await page.reload();
    await row(page, "/for-ever").waitFor();
    assert.equal(await row(page, "/for-a-run").count(), 0);
  },

  async "a request names its approver, rule and timing, also when answered at another replica"() {
    const { outcome } = await hold(gateway.agent("asker"), "/who");
    const elsewhere = await open(approver, "", second);
    await press(row(elsewhere, "/who"), "Allow once");
    assert.equal(await outcome, "allowed");
    await audited("agent=asker", 1);
    const page = await open(viewer, "search?agent=asker");
    await follow(page, "POST ask.test/who");
    assert.equal(await fact(page, "Approved by"), "alice");
    assert.match(await fact(page, "Written at"), /postern\.yaml:5$/);
    assert.match(await fact(page, "First byte"), /\d ms$/);
  },

  async "a request under a grant is not called approved"() {
    await grant(gateway.agent("heir"), "/inherited", "session");
    assert.equal(await first.send(gateway.agent("heir"), "POST", "http://ask.test/inherited", { body: "other" }), "allowed");
    await audited("agent=heir", 2);
    const page = await open(viewer, "search?agent=heir&approver=alice");
    await hasCount(lines(page), 2);
    await see(lines(page).last(), "answered by alice");
    await see(lines(page).first(), "under a grant of alice");
    await follow(page, "POST ask.test/inherited");
    assert.match(await fact(page, "Under a grant"), /has not seen this one/);
    await page.goto(`${first.url}#agent?agent=heir`);
    await see(region(page, "Standing"), "heir in coder");
    const scoped = await open(readersAdmin, "agent?agent=heir");
    assert.equal(await scoped.getByRole("button", { name: "Revoke…" }).count(), 0);
  },

  async "a question is read and answered at 375 px, by keyboard alone"() {
    const path = `/narrow/${"long".repeat(30)}`;
    const { outcome } = await hold(gateway.agent("narrow"), path, { body: "word".repeat(60) });
    const page = await open(null, "", first, 375);
    await page.locator("#token:focus").waitFor();
    await page.keyboard.insertText(approver);
    await page.keyboard.press("Enter");
    await see(row(page, path), "This needs a second pair of eyes");
    await assertFits(page);
    await until("Tab has reached the button", async () => {
      await page.keyboard.press("Tab");
      return row(page, path).locator("button:focus", { hasText: "Allow once" }).count();
    });
    await page.keyboard.press("Enter");
    assert.equal(await outcome, "allowed");
    await page.locator("li.ended:focus").waitFor();
    await audited("agent=narrow", 1);
    for (const hash of ["overview", "agent?agent=narrow&profile=coder", "search?agent=narrow"]) {
      await page.goto(`${first.url}#${hash}`);
      await see(page, hash === "overview" ? "Busiest agents" : path);
      await assertFits(page);
    }
    await follow(page, `POST ask.test${path}`);
    await see(page, "Approved by");
    await assertFits(page);
  },

  async "an agent's page has its usage, budget and marks, and revokes only when confirmed"() {
    const agent = gateway.agent("subject");
    const body = JSON.stringify({ model: "small-1", messages: [] });
    assert.equal(await first.send(agent, "POST", "http://llm.test/v1/chat/completions", { body }), "allowed");
    await first.send(agent, "GET", "http://crm.test/customers");
    await first.send(agent, "POST", "http://docs.test/paste", { body: fakeGithubToken() });
    await grant(agent, "/subjects", "session");
    await audited("agent=subject", 4);
    const page = await open(admin, "agent?agent=subject&profile=coder");
    await see(region(page, "Standing"), "1,034 of 1,000,000 tokens");
    await see(region(page, "Standing"), "private");
    await see(region(page, "Model usage"), "small-1");
    await see(region(page, "Latest requests"), "crm.test/customers");
    await see(region(page, "Latest refusals"), "docs.test/paste");
    await see(region(page, "Latest findings"), "github_token");
    await row(page, "/subjects").waitFor();

    await press(page, "Revoke…");
    await see(page.getByRole("dialog"), "Revoke subject in coder?");
    await page.keyboard.press("Enter");
    await page.getByRole("dialog").waitFor({ state: "hidden" });
    assert.equal((await first.api(admin, "GET", "agent?agent=subject&profile=coder")).json.revoked, null);
    await press(page, "Revoke…");
    await press(page.getByRole("dialog"), "Revoke");
    await see(region(page, "Standing"), "are revoked");
    await until("the other replica refuses", async () => (await second.send(agent, "GET", "http://docs.test/")) === "revoked");
    await press(region(page, "Standing"), "Undo revocation…");
    await press(page.getByRole("dialog"), "Undo");
    await see(page, "Revocation undone");
    assert.equal((await first.api(admin, "GET", "agent?agent=subject&profile=coder")).json.oidc_revoked, false);

    await follow(page, "Marks");
    await press(row(page, "subject"), "Clear");
    await press(page.getByRole("dialog"), "Clear marks");
    await see(row(page, "subject"), "Cleared");
    assert.ok(!(await first.api(admin, "GET", "marks")).json.some((marked) => marked.agent === "subject"));
  },

  async "an agent's text stays text"() {
    const markup = "<img/src=x/onerror=alert(1)><b>'\"&amp;";
    const name = "hostile";
    const agent = gateway.agent(name);
    await first.send(agent, "POST", "http://llm.test/v1/chat/completions", { body: JSON.stringify({ model: markup, messages: [] }) });
    await first.send(agent, "GET", `http://crm.test/${markup}`);
    await first.send(agent, "GET", `http://api.test/${markup}`);
    await hold(agent, `/hostile?${markup}`, { body: `<script>alert(2)</script>${markup}` });
    await audited(`agent=${name}`, 3);
    const page = await open(admin, "waiting");
    async function assertShownAsText(within, text) {
      await see(within, text);
      assert.equal(await page.locator("body :is(img, b, script), a:not([href^='#'])").count(), 0);
    }
    await assertShownAsText(row(page, "/hostile"), "<script>alert(2)</script>");
    await press(row(page, "/hostile"), "For this session");
    await follow(row(page, "/hostile"), name);
    await assertShownAsText(region(page, "Model usage"), "<img");
    await assertShownAsText(region(page, "Latest refusals"), "<img");
    await region(page, "Latest refusals").getByRole("link", { name: "GET api.test" }).click();
    await assertShownAsText(page.locator("p.card"), "<img");
    // A link may come from anyone.
    await page.goto(`${first.url}#agent?${new URLSearchParams({ agent: markup })}`);
    await press(page, "Revoke…");
    await assertShownAsText(page.getByRole("dialog"), markup);
    await page.goto(`${first.url}#search?${new URLSearchParams({ host: markup, result: markup })}`);
    await assertShownAsText(page.getByRole("alert"), "<img");
  },
};

// Each role sees just the buttons that it may press, and the server refuses the rest.
for (const [role, token, mayAnswer, mayRevoke] of [
  ["a viewer", viewer, false, false],
  ["an approver", approver, true, false],
  ["an admin", admin, true, true],
]) {
  answering[`${role} has the buttons of that role`] = async () => {
    const name = `for-${role.split(" ")[1]}`;
    await first.send(gateway.agent(name), "GET", "http://crm.test/");
    const granted = await grant(gateway.agent(name), `/${name}/granted`, "session");
    const { id } = await hold(gateway.agent(name), `/${name}/held`);
    const page = await open(token, "waiting");
    for (const [hash, text, count] of [
      ["waiting", `/${name}/held`, mayAnswer ? 4 : 0],
      ["grants", `/${name}/granted`, mayAnswer ? 1 : 0],
      ["marks", `${name} is marked`, mayRevoke ? 1 : 0],
    ]) {
      await page.goto(`${first.url}#${hash}`);
      await row(page, text).waitFor();
      assert.equal(await row(page, text).getByRole("button").count(), count, hash);
    }
    await follow(page, name);
    await see(page, "Standing");
    assert.equal(await page.getByRole("button", { name: "Revoke…" }).count(), mayRevoke ? 1 : 0);
    assert.equal((await first.api(token, "POST", `approvals/${id}`, { decision: "deny" })).status, mayAnswer ? 200 : 403);
    assert.equal((await first.api(token, "DELETE", `grants/${granted}`)).status, mayAnswer ? 200 : 403);
    assert.equal((await first.api(token, "POST", `revocations/${name}`, { profile: "coder" })).status, mayRevoke ? 200 : 403);
  };
}

answering["a token for one profile sees no other, and is signed out once revoked"] = async () => {
  const [ours, theirs] = [gateway.agent("ours", "reader"), gateway.agent("theirs")];
  for (const agent of [ours, theirs]) await first.send(agent, "GET", "http://docs.test/scoped");
  await hold(ours, "/ours");
  await hold(theirs, "/theirs");
  await audited("agent=theirs", 1);
  const page = await open(readersAdmin, "waiting");
  await row(page, "/ours").waitFor();
  assert.equal(await row(page, "").count(), 1);
  await follow(page, "Overview");
  await see(region(page, "Busiest agents"), "ours in reader");
  assert.deepEqual(await page.locator(".tiles strong").allInnerTexts(), ["1", "0", "0", "0", "0"]);
  await follow(page, "Search");
  await hasCount(lines(page), 1);
  await page.goto(`${first.url}#search?profile=coder`);
  await see(page, "Nothing matches.");
  assert.equal((await first.api(admin, "DELETE", "people/rita")).status, 200);
  await see(page, "The token has been revoked.");
  assert.equal(await page.locator("main").innerText(), "");
};

const outcomes = [];

async function runInTurn(checks, tidy = async () => {}) {
  for (const [name, check] of Object.entries(checks).filter(([name]) => name.includes(only))) {
    const start = Date.now();
    const pages = [];
    try {
      await pagesOfCheck.run(pages, check);
      assert.deepEqual(faults.splice(0), []);
      outcomes.push(true);
      console.log(`ok      ${name} (${Date.now() - start} ms)`);
    } catch (error) {
      outcomes.push(false);
      console.error(`FAILED  ${name}\n`, error, ...faults.splice(0));
      for (const page of pages) console.error(`--- ${page.url()}\n${(await page.locator("body").innerText()).slice(0, 2000)}`);
    }
    await Promise.all([tidy(), ...pages.map((page) => page.close())]);
  }
}

async function withdrawAll() {
  for (const withdrawal of withdrawals.splice(0)) withdrawal.abort();
  await until("nothing is held", async () => (await first.api(admin, "GET", "approvals")).json.length === 0);
}

await Promise.all([runInTurn(reading), runInTurn(answering, withdrawAll)]);
await browser.close();
await Promise.all([first, second, third].map((replica) => replica.stop()));
console.log(`${outcomes.filter(Boolean).length} of ${outcomes.length} checks passed`);
process.exit(outcomes.length && outcomes.every(Boolean) && !faults.length ? 0 : 1);
