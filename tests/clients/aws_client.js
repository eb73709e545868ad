// The AWS SDK as it comes, with its key from the environment. A last upload streams its argument in two chunks.
import { Readable } from "node:stream";
import { ListObjectsV2Command, PutObjectCommand, S3Client } from "@aws-sdk/client-s3";
import { ListQueuesCommand, SQSClient } from "@aws-sdk/client-sqs";

const settings = { endpoint: "https://rpc.test:8443", forcePathStyle: true, maxAttempts: 1 };
const s3 = new S3Client(settings);
const put = (Key, parts) =>
  s3.send(new PutObjectCommand({ Bucket: "b", Key, Body: Readable.from(parts.map((part) => Buffer.from(part))), ContentLength: parts.join("").length }));
const text = process.argv[2];
const filler = "some words ".repeat(20_000);

for (const step of [
  () => new SQSClient({ ...settings, endpoint: `${settings.endpoint}/a%20b/c` }).send(new ListQueuesCommand({})),
  () => s3.send(new ListObjectsV2Command({ Bucket: "b", Prefix: "a b/+*", Delimiter: "/" })),
  () => s3.send(new PutObjectCommand({ Bucket: "b", Key: "ü //(1)+%.txt", Body: filler.repeat(20), Metadata: { note: "two  spaces" } })),
  () => put("stream", Array(20).fill(filler)),
  () => put("last", [filler + text.slice(0, 10), `${text.slice(10)} ${filler}`]),
]) {
  console.log((await step().catch((error) => error)).$metadata?.httpStatusCode);
}
