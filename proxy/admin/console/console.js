// The console. Text from an agent only ever becomes a text node, or a parameter in a link's fragment.

/**
 * @typedef {{detector: string, where: string, encoding: string, fingerprint: string}} Finding
 * @typedef {{input: number, cached: number, output: number}} Tokens
 * @typedef {{id: string, time: string, agent: string | null, profile?: string, client: string, method: string,
 *   scheme: string, host: string, port: number, path: string, decision: string, reason: string, message?: string,
 *   rule: string | null, place?: string, policy: string, status: number, findings: Finding[], secret?: string,
 *   credentials: string[], observed?: boolean, uninspected?: boolean, approver?: string, grant?: string, wanted?: string,
 *   model?: string, tokens?: Tokens, estimated?: boolean, unknown_tools?: string[], bytes_up: number,
 *   bytes_down: number, ms: number, timing?: Record<string, number>, replica?: string}} Decision
 * @typedef {{time: string, event: string, by: string, agent?: string, profile?: string, person?: string,
 *   answer?: string, for?: string, covers?: string, marks?: string[], undo?: boolean}} Change
 * @typedef {{lines: (Decision | Change)[], next: string | null, suggested: Record<string, string[]>}} Found
 * @typedef {Tokens & {allowed: number, denied: number}} Counts
 * @typedef {Counts & Record<"agent" | "profile" | "host" | "model" | "replica" | "secret", string>} Ranked
 * @typedef {Counts & Record<"agents" | "hosts" | "refused_hosts" | "models" | "replicas" | "by_secret", Ranked[]> &
 *   {from: string, until: string, complete: boolean, bucket_seconds: number,
 *   traffic: {time: string, allowed: number, denied: number}[]}} Totals
 * @typedef {{id: string, agent: string, profile: string, method: string, url: string, detail: string, reason: string,
 *   until: string, query?: string, body?: string}} Question
 * @typedef {{id: string, decision: string, for: string, agent?: string, profile?: string, holder: string, method: string,
 *   url: string, detail: string, pattern: string | null, approver: string, since?: string, until?: string | null}} Grant
 * @typedef {{bearer: string, agent: string, profile: string, marks: string[]}} Marked
 * @typedef {{bearer: string, marks: string[], revoked: string | null, oidc_revoked: boolean,
 *   budgets: {budget: string, most: number, used: number, until: string | null}[]}} Standing
 * @typedef {{name: string | null, role: string, profiles: string[], replica: string, audit: string, now: string,
 *   trouble: string | null}} Me
 * @typedef {Record<string, string>} Query
 * @typedef {Node | string | false | null | undefined} Content
 * @typedef {{element: HTMLElement, refresh: () => Promise<unknown>}} Part Refreshed once a second while it is shown.
 */

const PAUSE = 1000;
const SILENCE = 3000; // after this long without an answer, the page says so
const PATIENCE = 10_000;
const TOTALS_PAUSE = 10_000;
const PAGE = 50;
const ROLES = ["viewer", "approver", "admin"];
const FILTERS = ["agent", "profile", "host", "path", "result", "code", "detector", "fingerprint", "approver", "id", "since", "until"];
const RESULTS = {
  "": "Any request",
  allow: "Allowed",
  deny: "Refused",
  findings: "With findings",
  passed: "Secret passed",
  redacted: "Secret redacted",
  blocked: "Secret blocked",
  changes: "Changes by people",
};
const SPANS = { 30: "Last 30 minutes", 180: "Last 3 hours", 1440: "Last 24 hours", 10080: "Last 7 days" };
/** @type {Record<string, [string, string, string]>} A sign, a name, and what it means. */
const OUTCOMES = {
  allow: ["✓", "Allowed", ""],
  deny: ["✕", "Refused", ""],
  passed: ["▲", "Secret passed", "The request was sent with the secret in it. Treat the secret as leaked."],
  redacted: ["◐", "Secret redacted", "The request was sent with the secret written over."],
  blocked: ["■", "Secret blocked", "The request held a secret, which was not sent."],
};

/** @type {Me | null} */
let me = null;
let clockOffset = 0;
/** @type {{questions: Question[], askedAt: number}} */
let held = { questions: [], askedAt: 0 };
/** @type {Part | null} */
let view = null;

// Elements

/** @param {string} id */
const byId = (id) => /** @type {HTMLInputElement} */ (document.getElementById(id));

/** @param {Element} element @param {...Content} children */
function fill(element, ...children) {
  element.replaceChildren(...children.flatMap((child) => (child ? [child] : [])));
}

/** @param {string} name A tag, perhaps with classes after dots. @param {...Content} children */
function make(name, ...children) {
  const [tag, ...classes] = name.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  fill(element, ...children);
  return element;
}

/** @param {HTMLElement} element @param {Query} attributes */
function having(element, attributes) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  return element;
}

/** @param {Query} query */
function queryText(query) {
  const text = new URLSearchParams(Object.entries(query).filter(([, value]) => value)).toString();
  return text && `?${text}`;
}

/** @param {string} page @param {Query} query @param {...Content} children */
const link = (page, query, ...children) => having(make("a", ...children), { href: `#${page}${queryText(query)}` });
/** @param {string} title @param {...Content} children */
const card = (title, ...children) => having(make("section.card", make("h2", title), ...children), { "aria-label": title });
/** @param {string} title @param {...Content} tools */
const heading = (title, ...tools) => make("div.bar", having(make("h1", title), { tabindex: "-1" }), ...tools);
/** @param {string} text */
const code = (text) => make("code", text);
/** @param {...Content} children */
const note = (...children) => make("p.note", ...children);

/** @param {string} kind @param {string[]} titles @param {Content[][]} rows @param {Content} empty */
function table(kind, titles, rows, empty) {
  if (!rows.length) return note(empty);
  const head = make("thead", make("tr", ...titles.map((title) => make("th", title))));
  const body = make("tbody", ...rows.map((cells) => make("tr", ...cells.map((cell) => make("td", cell)))));
  return make(`table.${kind}`, head, body);
}

/** @param {Record<string, Content>} entries Empty ones are left out. */
const facts = (entries) =>
  make("dl", ...Object.entries(entries).flatMap(([name, value]) => (value ? [make("dt", name), make("dd", value)] : [])));

/** @param {Query} options @param {string} value */
function choice(options, value) {
  const select = document.createElement("select");
  select.append(...Object.entries(options).map(([key, text]) => new Option(text, key, false, key === value)));
  return select;
}

/** @param {string} text */
function complain(text) {
  document.getElementById("toast")?.remove();
  const toast = having(make("p.card.trouble", text), { id: "toast", role: "alert" });
  document.body.append(toast);
  setTimeout(() => toast.remove(), PATIENCE);
}

/** @param {unknown} error */
const messageOf = (error) => /** @type {Error} */ (error).message;

/** The second half of a double click does nothing. @param {string} label @param {() => unknown} action */
function button(label, action, kind = "") {
  const element = having(make(kind ? `button.${kind}` : "button", label), { type: "button" });
  element.onclick = async (event) => {
    try {
      if (event.detail < 2) await action();
    } catch (error) {
      complain(messageOf(error));
    }
  };
  return element;
}

/** @param {string} question @param {string} consequence @param {string} label @returns {Promise<boolean>} */
function isConfirmed(question, consequence, label) {
  const dialog = /** @type {HTMLDialogElement} */ (document.getElementById("dialog"));
  fill(byId("question"), question);
  fill(byId("consequence"), consequence);
  fill(byId("confirm"), label);
  byId("cancel").onclick = (event) => event.detail < 2 && dialog.close();
  byId("confirm").onclick = (event) => event.detail < 2 && dialog.close("yes");
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => (dialog.onclose = () => resolve(dialog.returnValue === "yes")));
}

function copyLink() {
  const element = button("Copy link", async () => {
    if (!navigator.clipboard) throw new Error("Copy the address from the browser's bar. It holds no token.");
    await navigator.clipboard.writeText(location.href);
    fill(element, "Copied");
  });
  return element;
}

// Words

const now = () => Date.now() + clockOffset;
/** @param {string | number} time */
const iso = (time) => new Date(time).toISOString();
/** In UTC, as the audit has it, and with the date unless that is today's. @param {string | number} time */
const when = (time) => iso(time).slice(iso(time).slice(0, 10) === iso(now()).slice(0, 10) ? 11 : 0, 19).replace("T", " ");
/** @param {string | number} time */
const dated = (time) => `${iso(time).slice(0, 19).replace("T", " ")} UTC`;
/** @param {number} count */
const number = (count) => count.toLocaleString("en");
/** @param {...(string | false | null | undefined)} parts */
const joined = (...parts) => parts.filter(Boolean).join(" · ");
/** @param {string} text */
const sentence = (text) => `${text[0].toUpperCase()}${text.slice(1)}.`;
/** @param {Decision} line */
const place = (line) => line.host + ([0, 80, 443].includes(line.port) ? "" : `:${line.port}`);
/** @param {string} pattern */
const asRule = (pattern) => `- allow: '${pattern.replaceAll("'", "''")}'`;
/** @param {string} role */
const may = (role) => ROLES.indexOf(me?.role ?? "") >= ROLES.indexOf(role);

/** @param {string} kind */
function badge(kind) {
  const [sign, name] = OUTCOMES[kind];
  return make(`span.badge.${kind}`, having(make("span", `${sign} `), { "aria-hidden": "true" }), name);
}

/** @param {{agent?: string | null, profile?: string}} who */
const agentLink = ({ agent, profile }) => (agent ? link("agent", { agent, profile: profile ?? "" }, agent) : "No agent");
/** @param {{agent?: string | null, profile?: string}} who */
const agentInProfile = (who) => make("span", agentLink(who), who.profile && ` in ${who.profile}`);

function source() {
  const scope = me?.profiles.length ? ` Only ${me.profiles.join(", ")}.` : "";
  return me?.audit === "memory"
    ? `The audit goes to standard output, so this is only the last lines that replica ${me.replica} keeps in memory.${scope}`
    : `From the audit files that replica ${me?.replica} can read.${scope}`;
}

// The API

class ApiError extends Error {
  /** @param {number} status 0 if Postern has not answered. @param {string} message */
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

/** @param {string} method @param {string} path @param {object} [body] */
async function api(method, path, body) {
  const token = sessionStorage.getItem("token") ?? "";
  // A header cannot carry these, and fetch would fail as it does without a network.
  if (!/^[!-~]+$/.test(token)) {
    signOut(token && "The token is wrong: it has curly quotes, a space or another character that no token has.");
    throw new ApiError(401, "Sign in first.");
  }
  let response, json;
  try {
    const headers = { Authorization: `Bearer ${token}` };
    response = await fetch(`api/${path}`, { method, headers, body: JSON.stringify(body), signal: AbortSignal.timeout(PATIENCE) });
    json = await response.json();
  } catch {
    throw new ApiError(0, method === "GET" ? "Postern does not answer." : "Postern has not answered, so this may not have been done.");
  }
  if (token !== sessionStorage.getItem("token")) throw new ApiError(401, "Sign in first.");
  if (response.ok) return json;
  const message = sentence(json?.error?.message || `the answer has status ${response.status}`);
  if (response.status === 401) signOut(message);
  throw new ApiError(response.status, message);
}

/**
 * The server reads for under a second at a time, so a rare match may take several requests.
 * @param {Query} query @param {number} limit @returns {Promise<Found>}
 */
async function find(query, limit) {
  for (let round = 1, next = query.next; ; ++round) {
    /** @type {Found} */
    const found = await api("GET", `search${queryText({ ...query, next, limit: String(limit) })}`);
    if (found.lines.length || !found.next || round === 5) return found;
    next = found.next;
  }
}

// Parts

/**
 * A part that is drawn as a whole, and again after `pause` if it has changed and nobody is using it.
 * @template T @param {number} pause @param {() => Promise<T>} load @param {(data: T) => Content[]} draw @returns {Part}
 */
function loaded(pause, load, draw) {
  const element = make("div.stack", note("Loading…"));
  let due = 0;
  let shown = "";
  const isInUse = () =>
    element.querySelector("a:hover, button:hover, :focus-visible") ||
    (!getSelection()?.isCollapsed && element.contains(getSelection()?.anchorNode ?? null));
  async function refresh() {
    if (performance.now() < due) return;
    due = Infinity;
    try {
      const data = await load();
      if (shown !== JSON.stringify(data) && !(shown && isInUse())) {
        fill(element, ...draw(data));
        shown = JSON.stringify(data);
      }
      due = performance.now() + pause;
    } catch (error) {
      const isFinal = error instanceof ApiError && [400, 403].includes(error.status);
      if (!shown) fill(element, having(make("p.trouble", messageOf(error)), { role: "alert" }));
      due = isFinal ? Infinity : 0;
    }
  }
  return { element, refresh };
}

/** @param {Part[]} parts @param {...Content} children @returns {Part} */
const together = (parts, ...children) => ({
  element: make("div.stack", ...children),
  refresh: () => Promise.all(parts.map((part) => part.refresh())),
});

/**
 * @typedef {{label: string, kind?: string, run: () => Promise<string>}} Action It gives the outcome, or "" if called off.
 * @typedef {{key: string, about: Content[], actions: Action[]}} Row
 */

/**
 * A list with buttons, in which no row ever moves by itself: an agent could withdraw one request to slide another under
 * the pointer. New rows go to the end. One that has ended keeps its place until the person tidies up or looks away.
 * @param {HTMLElement} title @param {string} empty @param {string} gone
 * @param {() => Promise<{rows: Row[], askedAt: number}>} load @returns {Part}
 */
function steadyList(title, empty, gone, load) {
  const list = having(make("ul.rows"), { "data-empty": "Loading…" });
  /** @type {Map<string, {item: HTMLElement, endedAt: number, end: (text: string) => void}>} */
  const shown = new Map();
  const removeEnded = () => list.querySelectorAll(".ended").forEach((item) => item.remove());
  const tidy = button("Tidy up", removeEnded);
  tidy.title = "Takes the rows that have ended off the list";

  /** @param {Row} row */
  function add({ key, about, actions }) {
    const buttons = make("div.buttons");
    const outcome = having(make("p.outcome"), { role: "status" });
    const item = having(make("li", make("div.about", ...about), make("div.actions", buttons, outcome)), { tabindex: "-1" });
    /** @param {string} text */
    function end(text) {
      if (buttons.contains(document.activeElement)) item.focus({ preventScroll: true });
      item.classList.add("ended");
      fill(outcome, text);
      entry.endedAt = performance.now();
    }
    /** @param {Action} action */
    async function act({ run }) {
      if (item.ariaBusy === "true") return;
      item.ariaBusy = "true";
      try {
        const text = await run();
        if (text) end(text);
      } catch (error) {
        if (error instanceof ApiError && error.status === 404) end(gone);
        throw error;
      } finally {
        item.ariaBusy = "false";
      }
    }
    const entry = { item, endedAt: 0, end };
    fill(buttons, ...actions.map((action) => button(action.label, () => act(action), action.kind)));
    shown.set(key, entry);
    list.append(item);
  }

  let isLoading = false;
  async function refresh() {
    if (isLoading) return;
    isLoading = true;
    try {
      const { rows, askedAt } = await load();
      const keys = new Set(rows.map((row) => row.key));
      for (const [key, entry] of shown) {
        if (!entry.endedAt && !keys.has(key)) entry.end(gone);
        // An older answer may still name what has just been ended here.
        if (entry.endedAt && entry.endedAt < askedAt) shown.delete(key);
      }
      if (document.hidden) removeEnded();
      rows.filter((row) => !shown.has(row.key)).forEach(add);
      list.dataset.empty = empty;
    } catch (error) {
      list.dataset.empty = messageOf(error);
    }
    isLoading = false;
  }
  title.append(tidy);
  return { element: make("section.card", title, list), refresh };
}

/** @template T @param {string} path @param {(items: T[]) => Row[]} toRows */
const rowsFrom = (path, toRows) => async () => {
  const askedAt = performance.now();
  return { askedAt, rows: toRows(await api("GET", path)) };
};

/** @param {Question} question @returns {Row} */
function questionRow(question) {
  const { id, method, url, query, body, detail, reason, until } = question;
  /** @param {string} label @param {string} decision @param {string} lasting @param {string} outcome @param {string} [kind] */
  const answer = (label, decision, lasting, outcome, kind) => ({
    label,
    kind,
    run: () => api("POST", `approvals/${encodeURIComponent(id)}`, { decision, for: lasting }).then(() => outcome),
  });
  const actions = [
    answer("Allow once", "allow", "once", "✓ Allowed once", "primary"),
    answer("For this session", "allow", "session", "✓ Allowed for this session"),
    answer("Always", "allow", "always", "✓ Allowed always"),
    answer("Deny", "deny", "once", "✕ Denied", "danger"),
  ];
  const about = [
    make("strong", code(`${method} ${url}${query ? `?${query}` : ""}`)),
    detail && make("p", detail),
    body && make("pre", body),
    note(agentInProfile(question), ` · ${joined(reason, `gives up at ${when(until)} UTC`)}`),
  ];
  return { key: id, about, actions: may("approver") ? actions : [] };
}

/** @param {Grant} grant @returns {Row} */
function grantRow(grant) {
  const everyone = grant.profile ? `every agent in ${grant.profile}` : "every agent of its project, or without a profile";
  const whom = grant.for === "always" ? everyone : make("span", "one session of ", agentInProfile(grant));
  const lasting = grant.for === "always" ? "until it is forgotten" : "until the session ends";
  const about = [
    make(
      "p",
      make(`span.badge.${grant.decision === "allow" ? "allow" : "deny"}`, grant.decision === "allow" ? "✓ Allows" : "✕ Denies"),
      " ",
      code(grant.pattern ?? joined(`${grant.method} ${grant.url}`, grant.detail)),
    ),
    note("Covers ", whom, ` ${lasting}`, grant.until && `, ${dated(grant.until)} at the latest`),
    note(`Given by ${grant.approver}`, grant.since && ` at ${dated(grant.since)}`, grant.for === "always" && grant.agent && `, when ${grant.agent} asked`),
  ];
  const run = () => api("DELETE", `grants/${encodeURIComponent(grant.id)}`).then(() => "Forgotten");
  return { key: grant.id, about, actions: may("approver") ? [{ label: "Forget", run }] : [] };
}

/** @param {Marked} marked @returns {Row} */
function markRow(marked) {
  const labels = marked.marks.join(", ");
  async function run() {
    const consequence = `Rules with "when" for ${labels} stop holding for it, though it may still have what it has read.`;
    if (!(await isConfirmed(`Clear the marks of ${marked.agent}?`, consequence, "Clear marks"))) return "";
    await api("DELETE", `marks/${encodeURIComponent(marked.bearer)}`);
    return "Cleared";
  }
  const whom = marked.bearer.startsWith("session ") ? `Run ${marked.agent}` : agentInProfile(marked);
  return {
    key: `${marked.bearer} ${labels}`,
    about: [make("p", whom, " is marked ", code(labels))],
    actions: may("admin") ? [{ label: "Clear", run }] : [],
  };
}

/** @param {HTMLElement} title @param {(grant: Grant) => boolean} isShown */
function grantList(title, isShown) {
  /** @param {Grant[]} grants */
  const toRows = (grants) => grants.filter(isShown).sort((a, b) => (a.since ?? "").localeCompare(b.since ?? "")).map(grantRow);
  return steadyList(title, "No grant applies.", "No longer applies", rowsFrom("grants", toRows));
}

/** @param {Decision} line */
function decisionCells(line) {
  const detectors = [...new Set(line.findings.map((finding) => finding.detector))].join(", ");
  const why = joined(line.reason !== "allowed" && line.reason, line.observed && "observed", detectors);
  const request = code(line.host ? `${line.method} ${place(line)}${line.path}` : `A connection from ${line.client}`);
  const more = joined(line.approver && `${line.grant ? "under a grant of" : "answered by"} ${line.approver}`, line.model);
  return [
    when(line.time),
    make("div", agentLink(line), line.profile && make("small", line.profile)),
    make("div", badge(line.secret ?? line.decision), why && make("small", why)),
    make("div", link("request", { id: line.id, time: line.time }, request), more && make("small", more)),
  ];
}

/** @param {Change} line */
function changeCells(line) {
  const deeds = /** @type {Query} */ ({
    grant: `${line.answer === "deny" ? "Denied" : "Allowed"} ${line.for === "always" ? "always" : "for a session"}`,
    forget: line.marks ? "Cleared marks" : "Forgot a grant",
    revoke: line.undo ? "Undid a revocation" : `Revoked ${line.person ? "a person" : "the agent"}`,
  });
  return [
    when(line.time),
    make("div", line.agent && agentLink(line), line.profile && make("small", line.profile)),
    make("div", deeds[line.event] ?? line.event, make("small", `by ${line.by}`)),
    code(line.covers ?? line.marks?.join(", ") ?? line.person ?? ""),
  ];
}

/** @param {Found} found @param {Content} empty */
function lineTable({ lines, next }, empty) {
  const isChanges = lines.some((line) => "event" in line);
  return table(
    "lines",
    ["Time (UTC)", "Agent", ...(isChanges ? ["Change", "Of"] : ["Result", "Request"])],
    lines.map((line) => ("event" in line ? changeCells(line) : decisionCells(line))),
    next ? `Nothing back to ${dated(next.split("~")[0])}. Older lines have not been searched yet.` : empty,
  );
}

/** @param {Totals} totals */
function coverage({ from, until, replicas, complete }) {
  const names = replicas.map(({ replica }) => replica || "unnamed");
  const whose = names.length ? `${names.length > 1 ? "replicas" : "replica"} ${names.join(", ")}` : `no request seen by replica ${me?.replica}`;
  return make("p.note.coverage", joined(`${when(from)} to ${when(until)} UTC`, whose, !complete && "incomplete: there was too much to read, or a file is unreadable"));
}

/** @param {Totals} totals */
function chart({ from, until, traffic, bucket_seconds }) {
  const start = Date.parse(from);
  const span = Math.max(1, Date.parse(until) - start);
  const bucket = bucket_seconds * 1000;
  const step = bucket * Math.max(1, Math.round(span / bucket / 60));
  const first = Math.floor(start / step);
  const bars = Array.from({ length: Math.floor((start + span) / step) - first + 1 }, () => ({ allowed: 0, denied: 0 }));
  for (const { time, allowed, denied } of traffic) {
    const bar = bars[Math.floor(Date.parse(time) / step) - first];
    if (bar) Object.assign(bar, { allowed: bar.allowed + allowed, denied: bar.denied + denied });
  }
  const peak = Math.max(...bars.map((bar) => bar.allowed + bar.denied));
  /** @param {string} kind @param {number} count */
  function block(kind, count) {
    const element = make(`span.${kind}`);
    element.style.height = count ? `max(2px, ${(100 * count) / peak}%)` : "0";
    return element;
  }
  const columns = bars.map(({ allowed, denied }, index) =>
    having(make("div", block("deny", denied), block("allow", allowed)), {
      title: `${when((first + index) * step)}: ${number(allowed)} allowed, ${number(denied)} refused`,
    }),
  );
  const scale = `At most ${number(peak)} in ${step < 120_000 ? `${step / 1000} s` : `${Math.round(step / 60_000)} min`}; refusals are hatched`;
  return [
    having(make("div.chart", ...columns), { role: "img", "aria-label": `Requests over time. ${scale}` }),
    make("p.note.axis", make("span", when(from)), make("span", scale), make("span", when(until))),
  ];
}

/** The totals and rankings of all that `filter` matches. @param {Query} filter @param {number} minutes */
function totalsPart(filter, minutes) {
  /** @returns {Promise<[Totals, Found]>} */
  function load() {
    const query = { ...filter, since: iso(now() - minutes * 60_000) };
    return Promise.all([api("GET", `totals${queryText(query)}`), api("GET", `search${queryText({ ...query, result: "deny", limit: "200" })}`)]);
  }
  return loaded(TOTALS_PAUSE, load, ([totals, refusals]) => {
    /** @param {Query} query @param {...Content} children */
    const search = (query, ...children) => link("search", { ...filter, ...query, since: totals.from }, ...children);
    /** @param {string} result @param {number} count */
    const tile = (result, count) => make(count ? "div" : "div.none", search({ result }, make("strong", number(count)), badge(result)));
    const secrets = ["passed", "redacted", "blocked"].map((fate) => {
      const counts = totals.by_secret.find(({ secret }) => secret === fate);
      return tile(fate, counts ? counts.allowed + counts.denied : 0);
    });
    /** @param {string} title @param {string[]} titles @param {Content[][]} rows */
    const ranking = (title, titles, rows) => card(title, table("ranking", titles, rows, "None."), coverage(totals));
    /** @param {Ranked} ranked */
    function refusedHost({ host, denied }) {
      const rules = Object.entries(refusals.suggested).flatMap(([at, patterns]) => (at.replace(/:\d+$/, "") === host ? patterns : []));
      const name = host ? search({ host, result: "deny" }, host) : "No host";
      const profiles = new Set(refusals.lines.flatMap((line) => ("host" in line && line.host === host && line.profile ? [line.profile] : [])));
      const whose = rules.length > 0 && profiles.size > 0 && make("small", `For the rules of ${[...profiles].join(" or ")}; at the top level it would hold for all`);
      return [make("div", name, ...rules.slice(0, 3).map((rule) => make("small", code(asRule(rule)))), whose), number(denied)];
    }
    const tiles = make("div.tiles", tile("allow", totals.allowed), tile("deny", totals.denied), ...secrets);
    const agents = totals.agents.map((one) => [agentInProfile(one), number(one.allowed), number(one.denied)]);
    const hosts = totals.hosts.map(({ host, allowed }) => [search({ host, result: "allow" }, host), number(allowed)]);
    const models = totals.models.map((one) => [one.model || "Unnamed", ...[one.input, one.cached, one.output].map(number)]);
    return [
      card("Totals", tiles, ...chart(totals), coverage(totals)),
      make(
        "div.columns",
        !filter.agent && ranking("Busiest agents", ["Agent", "Allowed", "Refused"], agents),
        ranking("Most refused hosts", ["Host, and what would allow it", "Refused"], totals.refused_hosts.map(refusedHost)),
        ranking("Busiest hosts", ["Host", "Allowed"], hosts),
        ranking("Model usage", ["Tokens of", "Input", "Cached", "Output"], models),
      ),
    ];
  });
}

/** What no total has: crashes, and secrets that have left in a request that has not ended. @param {number} minutes */
function unfinishedPart(minutes) {
  async function load() {
    const since = iso(now() - minutes * 60_000);
    /** @param {Query} query @returns {Promise<{lines: Decision[], next: string | null}>} */
    const search = (query) => api("GET", `search${queryText({ since, ...query })}`);
    const [crashes, begun, ended] = await Promise.all([
      search({ event: "crash", limit: "10" }),
      search({ event: "open", result: "passed", limit: "500" }),
      search({ result: "passed", limit: "500" }),
    ]);
    const known = new Set(ended.lines.map(({ id }) => id));
    const leaks = begun.lines.filter(({ id }) => !known.has(id) && known.add(id)).slice(0, 10);
    const ends = await Promise.all(leaks.map(({ id, time }) => search({ id, since: time })));
    return { crashes: crashes.lines, leaks: leaks.filter((_, index) => !ends[index].lines.length) };
  }
  const part = loaded(TOTALS_PAUSE, load, ({ crashes, leaks }) => [
    crashes.length + leaks.length > 0 &&
      card(
        "Not in the totals",
        ...leaks.map((line) =>
          make("p", badge("passed"), " in ", link("request", { id: line.id }, `an unfinished request to ${place(line)}`), " of ", agentInProfile(line)),
        ),
        ...crashes.map(({ time, replica, message }) => make("p", make("small", joined(dated(time), replica)), `A crash: ${message}`)),
      ),
  ]);
  fill(part.element);
  return part;
}

/** @param {string} page @param {Query} query */
function spanChoice(page, query) {
  const select = choice(SPANS, Object.hasOwn(SPANS, query.minutes) ? query.minutes : "30");
  having(select, { id: "span", "aria-label": "Time covered" });
  select.onchange = () => (location.hash = `${page}${queryText({ ...query, minutes: select.value })}`);
  return select;
}

// Pages

/** @param {Query} query */
function overviewPage(query) {
  const span = spanChoice("overview", query);
  const totals = totalsPart({}, Number(span.value));
  /** @param {{since: string, text: string}[]} all */
  const drawNotices = (all) => [all.length > 0 && card("Notices", ...all.map(({ since, text }) => make("p", make("small", dated(since)), text)))];
  const notices = loaded(PAUSE, () => api("GET", "notices"), drawNotices);
  fill(notices.element);
  const unfinished = unfinishedPart(Number(span.value));
  return together([totals, notices, unfinished], heading("Overview", span), notices.element, unfinished.element, totals.element, note(source()));
}

function waitingPage() {
  const list = steadyList(heading("Waiting"), "No request is waiting.", "No longer waiting", async () => ({
    rows: held.questions.map(questionRow),
    askedAt: held.askedAt,
  }));
  const help = may("approver")
    ? "“For this session” and “Always” leave a grant for that method and URL, with any query and body. “Always” covers the agent's whole profile, or its project."
    : "A viewer's token cannot answer.";
  return together([list], list.element, note(help));
}

function grantsPage() {
  const list = grantList(heading("Grants"), () => true);
  return together([list], list.element, note("A grant is an answer that lasts. ", link("search", { result: "changes" }, "See who changed what"), "."));
}

function marksPage() {
  /** @param {Marked[]} all */
  const toRows = (all) => all.map(markRow);
  const list = steadyList(heading("Marks"), "No agent is marked.", "Changed or cleared", rowsFrom("marks", toRows));
  return together([list], list.element, note("A mark is a label that an agent has got from a rule with ", code("marks"), "."));
}

/** @param {Query} filter */
function searchForm(filter) {
  /** @param {string} name @param {string} label */
  const text = (name, label) =>
    make("label", label, having(make("input"), { id: name, name, value: filter[name] ?? "", autocapitalize: "off", spellcheck: "false" }));
  /** @param {string} name @param {string} label */
  function time(name, label) {
    const value = Date.parse(filter[name]) ? iso(filter[name]).slice(0, 19) : "";
    return make("label", label, having(make("input"), { id: name, name, value, type: "datetime-local", step: "1" }));
  }
  const form = /** @type {HTMLFormElement} */ (
    make(
      "form.card.filters",
      text("agent", "Agent"),
      text("profile", "Profile"),
      text("host", "Host contains"),
      text("path", "Path contains"),
      make("label", "Result", having(choice(RESULTS, filter.result), { id: "result", name: "result" })),
      text("code", "Code"),
      text("detector", "Detector"),
      text("fingerprint", "Fingerprint"),
      text("approver", "Answered by"),
      text("id", "Request id"),
      time("since", "From (UTC)"),
      time("until", "Before (UTC)"),
      make("div.buttons", having(make("button.primary", "Search"), { id: "submit" }), link("search", {}, "Reset")),
    )
  );
  form.onsubmit = (event) => {
    event.preventDefault();
    const data = new FormData(form);
    const query = Object.fromEntries(FILTERS.map((name) => [name, String(data.get(name)).trim()]));
    if (query.host.includes("://")) query.host = query.host.split("/")[2].replace(/:\d+$/, "");
    for (const name of ["since", "until"]) query[name] &&= iso(`${query[name]}Z`);
    go(`#search${queryText(query)}`);
  };
  return having(form, { role: "search" });
}

/** @param {Query} query */
function searchPage(query) {
  const filter = Object.fromEntries(FILTERS.map((name) => [name, query[name] ?? ""]));
  // The page stands still while it is read. It only says that there is more.
  const newer = button("Show newer lines", () => go(location.hash));
  newer.style.visibility = "hidden";
  /** @type {{since: string, first: string} | null} */
  let newest = null;
  const results = loaded(
    Infinity,
    () => find({ ...filter, next: query.next }, PAGE),
    (found) => {
      const since = iso(Math.max(now() - PATIENCE, Date.parse(filter.since) || 0));
      if (!query.next && !filter.until) newest = { since, first: JSON.stringify(found.lines[0]) };
      const pager = () =>
        make(
          "p.bar",
          make("span.note", joined(`${found.lines.length} on this page`, !found.next && "there are no older ones")),
          query.next && link("search", filter, "Newest"),
          found.next && link("search", { ...filter, next: found.next }, "Older"),
        );
      const empty = filter.id ? make("span", "No request with this id has ended. ", link("request", { id: filter.id }, "Look for its start")) : "Nothing matches.";
      return [make("section.card", found.lines.length > 0 && pager(), lineTable(found, empty), pager())];
    },
  );
  async function hasNewer() {
    if (!newest || newer.style.visibility === "visible") return;
    const askedAt = now();
    const { lines } = await api("GET", `search${queryText({ ...filter, since: newest.since, limit: "1" })}`);
    if (lines.length && JSON.stringify(lines[0]) !== newest.first) newer.style.visibility = "visible";
    newest.since = iso(Math.max(askedAt - PATIENCE, Date.parse(newest.since)));
  }
  const watch = loaded(PAUSE, hasNewer, () => []);
  return together([results, watch], heading("Search", newer, copyLink()), searchForm(filter), results.element, note(source()));
}

/** @param {Finding[]} all */
function findingsCard(all) {
  const findings = all.map(({ detector, where, encoding, fingerprint }) =>
    facts({ Detector: link("search", { detector }, detector), Where: code(where), Encoding: encoding, Fingerprint: fingerprint && link("search", { fingerprint }, code(fingerprint)) }),
  );
  return findings.length > 0 && card("Findings", make("div.columns", ...findings));
}

/** @param {Decision} line */
function drawRequest(line) {
  const { tokens, timing = {} } = line;
  /** @param {number | undefined} time */
  const ms = (time) => time !== undefined && (time < 10_000 ? `${number(time)} ms` : `${number(Math.round(time / 1000))} s`);
  const decision = facts({
    Result: make("div", badge(line.secret ?? line.decision), line.secret && make("p", OUTCOMES[line.secret][2])),
    Code: link("search", { code: line.reason }, line.reason),
    Why: line.message,
    Rule: line.rule ? code(line.rule) : line.observed ? "None: only observe mode let it pass" : "None",
    "Written at": line.place && code(line.place),
    [line.reason === "approval_denied" ? "Denied by" : "Approved by"]: !line.grant && line.approver,
    "Under a grant":
      line.grant && make("div", `${line.approver} gave it for an earlier request, and has not seen this one. `, link("grants", {}, "Grants")),
    "Would allow it": line.wanted && make("div", code(asRule(line.wanted)), make("small", "The agent chose this request, so read the rule before you add it.")),
    Inspection: line.uninspected && "None: this was a tunnel",
    Credentials: line.credentials.join(", "),
    Policy: code(line.policy),
  });
  const exchange = facts({
    Agent: agentInProfile(line),
    Ended: dated(line.time),
    Client: line.client,
    Replica: line.replica,
    Status: line.status ? String(line.status) : "None was sent",
    Body: `${number(line.bytes_up)} bytes up, ${number(line.bytes_down)} down`,
    "Name lookup": ms(timing.resolve),
    Connecting: ms(timing.connect),
    "First byte": ms(timing.first_byte),
    "In all": ms(line.ms),
    Model: line.model,
    Tokens: tokens && `${number(tokens.input)} input (${number(tokens.cached)} cached), ${number(tokens.output)} output${line.estimated ? ", estimated" : ""}`,
    "Unknown tools": line.unknown_tools?.join(", "),
  });
  return [
    line.host && make("p.card", code(`${line.method} ${line.scheme && `${line.scheme}://`}${place(line)}${line.path}`)),
    make("div.columns", card("Decision", decision), card("Exchange", exchange)),
    findingsCard(line.findings),
    make("details.card", make("summary", "The audit's line"), make("pre", JSON.stringify(line, null, 2))),
  ];
}

/** @param {Decision} line An `open` line, which has only some of the fields. */
function drawUnfinished(line) {
  const known = facts({
    Result: line.secret && badge(line.secret),
    Agent: agentInProfile(line),
    "Open at": dated(line.time),
    Rule: line.rule && code(line.rule),
    Replica: line.replica,
  });
  return [
    make("p.card", code(`${line.method} ${place(line)}${line.path}`)),
    card("Unfinished", make("p", "The audit has its start and no end. It is still under way, or a crash has cut it off."), known),
    findingsCard(line.findings ?? []),
  ];
}

/** @param {Query} query */
function requestPage({ id = "", time }) {
  // With its time, the line is found without reading all that came after it.
  const at = Date.parse(time);
  const query = { id, since: at ? iso(at) : "", until: at ? iso(at + 1) : "" };
  const missing = () => note("This request is not in what you can see here. ", source());
  async function load() {
    const [ended] = id ? (await find(query, 1)).lines : [];
    return /** @type {Decision | undefined} */ (ended ?? (id ? (await find({ id, event: "open" }, 1)).lines[0] : undefined));
  }
  const details = loaded(Infinity, load, (line) => (!line ? [missing()] : line.decision ? drawRequest(line) : drawUnfinished(line)));
  return together([details], heading(`Request ${id}`, copyLink()), details.element);
}

/** @param {Query} query */
function agentPage(query) {
  const { agent, profile = "" } = query;
  if (!agent) return searchPage({});
  const who = { agent, profile };
  /** @returns {Promise<Standing>} */
  const loadStanding = () => api("GET", `agent${queryText(who)}`);
  const outcome = having(make("strong"), { role: "status" });
  const whom = profile ? `${agent} in ${profile}` : `${agent} in every profile`;
  const mayRevoke = may("admin") && (!me?.profiles.length || me.profiles.includes(profile));
  async function revoke() {
    const consequence = "Every token that it has been given so far becomes void, and what it has open is cut, on all replicas. A new token from postern token is accepted. OIDC tokens are refused until you undo this.";
    const isKnown = (await find(who, 1)).lines.length > 0;
    const doubt = isKnown ? "" : "The audit here has no request by this name, so check its spelling. ";
    if (!(await isConfirmed(`Revoke ${whom}?`, doubt + consequence, "Revoke"))) return;
    await api("POST", `revocations/${encodeURIComponent(agent)}`, { profile });
    fill(outcome, "Revoked");
  }
  async function undoRevocation() {
    const consequence = "All of its unexpired OIDC tokens are accepted again. Revoked tokens from postern token stay void.";
    if (!(await isConfirmed(`Undo the revocation of ${whom}?`, consequence, "Undo"))) return;
    await api("DELETE", `revocations/${encodeURIComponent(agent)}`, { profile });
    fill(outcome, "Revocation undone");
  }
  const standing = loaded(PAUSE, loadStanding, ({ marks, budgets, revoked, oidc_revoked }) => {
    const meters = budgets.map(({ budget, most, used, until }) =>
      make(
        "div",
        having(make("meter"), { max: String(most), value: String(used), "aria-label": `Used of ${budget}` }),
        make("p", `${number(used)} of ${number(most)} tokens (${budget})`, until && `, until ${dated(until)}`),
      ),
    );
    return [
      facts({
        Tokens: revoked ? make("span.trouble", `Those issued up to ${dated(revoked)} are revoked`) : "Not revoked",
        "OIDC tokens": oidc_revoked ? make("div", make("p.trouble", "All refused"), mayRevoke && button("Undo revocation…", undoRevocation)) : "Accepted",
        Marks: marks.length ? link("marks", {}, marks.join(", ")) : "None",
        Budget: meters.length ? make("div", ...meters) : "None",
      }),
    ];
  });
  const span = spanChoice("agent", query);
  /** @returns {Promise<string[]>} */
  async function loadProfiles() {
    /** @type {Totals | null} */
    const totals = profile ? null : await api("GET", `totals${queryText({ agent, since: iso(now() - Number(span.value) * 60_000) })}`);
    return totals?.agents.map((one) => one.profile).filter(Boolean) ?? [];
  }
  const profiles = loaded(TOTALS_PAUSE, loadProfiles, (names) => [
    !profile && note("This is its standing outside any profile. In each profile it has another."),
    ...names.map((name) => make("p", link("agent", { agent, profile: name }, `${agent} in ${name}`))),
  ]);
  /** @param {string} title @param {string} result */
  const latest = (title, result) =>
    loaded(
      TOTALS_PAUSE,
      () => api("GET", `search${queryText({ ...who, result, since: iso(now() - Number(span.value) * 60_000), limit: "5" })}`),
      (found) => [card(title, lineTable(found, "None in this time."), make("p", link("search", { ...who, result }, "Search all")))],
    );
  const grants = grantList(
    make("div.bar", make("h2", "Grants")),
    (grant) => ((grant.profile ?? "") === profile ? grant.for === "always" || grant.agent === agent : !profile && grant.agent === agent),
  );
  const record = [
    totalsPart(who, Number(span.value)),
    latest("Latest requests", ""),
    latest("Latest refusals", "deny"),
    latest("Latest findings", "findings"),
    latest("Changes by people", "changes"),
  ];
  return together(
    [standing, profiles, grants, ...record],
    heading(profile ? `${agent} in ${profile}` : agent, outcome, span, mayRevoke && button("Revoke…", revoke, "danger")),
    // The grants come first, so that nothing that grows lies above their buttons.
    make("div.columns", grants.element, card("Standing", standing.element, profiles.element)),
    ...record.map((part) => part.element),
    note(source()),
  );
}

/** @type {Record<string, (query: Query) => Part>} */
const PAGES = {
  overview: overviewPage,
  waiting: waitingPage,
  search: searchPage,
  request: requestPage,
  agent: agentPage,
  grants: grantsPage,
  marks: marksPage,
};

// The frame

function showPage() {
  if (!me) return;
  const [, wanted, rest] = /^#?([^?]*)\??(.*)$/s.exec(location.hash) ?? [];
  const usual = held.questions.length ? "waiting" : "overview";
  const page = Object.hasOwn(PAGES, wanted) ? wanted : usual;
  if (page !== wanted) history.replaceState(null, "", `#${page}`);
  const focused = byId("main").contains(document.activeElement) ? document.activeElement?.id : "";
  byId("cancel").click();
  view = PAGES[page](Object.fromEntries(new URLSearchParams(rest)));
  fill(byId("main"), view.element);
  for (const tab of byId("nav").querySelectorAll("a")) tab.ariaCurrent = tab.hash === `#${page}` ? "page" : null;
  scrollTo(0, 0);
  ((focused && byId(focused)) || view.element.querySelector("h1"))?.focus();
  view.refresh();
}

/** @param {string} hash */
function go(hash) {
  if (hash !== location.hash) history.pushState(null, "", hash);
  showPage();
}

/** @param {string} text @param {boolean} isLost */
function setStatus(text, isLost = false) {
  if (byId("status").textContent !== text) fill(byId("status"), text);
  byId("status").title = text;
  byId("status").classList.toggle("lost", isLost);
}

/** @param {Me | null} person */
function setPerson(person) {
  me = person;
  byId("nav").hidden = byId("account").hidden = !person;
  byId("login").hidden = Boolean(person);
  byId("person").title = person ? joined(person.name ?? "admin.token", person.role, person.profiles.join(", ")) : "";
  if (byId("person").textContent !== byId("person").title) fill(byId("person"), byId("person").title);
}

/** @param {string} why */
function signOut(why) {
  sessionStorage.removeItem("token");
  setPerson(null);
  view = null;
  held = { questions: [], askedAt: 0 };
  document.title = "Postern";
  byId("cancel").click();
  fill(byId("main"));
  setStatus("");
  if (why) fill(byId("refusal"), why);
  byId("token").focus();
}

let heardAt = 0;

async function beat() {
  if (!sessionStorage.getItem("token")) return;
  const saySilence = () => setStatus(heardAt ? `Nothing heard since ${when(heardAt)} UTC` : "Postern does not answer.", true);
  const timer = setTimeout(saySilence, SILENCE);
  try {
    /** @type {Me} */
    const person = await api("GET", "me");
    heardAt = Date.parse(person.now);
    clockOffset = heardAt - Date.now();
    setPerson(person);
    fill(byId("refusal"));
    const askedAt = performance.now();
    held = { questions: await api("GET", "approvals"), askedAt };
    const count = held.questions.length;
    fill(byId("count"), count > 99 ? "99+" : String(count));
    byId("count").classList.toggle("some", count > 0);
    document.title = count ? `(${count}) Postern` : "Postern";
    setStatus(person.trouble ? `Not ready: ${person.trouble}` : "Live", Boolean(person.trouble));
  } catch (error) {
    const { status, message } = /** @type {ApiError} */ (error);
    if (status === 0) saySilence();
    else if (status !== 401) setStatus(message, true);
    if (!me && status !== 401) fill(byId("refusal"), message);
  }
  clearTimeout(timer);
  if (view) view.refresh();
  else showPage();
}

/** @param {string} token */
function signIn(token) {
  signOut("");
  fill(byId("refusal"));
  sessionStorage.setItem("token", token);
}

// A token may come in the fragment, which no server sees. It leaves the address at once, so no link holds it.
function takeToken() {
  const token = new URLSearchParams(location.hash.slice(1)).get("token");
  if (token === null) return false;
  history.replaceState(null, "", location.pathname);
  signIn(token);
  byId("login").hidden = Boolean(token);
  return true;
}

byId("login").onsubmit = (event) => {
  event.preventDefault();
  signIn(byId("token").value.trim());
  byId("token").value = "";
  beat();
};
byId("leave").onclick = () => signOut("");
addEventListener("hashchange", () => (takeToken() ? beat() : showPage()));
if (!takeToken() && !sessionStorage.getItem("token")) signOut("");
(async function poll() {
  try {
    await beat();
  } finally {
    setTimeout(poll, PAUSE);
  }
})();
