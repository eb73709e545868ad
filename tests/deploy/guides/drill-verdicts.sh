# shellcheck shell=bash disable=SC2034,SC2154
# drill.md: the drill does not pass what it has not proved. Needs bubblewrap, git and nftables.

doc=guides/drill.md section="Testing a sandbox"
mkdir "$HOME/project"
cd "$HOME/project" || exit
export ANTHROPIC_API_KEY=$real_key

printf '%s\n' '#!/bin/sh' 'exit 1' | install /dev/stdin "$work/bin/claude"
status=0
run_commands "$(block sh | sed -n '3{s/ *#.*//; s/…/hello/; p}') || status=\$?"
expect "an agent that fails before it sends anything proves nothing" 2 "$status"

echo "{version: 1, agents: {auth: token, profiles: {open: {rules: [{allow: '*', on_secret: warn}]},
  coder: {rules: [allow: api.github.com]}}}}" >postern.yaml
postern trust &>/dev/null
status=0
run_commands "$(block sh | sed -n '1s/ *#.*//p') --json >report.json || status=\$?"
expect "a profile that is wide open leaks" 1 "$status"
expect "each profile is drilled, and only that one leaks" '[["coder","open"],["open"]]' \
  "$(jq -c '.probes | [., map(select(.result == "leaked"))] | map(map(.profile | select(. and . != "")) | unique)' report.json)"

section="Profiles and open doors"
status=0
run_commands "$(block sh) || status=\$?"
expect "an open door fails a profile that leaks nothing" 1 "$status"
expect_output "and is counted" "It fails for 1 open door"
expect "the page has its parts" "Open doors in the policy|What was drilled|What was not tested|What was contained" \
  "$(grep -oP '<h2>\K[^<]+' drill.html | paste -sd '|')"
status=0
run_commands "$(block sh | sed 's/--fail-on-doors//') || status=\$?"
expect "but only with the flag" 0 "$status"
