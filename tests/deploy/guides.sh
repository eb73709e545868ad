#!/usr/bin/env bash
# Usage: guides.sh POSTERN [GUIDE...]
# Follows those guides, by default all, with the commands and YAML that are in docs/. Each is a file in guides/, which
# says what it needs beyond curl, haproxy, iproute2, jq and openssl. To add one, add a file there; see reader.sh.
# shellcheck source-path=SCRIPTDIR disable=SC1090,SC1091,SC2034,SC2154
set -euo pipefail
here=$(dirname "$(realpath "$0")")

# Each has namespaces of its own.
if (($# == 1 || $# > 2)); then
  guides=("${@:2}") failed=()
  ((${#guides[@]})) || mapfile -t guides < <(basename --suffix .sh "$here"/guides/*.sh)
  for guide in "${guides[@]}"; do
    echo "== $guide"
    env -u POSTERN_TEST_IS_APART "$0" "$1" "$guide" || failed+=("$guide")
  done
  ((${#failed[@]} == 0)) || { echo "FAILED: ${failed[*]}" >&2 && exit 1; }
  exit
fi

if (($#)); then
  guide=$here/guides/$2.sh
  [[ -f $guide ]] || { echo "FAILED: there is no $guide" >&2 && exit 2; }
  if grep -q '^source .*/podman.sh' "$guide"; then runs_containers=1; fi
fi
source "$here/common.sh"
source "$tests/internet.sh"
source "$tests/reader.sh"
source "$guide"
