# shellcheck shell=bash
# Completion for postlink. Commands and flags are read from --help, so they cannot go stale.

_postlink() {
  local word=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]}
  local command=("$1") commands help words given
  COMPREPLY=()

  help=$("$1" --help 2>/dev/null) || return
  for given in "${COMP_WORDS[@]:1:COMP_CWORD-1}" ""; do
    commands=$(sed -n '/^Subcommands:/,/^$/s/^  \([a-z-]\{1,\}\) .*/\1/p' <<<"$help")
    [[ $given ]] || break
    if grep -qxF -- "$given" <<<"$commands"; then
      command+=("$given")
      help=$("${command[@]}" --help)
    elif ((${#command[@]} == 1)); then
      # It is a compiler's command line.
      return
    fi
  done

  # Bash splits --emit=spv into three words.
  if [[ $word == = ]]; then
    word=
  elif [[ $previous == = ]]; then
    previous=${COMP_WORDS[COMP_CWORD - 2]}
  fi
  if [[ $word == -* ]]; then
    words=$(grep -oE '^  (-[a-zA-Z],)?--[a-z-]+' <<<"$help" | grep -oE -- '--.*')
  elif [[ $previous == -* ]]; then
    words=$(grep -F -- "  $previous TEXT:{" <<<"$help" | sed 's/.*{\(.*\)}.*/\1/; s/,/ /g')
  else
    words=$commands
  fi
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$word")
}

complete -o default -F _postlink postlink
