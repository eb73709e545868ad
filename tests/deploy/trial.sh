#!/usr/bin/env bash
# Usage: trial.sh POSTERN
# 500 agents use three replicas behind HAProxy, through a rolling restart, a crash, a restart of Redis, and new keys and CA.
# Needs curl, haproxy, iproute2, jq, nginx, nodejs, openssl and redis-server.
# shellcheck source-path=SCRIPTDIR disable=SC1091,SC2154
source "$(dirname "$0")/common.sh"
source "$tests/fleet.sh"

# Phases last for a number of requests, so that a slow machine does no less.
let_run() { await has_lines requests.jsonl $(($(wc -l <requests.jsonl) + 3000)); }
phase() { echo "$1" | tee /dev/fd/3; }
says_store_is_away() { [[ $(curl -s "http://127.0.1.$1:9090/readyz") == *"state is unavailable"* ]]; }

is_revoked_at() {
  [[ $(curl -s -o /dev/null -w '%header{postern-reason}' --cacert ca.pem \
    --proxy "http://rogue:$rogue@127.0.1.$1:3128" https://api.test/denied/rogue) == revoked ]]
}

stop_replica() {
  kill "${replica[$1]}"
  wait "${replica[$1]}" || fail "replica $1 exited with $?"
}

has_logged() { (($(grep -c "$2 are read again" "${log[$1]}") > $3)); }

# replace WHAT FILE SOURCE... makes FILE of the sources, and waits until each replica has read its WHAT again.
replace() {
  local n before=()
  for n in 1 2 3; do before[n]=$(grep -c "$1 are read again" "${log[n]}" || true); done
  cat "${@:3}" >next
  mv next "$2"
  for n in 1 2 3; do await has_logged $n "$1" "${before[n]}"; done
}

restart_replica() {
  stop_replica "$1"
  start_replica "$1"
}

start_origin
start_store
for n in 1 2 3; do start_replica $n; done
haproxy -db -f "$deploy/haproxy/haproxy.cfg" &>haproxy.log &
await curl -s http://127.0.0.1:3128/
make_agents 500
rogue=$(postern_cli token rogue)
first=$(postern_cli token first)
start_load --pause 1000 --kinds plain,limited,plain,stream,plain,once,plain,marked,plain,denied
let_run
postern_cli revoke rogue
for n in 1 2 3; do await is_revoked_at $n; done

phase rolling
for n in 1 2 3; do
  restart_replica $n
  let_run
done

phase killed
killed_audit=${audit[1]}
killed_at=$(date +%s%3N)
kill -KILL "${replica[1]}"
wait "${replica[1]}" 2>/dev/null || true
let_run
phase replaced
start_replica 1
let_run

phase store-away
kill "$store"
wait "$store"
for n in 1 2 3; do await says_store_is_away $n; done
let_run
start_store
for n in 1 2 3; do await is_ready $n; done
let_run
phase recovered
let_run

# As in docs/guides/gateway.md. A replica joins in the midst of each rotation, and one after both.
phase new-ca
make_certificate new-ca
cp ca.pem old-ca.pem
replace certificates ca.pem old-ca.pem new-ca.pem
phase new-ca
let_run
replace certificates ca.key new-ca.key
restart_replica 1
let_run
replace certificates ca.pem new-ca.pem

phase new-keys
cp keys old-key
openssl rand -hex 32 >new-key
replace keys keys old-key new-key
let_run
replace keys keys new-key old-key
restart_replica 2
let_run
for n in 1 2 3; do is_revoked_at $n || fail "replica $n has forgotten a revocation"; done
make_agents 500
write_placeholder
postern_cli audit key >audit.pub
phase new-tokens
let_run
replace keys keys new-key
phase old-key-dropped
restart_replica 3
let_run
stop_load

for n in 1 2 3; do
  expect "replica $n refuses a token of the old key" 407 \
    "$(curl -s -o /dev/null -w '%{http_connect}' --proxy "http://first:$first@127.0.1.$n:3128" https://old.test/ || true)"
  stop_replica $n
done
cat old-key >>keys
for file in replica-*/audit.jsonl; do
  # No checkpoint covers the last lines of a killed replica.
  verdict=$("$postern" audit verify --public-key audit.pub "$file" 2>&1) ||
    [[ $file == "$killed_audit" && $verdict == *"the last checkpoint"* ]] || fail "$file: $verdict"
  verdict=$(postern_cli audit verify "$file" 2>&1) || fail "$file: $verdict"
  [[ $file == "$killed_audit" || $verdict != *"no closing"* ]] || fail "$file: $verdict"
done
! grep -rqF -e "$API_KEY" -e "$REDISCLI_AUTH" -e pat1. replica-* || fail "a replica has written a secret"

cat replica-*/audit.jsonl >audit.jsonl
jq -nr --slurpfile requests requests.jsonl --slurpfile audit audit.jsonl --rawfile origin origin.log \
  --argjson killed_at "$killed_at" -f "$tests/trial.jq" | tee verdict
! grep -q ^FAILED verdict
