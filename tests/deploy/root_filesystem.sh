#!/usr/bin/env bash
# Usage: root_filesystem.sh DEB
# Installs the package in a new, minimal Debian 12, whose only libstdc++ is Debian's. Runs Postern there, and in the
# image's root, which gather.sh fills from it. Needs root, iproute2, mmdebstrap and openssl.
set -euo pipefail
if (($# != 1)); then
  sed -n '2,/^[^#]/s/^# //p' "$0" >&2
  exit 2
fi
# No mount or process outlasts the script.
if [[ -z ${POSTERN_TEST_IS_APART:-} ]]; then
  POSTERN_TEST_IS_APART=1 exec unshare --mount --pid --mount-proc --kill-child "$0" "$@"
fi
PATH=$PATH:/usr/sbin
source_directory=$(realpath "$(dirname "$(realpath "$0")")/../..")
work=$(mktemp -d)
trap 'rm -rf --one-file-system "$work"' EXIT
chmod 755 "$work"
cp "$1" "$work/postern.deb"

# The hook lets dpkg, which runs inside the new root, read the package.
mmdebstrap --quiet --variant=essential --hook-dir=/usr/share/mmdebstrap/hooks/file-mirror-automount \
  --include="$work/postern.deb" --include=busybox bookworm "$work/debian"
cp "$source_directory/deploy/image/gather.sh" "$work/debian"
unshare --mount-proc=/proc --root="$work/debian" /gather.sh /image
mkdir "$work/debian/image"/{dev,proc,tmp}

# expect_output PATTERN COMMAND... runs COMMAND, whose output must match PATTERN.
expect_output() {
  local output
  output=$("${@:2}" 2>&1) || output+=", exit code $?"
  # shellcheck disable=SC2053  # PATTERN is a glob
  [[ $output == $1 ]] || { echo "FAILED: ${*:2}: expected '$1', got '$output'" >&2 && exit 1; }
}

# check_root ROOT runs in mount and network namespaces of its own, with ROOT as its root directory.
check_root() {
  local run=(env -i PATH=/usr/bin:/usr/sbin HOME=/tmp/home) flags=(--state-dir /tmp/state --policy)
  ip link set lo up
  mount --bind "$1" "$1"
  mount -t tmpfs tmp "$1/tmp"
  mount -t proc proc "$1/proc"
  mount --rbind /dev "$1/dev"
  mkdir -p "$1"/tmp/{home,project,host}
  cd "$1/tmp/project"
  local canary
  canary=$(openssl rand -hex 20)
  echo '{version: 1, rules: [{allow: "http://api.test"}], inspect: {protect: [{env: CANARY}]}}' >../good.yaml
  echo 'rules: [unclosed' >../syntax.yaml
  echo '{version: 1, inspect: {patterns: {a: "("}}}' >../regex.yaml
  pivot_root "$1" "$1/tmp/host"
  /bin/busybox umount -l /tmp/host
  hash -r
  run=(/bin/busybox "${run[@]}" "CANARY=$canary")

  expect_output 'postern [0-9]*' "${run[@]}" postern --version
  # yaml-cpp throws this error from the shared libstdc++, and the program's own copy catches it.
  expect_output '*syntax.yaml:[0-9]*, exit code 2' "${run[@]}" postern check "${flags[@]}" /tmp/syntax.yaml
  expect_output '*regex.yaml:1*missing )*, exit code 2' "${run[@]}" postern check "${flags[@]}" /tmp/regex.yaml

  "${run[@]}" postern serve "${flags[@]}" /tmp/good.yaml --admin 127.0.0.1:9090 --audit /tmp/audit.jsonl 2>/tmp/log &
  for _ in {1..100}; do /bin/busybox grep -qs listening /tmp/log || /bin/busybox sleep 0.1; done
  expect_output '*403*' "${run[@]}" http_proxy=http://127.0.0.1:3128 busybox wget -O- --post-data "$canary" http://api.test/
  expect_output '*postern_state_up 1*' "${run[@]}" busybox wget -qO- http://127.0.0.1:9090/metrics
  kill $!
  wait $!
  expect_output '*"secret_detected"*' /bin/busybox cat /tmp/audit.jsonl

  # The image has no bubblewrap: it only serves.
  [[ $1 == */image ]] ||
    expect_output '*403*no_rule*' "${run[@]}" postern run "${flags[@]}" /tmp/good.yaml -- busybox wget -S -O- http://other.test/
  echo "ok: Postern runs in the root of the ${1##*/}"
}

export -f check_root expect_output
for root in "$work/debian" "$work/debian/image"; do
  # shellcheck disable=SC2016
  unshare --mount --net bash -euo pipefail -c 'check_root "$1"' check_root "$root"
done
