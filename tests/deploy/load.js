// Plays many agents, each on a kept-alive tunnel to https://api.test, and prints a JSON line for each request.
// A line on standard input names the phase that begins; `stop` lets open requests finish, and exits.
// With each phase the files are read again, and an agent whose token has changed dials anew.
import { once } from "node:events";
import { readFileSync, writeSync } from "node:fs";
import http from "node:http";
import https from "node:https";
import { createInterface } from "node:readline";
import { finished } from "node:stream/promises";
import { setTimeout as sleep } from "node:timers/promises";
import tls from "node:tls";
import { parseArgs } from "node:util";

const { values: options } = parseArgs({
  options: {
    agents: { type: "string" }, // a file with a line of NAME:TOKEN for each connection
    ca: { type: "string" },
    key: { type: "string" }, // a file with the placeholder
    proxy: { type: "string", default: "127.0.0.1" },
    kinds: { type: "string", default: "plain" }, // the paths' first segments, taken in turn
    pause: { type: "string", default: "0" }, // on average, in milliseconds, before each request
    rounds: { type: "string", default: "Infinity" },
  },
});
const readFiles = () => ({
  logins: readFileSync(options.agents, "utf8").trim().split("\n"),
  secureContext: tls.createSecureContext({ ca: readFileSync(options.ca) }),
  key: readFileSync(options.key, "utf8").trim(),
});
let files = readFiles();
const kinds = options.kinds.split(",");
let phase = "steady";

class Tunnel extends https.Agent {
  /** @param {string} login NAME:TOKEN */
  constructor(login) {
    super({ keepAlive: true, maxSockets: 1 });
    this.headers = { "Proxy-Authorization": `Basic ${btoa(login)}` };
  }

  /**
   * @param {unknown} _target
   * @param {(error: Error | null, socket?: tls.TLSSocket) => void} done
   */
  createConnection(_target, done) {
    const { headers } = this;
    http
      .request({ host: options.proxy, port: 3128, method: "CONNECT", path: "api.test:443", headers })
      .on("connect", ({ statusCode }, socket) => {
        const { secureContext } = files;
        if (statusCode === 200) return done(null, tls.connect({ socket, secureContext, servername: "api.test" }));
        socket.destroy();
        done(new Error(`CONNECT got ${statusCode}`));
      })
      .on("error", done)
      .end();
  }
}

/**
 * Redials only as HTTP clients do: once, if a connection that had been idle ends without an answer.
 * @param {Tunnel} agent
 * @param {string} path
 * @returns {Promise<{status?: number, reason?: string, error?: string, redialled?: boolean}>}
 */
async function send(agent, path) {
  const request = https.get(`https://api.test${path}`, { agent, headers: { Authorization: `Bearer ${files.key}` } });
  let response;
  try {
    [response] = await once(request, "response");
    request.on("error", (error) => response.destroy(error));
    await finished(response.resume());
    return { status: response.statusCode, reason: response.headers["postern-reason"] ?? "allowed" };
  } catch (error) {
    if (request.reusedSocket && !response) return { ...(await send(agent, path)), redialled: true };
    return { error: error.message };
  }
}

/**
 * @param {string} login NAME:TOKEN
 * @param {number} index
 */
async function play(login, index) {
  const [agent] = login.split(":");
  let tunnel = new Tunnel(login);
  for (let round = 0; round < Number(options.rounds); round++) {
    await sleep(2 * Math.random() * Number(options.pause));
    if (phase === "stop") break;
    if (login !== files.logins[index]) {
      tunnel.destroy();
      login = files.logins[index];
      tunnel = new Tunnel(login);
    }
    const kind = kinds[(index + round) % kinds.length];
    const path = `/${kind}/${index}/${round}`;
    const outcome = await send(tunnel, path);
    writeSync(1, `${JSON.stringify({ agent, kind, path, phase, ended: Date.now(), ...outcome })}\n`);
  }
}

const playing = files.logins.map(play);
for await (phase of createInterface({ input: process.stdin })) {
  if (phase === "stop") break;
  files = readFiles();
}
phase = "stop";
await Promise.all(playing);
process.exit();
