# shellcheck shell=bash disable=SC2154
# Sourced after common.sh, and for requests internet.sh: what a guide reads the docs with, and checks the outcome
# by. It runs in a folder with a copy of deploy/, an empty home, and `postern` on PATH. A guide goes like this:
#
#   doc=guides/gateway.md section="Tokens and profiles"
#   block yaml >postern.yaml      # the section's first YAML block
#   follow 2                      # runs its second sh block, with the real key in place of "…"
#   expect_swap_and_refusal
#   expect_audit build-17 GH_TOKEN block sh 3

mkdir -p bin home guide
ln -s "$postern" bin/postern
cp -r "$deploy" guide
export PATH=$work/bin:$PATH HOME=$work/home
unset XDG_{STATE,CONFIG,CACHE,DATA}_HOME ANTHROPIC_{API_KEY,AUTH_TOKEN} CLAUDE_CODE_OAUTH_TOKEN {GH,GITHUB}_TOKEN
cd guide || exit

# block LANGUAGE [N] prints a fenced block of $section in $doc.
block() {
  awk -v section="$section" -v fence='```'"$1" -v wanted="${2:-1}" '
    /^```/ { if (prints) exit; fenced = !fenced; prints = found = inside && $0 == fence && ++count == wanted; next }
    !fenced && /^#+ / { inside = substr($0, index($0, " ") + 1) == section }
    prints
    END { exit !found }' "$deploy/../docs/$doc" || fail "$doc has no $1 block ${2:-1} under \"$section\""
}

# run_commands TEXT runs it in this shell, as a reader would, and stops at a command that fails. $output then names
# the file of what it has printed.
run_commands() {
  output=$(mktemp "$work/output.XXXX")
  trap 'cat "$output" >&4; fail "a command of \"$section\" in $doc" 2>&4' ERR
  eval "${1//…/$real_key}" &>>"$output" </dev/null
  trap - ERR
}
exec 4>&2
set -o errtrace

follow() {
  local commands
  commands=$(block sh "${1:-1}")
  run_commands "$commands"
}

# expect_output WHAT TEXT
expect_output() {
  grep -qF -- "$2" "$output" || fail "$1: no '$2' in: $(<"$output")"
  echo "ok: $1"
}

# Of the last commands: a request has arrived with the real key, which the agent has not seen, and one was refused.
expect_swap_and_refusal() {
  expect_output "an allowed request arrives with the real key" "the origin got the real key"
  expect_output "another is refused" no_rule
  expect "and does not arrive" 0 "$(grep -c ^example.com "$work/internet.log")"
  expect "the agent does not see the key" 0 "$(grep -cF "$real_key" "$output")"
}

# expect_audit AGENT CREDENTIAL COMMAND... where COMMAND prints the commands that print the audit.
expect_audit() {
  local commands
  commands=$("${@:3}")
  await has_audit_lines "$1" "$2" "$commands"
  expect "the audit has both requests, and not the key" 0 "$(grep -cF "$real_key" "$work/audit")"
}
has_audit_lines() {
  (eval "$3") </dev/null >"$work/audit" &&
    jq -Rne --arg agent "$1" --arg credential "$2" '[inputs | fromjson? | select(.agent? == $agent)]
      | any(.decision == "allow" and .status == 200 and .credentials == [$credential])
        and any(.decision == "deny" and .reason == "no_rule" and .host == "example.com")' "$work/audit"
}

listens() { [[ -n $(ss -Hltn "sport = $1") ]]; }
