// A small gateway on loopback: an origin, Redis, and replicas of Postern, each behind a proxy that ends TLS.
import { execFile, spawn, spawnSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import http from "node:http";
import https from "node:https";
import net from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as pause } from "node:timers/promises";
import { promisify } from "node:util";
import { gzipSync } from "node:zlib";

export const PATIENCE = 15_000;

// Tries until `attempt` gives something true without throwing.
export async function until(what, attempt) {
  for (const deadline = Date.now() + PATIENCE; ; await pause(25)) {
    let cause;
    try {
      const result = await attempt();
      if (result) return result;
    } catch (error) {
      cause = error;
    }
    if (Date.now() > deadline) throw new Error(`gave up waiting until ${what}`, { cause });
  }
}

// With a valid checksum, which is the CRC-32 that gzip also has.
export function fakeGithubToken() {
  const digits = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";
  const body = [...randomBytes(30)].map((byte) => digits[byte % 62]).join("");
  const crc = gzipSync(body).subarray(-8).readUInt32LE();
  return `ghp_${body}${[5, 4, 3, 2, 1, 0].map((place) => digits[Math.floor(crc / 62 ** place) % 62]).join("")}`;
}

async function listen(server) {
  await once(server.listen(0, "127.0.0.1"), "listening");
  return server.address().port;
}

async function freePorts(count) {
  const servers = Array.from({ length: count }, () => net.createServer());
  const ports = await Promise.all(servers.map(listen));
  await Promise.all(servers.map((server) => once(server.close(), "close")));
  return ports;
}

function childrenOf(pid) {
  const found = spawnSync("sh", ["-c", `grep -ls '^PPid:.${pid}$' /proc/[0-9]*/status`], { encoding: "utf8" });
  return (found.stdout.match(/\d+/g) ?? []).map(Number);
}

// Postern's proxy is a child of the process that was started.
function signalFamily(pid, signal) {
  for (const child of childrenOf(pid)) signalFamily(child, signal);
  try {
    process.kill(pid, signal);
  } catch (error) {
    if (error.code !== "ESRCH") throw error;
  }
}

const HOSTS = ["docs.test", "api.test", "ask.test", "warn.test", "redact.test", "crm.test", "llm.test", "other.test"];

const policy = (originPort, redisPort, agents) => `version: 1
rules:
  - allow: docs.test
  - allow: GET api.test/repos/**
  - ask: ask.test
    reason: This needs a second pair of eyes
  - {allow: warn.test, on_secret: warn}
  - {allow: redact.test, on_secret: redact}
  - {allow: crm.test, marks: private}
  - {deny: other.test, when: private}
  - allow: llm.test
models:
  endpoints: {openai: [llm.test/v1/chat/completions]}
  budget: {tokens: 1M/d}
upstream:
  allow_private: [127.0.0.1]
  hosts: {${HOSTS.map((host) => `${host}: "127.0.0.1:${originPort}"`).join(", ")}}
limits: {audit_file_size: 64KiB}
state: {redis: "redis://127.0.0.1:${redisPort}"}
keys: {file: keys}
ca: {cert: ca.pem, key: ca.key}
agents: ${agents}
`;

export class Gateway {
  folder = mkdtempSync(join(tmpdir(), "postern-console-"));
  #program;
  #children = new Set();
  #servers = [];
  #complaints = "";
  #agents = new Map();

  constructor(program) {
    this.#program = program;
    process.on("exit", (status) => {
      this.close();
      if (status !== 0) console.error(`--- The servers have written:\n${this.#complaints}`);
    });
  }

  async start() {
    const origin = http.createServer((request, response) => {
      const usage = { prompt_tokens: 1200, completion_tokens: 34, prompt_tokens_details: { cached_tokens: 200 } };
      request.resume().on("end", () => response.setHeader("Content-Type", "application/json").end(JSON.stringify({ usage })));
    });
    this.#servers.push(origin);
    const originPort = await listen(origin);
    const [redisPort] = await freePorts(1);
    const redis = this.spawn("redis-server", ["--bind", "127.0.0.1", "--port", redisPort, "--save", ""]);
    const certificate = (name, extension) =>
      this.#run("openssl", [
        ..."req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 90".split(" "),
        ...["-subj", `/CN=${name}`, "-addext", extension, "-out", `${name}.pem`, "-keyout", `${name}.key`],
      ]);
    await certificate("ca", "keyUsage=critical,keyCertSign,cRLSign");
    await certificate("front", "subjectAltName=IP:127.0.0.1");
    const write = (name, text) => writeFileSync(join(this.folder, name), text, { mode: 0o600 });
    write("keys", randomBytes(32).toString("hex"));
    write("postern.yaml", policy(originPort, redisPort, "{auth: token, profiles: {coder: {}, reader: {}}}"));
    write("open.yaml", policy(originPort, redisPort, "{auth: none}"));
    await until("Redis is ready", () => redis.output.includes("Ready to accept"));
  }

  async #run(program, args) {
    return (await promisify(execFile)(program, args, { cwd: this.folder })).stdout.trim();
  }

  spawn(program, args) {
    const child = spawn(program, args.map(String), { cwd: this.folder, stdio: ["ignore", "pipe", "pipe"] });
    child.output = "";
    for (const stream of [child.stdout, child.stderr]) stream.on("data", (data) => (child.output += data));
    child.stderr.on("data", (data) => (this.#complaints += data));
    child.on("error", (error) => (child.output += error.message)).on("exit", () => this.#children.delete(child));
    if (child.pid) this.#children.add(child);
    return child;
  }

  postern(...args) {
    return this.#run(this.#program, [...args, "--policy", "postern.yaml", "--state-dir", "first"]);
  }

  // The proxy password of an agent.
  agent(name, profile = "coder") {
    const key = `${profile} ${name}`;
    if (!this.#agents.has(key)) this.#agents.set(key, this.postern("token", name, "--profile", profile));
    return this.#agents.get(key);
  }

  async replica(stateDir, policyFile = "postern.yaml", ...flags) {
    const [proxyPort, adminPort] = await freePorts(2);
    const read = (name) => readFileSync(join(this.folder, name));
    const front = https.createServer({ cert: read("front.pem"), key: read("front.key") }, (request, response) => {
      const { method, url: path, headers } = request;
      const onward = http.request({ host: "127.0.0.1", port: adminPort, method, path, headers, agent: false }, (answer) =>
        answer.on("error", () => response.destroy()).pipe(response.writeHead(answer.statusCode, answer.headers)),
      );
      onward.on("error", () => (response.headersSent ? response.destroy() : response.writeHead(502).end("Bad gateway")));
      request.pipe(onward);
    });
    this.#servers.push(front);
    const args = ["serve", "--policy", policyFile, "--state-dir", stateDir, "--workers", 1, ...flags];
    args.push("--listen", `127.0.0.1:${proxyPort}`, "--admin", `127.0.0.1:${adminPort}`);
    const replica = new Replica(() => this.spawn(this.#program, args), proxyPort, adminPort, await listen(front));
    await replica.start();
    return replica;
  }

  close() {
    for (const child of this.#children) signalFamily(child.pid, "SIGKILL");
    this.#children.clear();
    for (const server of this.#servers.splice(0)) server.close().closeAllConnections();
    rmSync(this.folder, { recursive: true, force: true, maxRetries: 5 });
  }
}

class Replica {
  constructor(launch, proxyPort, adminPort, frontPort) {
    Object.assign(this, { launch, proxyPort, admin: `http://127.0.0.1:${adminPort}`, url: `https://127.0.0.1:${frontPort}/` });
  }

  async start() {
    this.child = this.launch();
    await until("a replica is ready", async () => this.child.exitCode !== null || (await fetch(`${this.admin}/readyz`)).ok);
    if (this.child.exitCode !== null) throw new Error(`a replica has not started: ${this.child.output}`);
  }

  async stop() {
    this.child.kill("SIGTERM");
    await until("a replica has stopped", () => this.child.exitCode !== null || this.child.signalCode);
    if (this.child.exitCode !== 0) throw new Error(`a replica has failed: ${this.child.output}`);
  }

  // Kills the proxy's process, and leaves the supervisor to tell of it.
  async crash() {
    signalFamily(childrenOf(this.child.pid)[0], "SIGKILL");
    await until("a replica has ended", () => this.child.exitCode !== null);
  }

  // A POST whose body the caller writes.
  async begin(token, url) {
    const headers = { "Proxy-Authorization": `Basic ${btoa(`agent:${await token}`)}`, Host: new URL(url).host };
    return http.request({ host: "127.0.0.1", port: this.proxyPort, method: "POST", path: url, headers, agent: false }).on("error", () => {});
  }

  signal(name) {
    signalFamily(this.child.pid, name);
  }

  async api(token, method, path, body) {
    const headers = { Authorization: `Bearer ${token}` };
    const response = await fetch(`${this.admin}/api/${path}`, { method, headers, body: JSON.stringify(body) });
    return { status: response.status, json: await response.json() };
  }

  // As an agent. Gives the refusal's code, "allowed", or "cut".
  async send(token, method, url, { body, signal } = {}) {
    const headers = { Host: url.split("/")[2] };
    if (token) headers["Proxy-Authorization"] = `Basic ${btoa(`agent:${await token}`)}`;
    if (body) headers["Content-Type"] = body.startsWith("{") ? "application/json" : "text/plain";
    return new Promise((resolve) => {
      const options = { host: "127.0.0.1", port: this.proxyPort, method, path: url, headers, signal, agent: false };
      const request = http.request(options, (response) =>
        response.resume().on("close", () => resolve(response.headers["postern-reason"] ?? "allowed")),
      );
      request.on("error", () => resolve("cut")).end(body);
    });
  }
}
