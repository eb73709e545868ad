#!/usr/bin/env bash
# manual.sh POSTERN FILE: writes the man page from the program's own help, so that the two cannot differ.
set -euo pipefail
postern=$1

section() {
  local help name
  help=$("$postern" "$@" --help)
  printf '.SS postern %s\n.nf\n%s\n.fi\n' "$*" "$(sed -e 's/\\/\\e/g; s/-/\\-/g; s/^/\\\&/' <<<"$help")"
  while read -r name _; do
    section "$@" "$name"
  done < <(sed -n '/^Subcommands:/,/^$/{/^  /p}' <<<"$help")
}

{
  cat <<TEXT
.TH POSTERN 1 "" "$("$postern" --version)"
.SH NAME
postern \- the only door out of an AI agent's sandbox
.SH DESCRIPTION
A TLS-intercepting forward proxy that enforces a host and path allowlist, stops secrets from leaving,
and swaps placeholders for credentials that the agent never holds.
.SH COMMANDS
TEXT
  section
  cat <<'TEXT'
.SH FILES
.TP
.I ./postern.yaml
The policy.
.TP
.I ~/.local/state/postern
The CA, the keys and the audit.
.SH SEE ALSO
.I /usr/share/doc/postern
TEXT
} | gzip -9n >"$2"
