#!/usr/bin/env bash
# Usage: in-cgroup.sh COMMAND...
# Runs COMMAND in new cgroups, and then removes those with all that it has made in them. Needs root.
set -euo pipefail
((EUID == 0)) || { echo "FAILED: containers need root" >&2 && exit 1; }

made=()
remove() {
  local deadline=$((SECONDS + 20)) cgroup
  for cgroup in "${made[@]}"; do
    until find "$cgroup" -depth -type d -delete 2>/dev/null; do
      ((SECONDS < deadline)) || { echo "FAILED: cannot remove $cgroup" >&2 && exit 1; }
      sleep 0.1
    done
  done
}
trap remove EXIT
trap 'exit 130' INT TERM

# Below this process's own, so that its limits hold. Version 2 gives controllers only to a sibling.
while IFS=: read -r _ controllers path; do
  if [[ -n $controllers ]]; then
    parent=$(findmnt --noheadings --first-only --types cgroup --options "$controllers" --output TARGET)$path
  elif [[ -f /sys/fs/cgroup/cgroup.procs ]]; then
    parent=/sys/fs/cgroup$(dirname "$path")
  else
    parent=$(findmnt --noheadings --first-only --types cgroup2 --output TARGET)$path || continue
  fi
  cgroup=$parent/postern-test-$$
  mkdir "$cgroup"
  made+=("$cgroup")
  if [[ $controllers == *cpuset* ]]; then cp "$parent"/cpuset.{cpus,mems} "$cgroup"; fi
done </proc/self/cgroup

(
  for cgroup in "${made[@]}"; do echo "$BASHPID" >"$cgroup/cgroup.procs"; done
  exec "$@"
)
