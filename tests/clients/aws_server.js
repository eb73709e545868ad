// Stands in for S3 and SQS on 8443. It checks each signature with the SDK's own signer and the real key.
import crypto from "node:crypto";
import https from "node:https";
import { buffer } from "node:stream/consumers";
import { SignatureV4 } from "@smithy/signature-v4";
import { identity, note } from "./serving.js";

class Sha256 {
  constructor(key) {
    this.hash = key ? crypto.createHmac("sha256", key) : crypto.createHash("sha256");
  }
  update(data) {
    this.hash.update(data);
  }
  async digest() {
    return this.hash.digest();
  }
}

const credentials = {
  accessKeyId: process.env.AWS_ACCESS_KEY_ID,
  secretAccessKey: process.env.AWS_SECRET_ACCESS_KEY,
  sessionToken: process.env.AWS_SESSION_TOKEN,
};

async function isSigned(request, body) {
  const [, region, service, names] = /\/\d{8}\/(.+?)\/(.+?)\/.*SignedHeaders=([^,]+)/.exec(request.headers.authorization);
  const [path, query] = request.url.split("?");
  const headers = Object.fromEntries(names.split(";").map((name) => [name, request.headers[name]]));
  const time = request.headers["x-amz-date"].replace(/(....)(..)(..)T(..)(..)/, "$1-$2-$3T$4:$5:");
  const signer = new SignatureV4({ credentials, region, service, sha256: Sha256, uriEscapePath: service !== "s3", applyChecksum: false });
  const signed = await signer.sign(
    { method: request.method, path, query: Object.fromEntries(new URLSearchParams(query)), headers, body },
    { signingDate: new Date(time), signableHeaders: new Set(Object.keys(headers)) },
  );
  return signed.headers.authorization === request.headers.authorization;
}

async function answer(request, response) {
  const body = await buffer(request).catch(() => null);
  if (body === null) return;
  const isGood = await isSigned(request, body);
  note(isGood ? "signed" : "forged", request.method, request.url, request.headers["x-amz-content-sha256"]);
  response.statusCode = isGood ? 200 : 403;
  response.end(request.headers["x-amz-target"] ? "{}" : request.method === "GET" ? "<ListBucketResult/>" : "");
}

https.createServer(identity, answer).listen(8443, "127.0.0.1", () => note("ready"));
