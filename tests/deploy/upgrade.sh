#!/usr/bin/env bash
# Usage: upgrade.sh POSTERN OLDER
# A replica of an older release beside one of this build, on one Redis. Needs curl, iproute2, openssl, python3 and
# redis-server.
# shellcheck source-path=SCRIPTDIR disable=SC1091,SC2154
older=$(realpath "${2:-}")
source "$(dirname "$0")/common.sh"

redis-server --port 6390 --save '' >redis.log &
python3 -m http.server 8099 --bind 127.0.0.1 &>origin.log &
openssl rand -hex 32 >keys
make_certificate root -addext keyUsage=keyCertSign
cat >policy.yaml <<'POLICY'
version: 1
keys: {file: keys}
ca: {cert: root.pem, key: root.key}
state: {redis: 'redis://127.0.0.1:6390'}
agents: {auth: token}
rules:
  - allow: http://127.0.0.1:8099/keys
  - {allow: 'http://127.0.0.1:8099/root.pem', limit: {requests: 4/h}}
  - {allow: 'http://127.0.0.1:8099/policy.yaml', marks: private}
  - {deny: 'http://127.0.0.1:8099/keys', when: private}
  - ask: http://127.0.0.1:8099/redis.log
POLICY
await redis-cli -p 6390 ping
await curl -sf http://127.0.0.1:8099/

old() { "$older" "$@" --policy policy.yaml --state-dir old; }
new() { "$postern" "$@" --policy policy.yaml --state-dir new; }
declare -A port=([old]=3001 [new]=3002)
# get REPLICA TOKEN FILE prints the refusal's code, or the status.
get() {
  curl -s -o /dev/null -w '%{http_code} %header{postern-reason}\n' --proxy "http://agent:$2@127.0.0.1:${port[$1]}" \
    "http://127.0.0.1:8099/$3" | awk '{print $NF}'
}
gives() { [[ $(get "${@:2}") == "$1" ]]; }

"$older" serve --policy policy.yaml --state-dir old --listen 127.0.0.1:3001 --audit old.jsonl 2>old.log &
replicas=($!)
await grep listening old.log
"$postern" serve --policy policy.yaml --state-dir new --listen 127.0.0.1:3002 --audit new.jsonl 2>new.log &
replicas+=($!)
await grep listening new.log

for pair in "old new" "new old"; do
  read -r one other <<<"$pair"
  token=$($one token "of-$one")
  expect "a token of the $one passes at the $other" 200 "$(get "$other" "$token" keys)"
  expect "both count one limit" "200 200 200 200 limit_exceeded" \
    "$(for replica in "$one" "$other" "$one" "$other" "$one"; do get "$replica" "$token" root.pem; done | xargs)"

  get "$one" "$token" redis.log >held &
  has_question() { $other approvals list | grep -q redis.log; }
  await has_question
  $other approvals allow "$($other approvals list | grep -oE '\b[0-9a-f]{8}\b' | head -1)" --for session
  wait $!
  expect "the $other answers what the $one holds, and heeds the grant" "200 200" "$(<held) $(get "$other" "$token" redis.log)"

  expect "the $one marks an agent" 200 "$(get "$one" "$token" policy.yaml)"
  await gives denied_by_rule "$other" "$token" keys
  $one revoke "of-$one"
  await gives revoked "$other" "$token" keys
  echo "ok: the $other heeds that mark, and a revocation by the $one"
done

# This comes first, so that the waits below also ensure that the new replica has read it.
new revoke of-new --undo
token=$(new token cleared)
expect "the old marks another agent" 200 "$(get old "$token" policy.yaml)"
await gives denied_by_rule new "$token" keys
new marks clear cleared
await gives 200 old "$token" keys
await gives 200 new "$token" keys
redis-cli -p 6390 del '{postern}:1:revocations' >/dev/null
has_all_revocations() { [[ $(redis-cli -p 6390 hlen '{postern}:1:revocations') == 3 ]]; }
await has_all_revocations
echo "ok: both heed a clearing by the new, which restores an evicted table"

kill "${replicas[@]}"
wait "${replicas[@]}"
new audit verify old.jsonl new.jsonl
old audit verify new.jsonl
