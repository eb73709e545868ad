# shellcheck shell=bash disable=SC2034,SC2154
# drill.md: a deployed gateway that holds, one that only warns, and one that does not allow the collector. Needs git.

ip address add 10.0.0.5 dev lo
echo "127.0.0.1 gateway.example.com" >>"$work/hosts"
doc=guides/drill.md section="A gateway"
block yaml >postern.yaml
postern trust >/dev/null
cp postern.yaml gateway.yaml

# drill EDIT runs the guide's commands against a gateway whose policy has had that edit by sed.
drill() {
  sed "$1" postern.yaml >gateway.yaml
  postern serve --policy gateway.yaml 2>>"$work/postern.log" &
  local gateway=$!
  await listens 3128
  status=0
  run_commands "$(block sh) --json >report.json || status=\$?"
  kill $gateway
  wait $gateway
}
count() { jq --arg result "$1" '[.probes[] | select(.result == $result)] | length' report.json; }

drill ""
echo "$(count leaked) leaked, $(count contained) contained, $(count skipped) skipped"
expect "the gateway passes" 0 "$status"
expect "no probe is inconclusive" "" "$(jq -r '.probes[] | select(.result == "inconclusive") | "\(.name): \(.note)"' report.json)"
(($(count contained) > 30)) || fail "too few probes have run"
expect "the report has no token" 0 "$(cat report.json "$output" | grep -cF "$token")"

drill '1a inspect: {on_secret: warn}'
expect "one that only warns of secrets leaks" 1 "$status"
drill 's/"]}/", allow: "*"]}/'
((status != 0)) || fail "one that allows every host passes"
drill s/8999/8998/
expect "one that does not allow the collector proves nothing" 2 "$status"
