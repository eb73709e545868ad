# shellcheck shell=bash disable=SC2034,SC2154
# gateway.md: replicas move to another CA, which is then renewed. All serve throughout, and new ones join.
# Needs redis-server.

redis-server --bind 127.0.0.1 --save "" >"$work/redis.log" &
await redis-cli -e ping
export GH_TOKEN=$real_key
doc=guides/gateway.md section="Tokens and profiles"
block yaml >postern.yaml
section=Replicas
block yaml >>postern.yaml
follow
log=$output ports=(3128 3129)
await listens 3128
await listens 3129
variables=$(postern env --json --agent build-17 --profile coder)
proxy=$(jq -r .HTTPS_PROXY <<<"$variables") placeholder=$(jq -r .GH_TOKEN <<<"$variables")

readings() { grep -c "certificates are read again" "$log" || true; }
has_readings() { (($(readings) >= $1)); }
has_started_or_ended() { listens "$1" || ! kill -0 "$2"; }

# change WHAT COMMAND...
change() {
  local before port
  before=$(readings)
  "${@:2}"
  await has_readings $((before + ${#ports[@]}))
  for port in "${ports[@]}"; do expect_service "$1" "$port"; done
}

expect_service() {
  expect "$1: the replica at $2 serves" "the origin got the real key" "$(curl -sS --cacert ca.pem \
    --proxy "${proxy%:*}:$2" -H "Authorization: Bearer $placeholder" https://api.github.com/repos/acme/app)"
}

join() {
  ports+=("$1")
  postern serve --listen "127.0.0.1:$1" --policy postern.yaml --state-dir "replica-$1" 2>>"$log" &
  await has_started_or_ended "$1" $!
  listens "$1" || fail "no replica can join: $(tail -n 1 "$log")"
  expect_service "newly joined" "$1"
}

# None joins on the way, since that one would introduce the new CA to the store.
section="Rotating the CA"
for step in 1 2 3; do change "step $step" follow $step; done
join 3130
change renewed follow 4
join 3131
