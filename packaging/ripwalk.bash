# shellcheck shell=bash disable=SC2207
# Bash completion for ripwalk. Commands, options and their choices all come from --help.

# Prints what the help calls the value of option $2, such as FILE or intel|att; nothing for a flag.
_ripwalk_value_of() {
  awk -v option="$2" '/^  -/ && index("," $1 ",", "," option ",") && /^  [^ ]+ [^ ]/ { print $2 }' <<<"$1"
}

_ripwalk() {
  local ripwalk=$1 word=$2 command=${COMP_WORDS[1]} help value index
  if ((COMP_CWORD == 1)); then
    help=$("$ripwalk" --help | awk '/^[^ ]/ { listed = /^Subcommands/; next } listed && /^  [a-z]/ { print $1 }')
    COMPREPLY=($(compgen -W "$help --help --version" -- "$word"))
    return
  fi

  help=$("$ripwalk" "$command" --help 2>/dev/null) || return
  for ((index = 2; index < COMP_CWORD; ++index)); do
    value=$(_ripwalk_value_of "$help" "${COMP_WORDS[index]}")
    if [[ $value ]]; then
      ((++index < COMP_CWORD)) && continue
      [[ $value == *'|'* ]] && COMPREPLY=($(compgen -W "${value//|/ }" -- "$word"))
      return
    fi
    # The rest are the program's own arguments.
    [[ $command == @(run|record) && ${COMP_WORDS[index]} != -* ]] && return
  done

  if [[ $word == -* ]]; then
    COMPREPLY=($(compgen -W "$(awk '/^  -/ { gsub(",", " ", $1); print $1 }' <<<"$help")" -- "$word"))
  elif [[ $command == attach ]]; then
    COMPREPLY=($(cd /proc && compgen -G "${word:-[1-9]}*" | grep '^[0-9]'))
  elif [[ $command == @(run|record) && $word && $word != */* && $word != .* ]]; then
    COMPREPLY=($(compgen -c -- "$word"))
  fi
}

# Where nothing is offered, bash completes file names.
complete -o default -F _ripwalk ripwalk
