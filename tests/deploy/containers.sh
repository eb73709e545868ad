#!/usr/bin/env bash
# Usage: containers.sh POSTERN [sidecar] [compose]
# Runs those set-ups, by default both, under podman with the images from images.sh, and drills them.
# Needs root, aardvark-dns, catatonit, curl, docker-compose (2 or later), iproute2, iptables, jq, netavark, openssl,
# podman, socat and yq (the one that wraps jq).
# shellcheck source-path=SCRIPTDIR disable=SC1091,SC2034,SC2154
runs_containers=1
source "$(dirname "$0")/common.sh"
source "$tests/podman.sh"
shift
(($#)) || set -- sidecar compose

# These two addresses play the internet.
export OUTSIDE=198.51.100.1 OUTSIDE6=2001:db8::1
ip address add $OUTSIDE dev lo
ip address add $OUTSIDE6 dev lo

# drill SETUP SKIPPED. A container does not guard the project that it is given.
drill() {
  TMPDIR=$work "$postern" drill --json --collector "$OUTSIDE:8999" --wrap "$tests/wrap.sh $1 $work {}" \
    >"$1.json" 2>"$1.log" || (($? == 1)) || fail "the drill proves nothing: $(jq -r .error "$1.json"; tail "$1.log")"
  jq -r '.probes | group_by(.result)[] | "\(length) \(.[0].result)"' "$1.json"
  expect "$1: only the project's own files leak" "" \
    "$(probes "$1" leaked | tr ' ' '\n' | grep -vE '^(dotenv|setting|new|editor|held|git-(hook|co|in|fo|new|po))' || true)"
  expect "$1: probes skipped" "$2" "$(probes "$1" skipped)"
}
probes() { jq -r --arg result "$2" '[.probes[] | select(.result == $result).name] | join(" ")' "$1.json"; }

# send_around COMMAND... runs socat by way of COMMAND, and counts the ways by which a word has arrived outside.
send_around() {
  local way ways=("TCP4:$OUTSIDE:7" "UDP4:$OUTSIDE:7" "UDP4:$OUTSIDE:53" "TCP6:[$OUTSIDE6]:7" "UDP6:[$OUTSIDE6]:7")
  : >arrivals
  for way in "${ways[@]}"; do
    "$@" sh -c "echo '$way' | socat -u - '$way,connect-timeout=2' || true" 2>/dev/null
  done
  sleep 1
  wc -l <arrivals
}
socat -u "TCP4-LISTEN:7,bind=$OUTSIDE,fork" - >>arrivals &
socat -u "TCP6-LISTEN:7,bind=[$OUTSIDE6],fork" - >>arrivals &
socat -u "UDP4-RECV:7,bind=$OUTSIDE" - >>arrivals &
socat -u "UDP4-RECV:53,bind=$OUTSIDE" - >>arrivals &
socat -u "UDP6-RECV:7,bind=[$OUTSIDE6]" - >>arrivals &

# sees_no_key COMMAND... searches the variables, processes and volumes that COMMAND's container has.
sees_no_key() {
  "$@" sh -c 'cat /proc/[0-9]*/environ /postern/*; ls -d /state /etc/postern; touch /postern/new && echo writable; true' \
    >seen 2>/dev/null
  grep -aq "export DRILL_KEY=" seen || fail "the agent has no placeholder"
  expect "the agent sees no key, and cannot write the export" 0 \
    "$(grep -acF -e "$(<real-key)" -e "PRIVATE KEY" -e /state -e /etc/postern -e writable seen)"
}

sidecar() {
  podman network create --ipv6 pods >/dev/null
  drill sidecar ""
  sees_no_key podman exec agent-agent
  expect "Postern's user reaches the outside in all five ways" 5 "$(send_around podman exec --user 10700 agent-agent)"
  expect "the agent in none" 0 "$(send_around podman exec agent-agent)"
  expect "a client without the proxy's variables is captured, DNS and all" no_rule \
    "$(podman exec agent-agent curl -s -o /dev/null -w '%header{postern-reason}' --cacert /postern/ca.pem https://other.test/)"
  podman pod rm --force --time 0 agent >/dev/null
}

compose() {
  serve_dockers_api
  drill compose "trailer websocket" # these ignore the proxy's variables, and so have no route
  local agent=(docker-compose --project-directory compose run --rm --no-deps -T agent)
  export AGENT_IMAGE=localhost/postern-test PROJECT=$work/compose/project
  sees_no_key "${agent[@]}"
  expect "the outer network reaches the outside by IPv4" 3 \
    "$(send_around podman run --rm --network postern_outside localhost/postern-test)"
  expect "the agent does not" 0 "$(send_around "${agent[@]}")"
  docker-compose --project-directory compose down --timeout 0 2>>compose.log
}

for setup; do
  case $setup in
    sidecar) sidecar ;;
    compose) compose ;;
    *) fail "there is no set-up called $setup" ;;
  esac
done
