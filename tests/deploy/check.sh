#!/usr/bin/env bash
# Usage: check.sh POSTERN
# The quick checks of deploy/ against this build.
# Needs bubblewrap, curl, git, haproxy, helm, iproute2, jq, nftables, openssl, promtool (on Debian 12, in prometheus),
# redis-server, systemd and yq.
# shellcheck source-path=SCRIPTDIR disable=SC1091,SC2154
source "$(dirname "$0")/common.sh"
export XDG_STATE_HOME=$work

"$postern" check --policy "$deploy/compose/policy/postern.yaml"
sed -n '/postern.yaml: |/,/^---/s/^    //p' "$deploy/kubernetes/sidecar.yaml" >postern.yaml
"$postern" check --policy postern.yaml
haproxy -c -f "$deploy/haproxy/haproxy.cfg"

sed "s|/usr/bin/postern|$postern|" "$deploy/systemd/postern.service" >postern.service
expect "systemd has no remark on the unit" "" "$(systemd-analyze verify ./postern.service 2>&1 | grep postern)"
systemd-analyze security --offline=true --threshold=15 ./postern.service | tail -1

# A refused secret brings out the series that exist only after one.
echo '{version: 1, rules: [{allow: "http://api.test"}], inspect: {protect: [{env: CANARY}]},
  credentials: {API_KEY: {hosts: api.test, from: {command: [openssl, rand, -hex, "20"]}}}}' >postern.yaml
canary=$(openssl rand -hex 20)
CANARY=$canary "$postern" serve --policy postern.yaml --admin 127.0.0.1:9090 2>log &
await curl -sf http://127.0.0.1:9090/readyz
curl -s -o /dev/null --proxy http://127.0.0.1:3128 -d "$canary" http://api.test/
await sh -c 'curl -s http://127.0.0.1:9090/metrics | tee scraped | grep ^postern_findings_total'
promtool check metrics <scraped
expect "the alerts and the dashboard name only metrics that exist" "" \
  "$(comm -23 <(grep -rhoP 'postern_\w+' "$deploy/monitoring" | sort -u) <(grep -oP '^postern_\w+' scraped | sort -u))"

# The dashboard's queries are parsed as if they were rules.
jq '{groups: [{name: "dashboard", rules: [.panels[].targets[].expr | gsub("\\$__\\w+"; "5m")]
  | to_entries | map({record: "query\(.key)", expr: .value})}]}' "$deploy/monitoring/dashboard.json" >dashboard.yaml
promtool check rules dashboard.yaml "$deploy/monitoring/alerts.yaml"
promtool test rules "$tests/alerts_test.yaml"

"$tests/chart.sh" "$postern" check
"$tests/guides.sh" "$postern" fleet drill fleet-ca drill-verdicts gateway-policy fleet-company drill-gateway getting-started
