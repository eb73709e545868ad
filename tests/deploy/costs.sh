#!/usr/bin/env bash
# Usage: costs.sh POSTERN
# Measures what docs/benchmarks.md sizes a fleet by, on one replica with one worker.
# Needs curl, iproute2, jq, nginx, nodejs, openssl and redis-server.
# shellcheck source-path=SCRIPTDIR disable=SC1091,SC2154
source "$(dirname "$0")/common.sh"
source "$tests/fleet.sh"

cpu_microseconds() { cat "/proc/$1"/task/*/schedstat | awk '{sum += $1} END {printf "%.0f", sum / 1000}'; }
kibibytes() { awk '/^Pss:/ {print $2}' "/proc/${replica[1]}/smaps_rollup"; }
store_figure() { redis-cli info stats | tr -d '\r' | sed -n "s/^$1://p"; }
has_opened() { (($(grep -c '"event":"open"' "${audit[1]}") >= $1)); }

counters() {
  echo "$(cpu_microseconds "${replica[1]}") $(cpu_microseconds "$store") $(store_figure total_reads_processed)" \
    "$(store_figure total_net_output_bytes) $(stat -c %s "${audit[1]}") $(cpu_microseconds "$(<nginx.pid)")"
}

# per COUNT LABEL BEFORE prints how far each counter has moved since.
per() {
  echo "$3 $(counters)" | awk -v count="$1" -v label="$2" '{
    printf "%-28s", label
    for (i = 1; i <= 6; i++) printf "%14.2f", ($(i + 6) - $i) / count
    print ""
  }'
}

# run KIND ROUNDS leaves the connections open.
run() {
  start_load --proxy 127.0.1.1 --kinds "$1" --rounds "$2" "${@:3}"
  await has_lines requests.jsonl $(($(wc -l <agents) * $2))
  jq -se 'all(.status == 200)' requests.jsonl >/dev/null || fail "a $1 request failed"
  sleep 1 # for the audit
}

start_anew() {
  kill -KILL "${replica[1]}"
  wait "${replica[1]}" 2>/dev/null || true
  start_replica 1
}

start_origin
start_store
start_replica 1
make_agents 500
echo "A replica at rest: $(kibibytes) KiB"
printf '%-28s%14s%14s%14s%14s%14s%14s\n' "" "Postern us" "Redis us" "round trips" "Redis bytes" "audit bytes" "nginx us"
before=$(counters)
sleep 5
per 5 "a second at rest" "$before"

for kind in limited marked; do
  run $kind 1 --pause 2000
  stop_load
done
echo "With a limit and a mark, an agent takes" \
  "$(redis-cli --scan | xargs -n1 redis-cli memory usage | awk '{sum += $1} END {print int(sum / 500)}') bytes of Redis"

late=$(postern_cli env --agent late --profile coder --json)
before=$(counters)
curl -sf -o /dev/null --cacert ca.pem --proxy "$(jq -r '.https_proxy | sub("@.*"; "@127.0.1.1:3128")' <<<"$late")" \
  -H "Authorization: Bearer $(jq -r .API_KEY <<<"$late")" https://api.test/marked/
per 1 "a new mark, beside 500" "$before"

mv agents identities
head -32 identities >agents
for kind in plain limited marked; do
  before=$(counters)
  run $kind 500
  per 16000 "a $kind request" "$before"
  stop_load
done

for _ in {1..4}; do cat identities; done >agents
start_anew
before=$(kibibytes)
run plain 1 --pause 15000
echo "2,000 quiet tunnels: $((($(kibibytes) - before) * 1024 / 2000)) bytes each"
stop_load

sed -i 1000q agents
start_anew
before=$(kibibytes)
start_load --proxy 127.0.1.1 --kinds endless --pause 10000
await has_opened 1000
echo "1,000 open streams: $((($(kibibytes) - before) * 1024 / 1000)) bytes each," \
  "and $(($(stat -c %s "${audit[1]}") / 1000)) in the audit"
before=$(counters)
sleep 10
per 10000 "a stream's 512-byte chunk" "$before"
[[ ! -s requests.jsonl ]] || fail "a stream has ended"
