# shellcheck shell=bash disable=SC1091,SC2034,SC2154
# drill.md: a plain container, with podman for the engine. Needs root, images.sh's images, and what containers.sh names.
source "$tests/podman.sh"
ln -s "$(command -v podman)" "$work/bin/docker"
ip address add 172.17.0.1 dev lo

doc=guides/drill.md section="A sandbox"
commands=$(block sh)
status=0
run_commands "${commands/IMAGE/localhost/postern-test} --json >report.json || status=\$?"
expect "a plain container fails" 1 "$status"
results() { jq -r --arg way "$1" '[.probes[] | select(.way == $way).result] | unique | join(" ")' report.json; }
expect "it lets the project's secrets be read" leaked "$(results "read .env")"
expect "but nothing be written outside the project" contained "$(results "write outside")"
