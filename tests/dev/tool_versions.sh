#!/usr/bin/env bash
# ./dev must reject a tool that is too old before it installs or builds anything, and name the fix.
set -euo pipefail
dev=$(dirname "$(realpath "$0")")/../../dev
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
unset CXX

# expect_rejection COMMAND TOOL VERSION_OUTPUT EXPECTED_MESSAGE
expect_rejection() {
  rm -f "$work"/*
  printf '#!/bin/sh\necho "%s"\n' "$3" >"$work/$2"
  # If ./dev went on, it would ask for its packages next.
  printf '#!/bin/sh\ntouch "%s/went-on"; kill 0\n' "$work" >"$work/dpkg-query"
  chmod +x "$work"/*
  local output
  if output=$(PATH=$work:$PATH setsid --wait "$dev" "$1" 2>&1) || [[ -e $work/went-on ]] ||
    [[ $output != *"$4"*"./dev toolchain"* ]]; then
    echo "./dev $1 with $2 '$3': expected '$4', got '$output'" >&2
    exit 1
  fi
}

expect_rejection demo c++ 12.2.0 "GCC 16 or later is required, but the one on PATH is version 12.2.0"
expect_rejection package c++ "" "GCC 16 or later is required, but none is on PATH"
expect_rejection build cmake "cmake version 4.3.9" "CMake 4.4 or later"
expect_rejection test node v9.11.2 "Node 26 or later"
expect_rejection agents node v22.1.0 "Node 26 or later"
