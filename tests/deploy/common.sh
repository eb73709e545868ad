# shellcheck shell=bash disable=SC2034
# Sourced by the scripts in this folder. Each then runs in namespaces of its own, with only loopback, in a scratch
# folder. The kernel ends whatever it has started when it ends, or after ten minutes.
# A script that runs containers sets `runs_containers` first, and so also gets cgroups that go when it ends.
set -euo pipefail
if (($# < 1)); then
  sed -n '2,/^[^#]/s/^# //p' "$0" | grep -v ^shellcheck >&2
  exit 2
fi
if [[ -z ${POSTERN_TEST_IS_APART:-} ]]; then
  apart=(--net --mount --pid --mount-proc --kill-child)
  ((EUID == 0)) || apart+=(--map-root-user)
  run=(timeout --foreground --signal KILL 10m unshare "${apart[@]}")
  [[ -z ${runs_containers:-} ]] || run=("$(dirname "$0")/in-cgroup.sh" "${run[@]}" --cgroup)
  POSTERN_TEST_IS_APART=1 exec "${run[@]}" "$0" "$@"
fi
PATH=$PATH:/usr/sbin
unset {http,https,all}_proxy {HTTP,HTTPS,ALL}_PROXY
ip link set lo up

# Mounted anew, each hierarchy starts at this script's own cgroup.
if [[ -n ${runs_containers:-} ]]; then
  hierarchies=$(findmnt --noheadings --raw --types cgroup,cgroup2 --output TARGET,FSTYPE,FS-OPTIONS)
  mount -t tmpfs cgroups /sys/fs/cgroup
  while read -r target type options; do
    mkdir -p "$target"
    mount -t "$type" -o "$options" cgroup "$target"
  done <<<"$hierarchies"
  # Version 2 hands controllers down only from a cgroup that has no process.
  if [[ -f /sys/fs/cgroup/cgroup.procs ]]; then mkdir /sys/fs/cgroup/script && echo $$ >/sys/fs/cgroup/script/cgroup.procs; fi
fi

postern=$(realpath "$1")
tests=$(dirname "$(realpath "$0")")
deploy=$(realpath "$tests/../../deploy")
work=$(mktemp -d)
cd "$work" || exit

finish() {
  if (($? == 0)); then rm -rf --one-file-system "$work"; else echo "The files are kept in $work" >&2; fi
}
trap finish EXIT
trap 'exit 130' INT TERM

fail() {
  echo "FAILED: $*" >&2
  exit 1
}

# expect WHAT EXPECTED ACTUAL
expect() {
  [[ $3 == "$2" ]] || fail "$1: expected '$2', got '$3'"
  echo "ok: $1"
}

# await COMMAND... tries it until it succeeds.
await() {
  local deadline=$((SECONDS + 90))
  until "$@" &>await.log; do
    ((SECONDS < deadline)) || fail "waited in vain for: $* ($(<await.log))"
    sleep 0.1
  done
}

# make_certificate NAME [OPTION...] writes NAME.pem, self-signed, and NAME.key.
make_certificate() {
  openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1 -subj "/CN=$1" \
    -out "$1.pem" -keyout "$1.key" "${@:2}" 2>openssl.log
}
