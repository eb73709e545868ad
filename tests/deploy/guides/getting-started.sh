# shellcheck shell=bash disable=SC2034,SC2154
# getting-started.md, from `init` to an agent's run. Needs bubblewrap, git and nftables.

arrivals() { grep -c "^$1" "$work/internet.log" || true; }
have_arrived() { (($(arrivals "$1") == $2)); }
waiting_id() { postern approvals list --json | jq -er '.[0].id'; }

# The last commands have printed each line of the section's text block.
expect_what_is_shown() {
  local line shown
  shown=$(block text)
  while IFS= read -r line; do expect_output "it prints: $line" "$line"; done <<<"$shown"
}

mkdir "$HOME/project"
cd "$HOME/project" || exit
git init --quiet

doc=guides/getting-started.md section="Set up"
follow
expect_output "the policy is written" "Wrote and accepted postern.yaml"

section="Use a key"
follow
expect_output "a request arrives with the real key" "the origin got the real key"
expect "which the command does not see" 0 "$(grep -cF "$real_key" "$output")"

section="Fix a refusal"
follow 1
expect_what_is_shown
expect "the refused request does not arrive" 0 "$(arrivals docs.python.org)"
block yaml >postern.yaml
follow 2
expect_output "the policy is sound" " 0 warnings"
await have_arrived docs.python.org 1

section="Stop a leak"
follow 1
expect_what_is_shown
expect "the key does not arrive" 1 "$(arrivals docs.python.org)"
follow 2
expect_output "scan finds it" "throwaway.pem:1: block: private_key"
expect "and exits with 1" "" "$(find . -name throwaway.pem)"

section="Approve a request"
follow 1 &
asker=$!
await waiting_id
expect "the request is held" 1 "$(arrivals api.github.com)"
commands=$(block sh 2)
run_commands "${commands/ID/$(waiting_id)}"
expect_output "and listed" "POST https://api.github.com/markdown"
wait "$asker"
await have_arrived api.github.com 2

section="Read the audit log"
follow
expect_what_is_shown
expect_output "the audit verifies" "the chain is intact"

section="Run the agent"
install "$tests/agent.sh" "$work/bin/claude"
follow
expect_output "the agent reaches its model with the real key" "the origin got the real key"
expect "which it does not see" 0 "$(grep -cF "$real_key" "$output")"
