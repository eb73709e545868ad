# Completion for bash, and for zsh after `bashcompinit`. It reads the program's own help.
_postern() {
  local current=${COMP_WORDS[COMP_CWORD]} command=() word help choices
  for word in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
    # What follows is the agent's command.
    [[ $word != -- ]] || return 0
    [[ $word =~ ^[a-z][a-z-]*$ ]] && command+=("$word")
  done
  help=$("${COMP_WORDS[0]}" "${command[@]:0:2}" --help 2>/dev/null)
  if [[ $current == -* ]]; then
    choices=$(sed -n 's/^  \(-.,\)\?\(--[a-z-]*\).*/\2/p' <<<"$help")
  else
    choices=$(sed -n '/^Subcommands:/,/^$/s/^  \([a-z][a-z-]*\) .*/\1/p' <<<"$help")
  fi
  mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$current")
}
complete -o default -F _postern postern
