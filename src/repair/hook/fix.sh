# shellcheck shell=bash

__fixrelay_program() {
  local program=FIXRELAY_PROGRAM
  [[ -x $program ]] || program=fixrelay
  command "$program" "$@"
}

__fixrelay_forget() { __fixrelay_command=''; }

__fixrelay_fixed() {
  __fixrelay_forget
  __fixrelay_remember "$1"
}

function fix {
  local reply code=0
  __fixrelay_skip=1
  reply=$(mktemp) || return
  FIXRELAY_HOOK_VERSION=2 FIXRELAY_HOOK_SHELL=${__fixrelay_shell-} FIXRELAY_HOOK_COMMAND=${__fixrelay_command-} \
    FIXRELAY_HOOK_STATUS=${__fixrelay_status-} FIXRELAY_HOOK_FOLDER=${__fixrelay_folder-} \
    FIXRELAY_HOOK_LAST_WORD=${__fixrelay_word-} FIXRELAY_HOOK_FUNCTIONS=$(__fixrelay_functions) \
    FIXRELAY_HOOK_SETTINGS=$(__fixrelay_settings) FIXRELAY_HOOK_CALL=$(__fixrelay_line) \
    FIXRELAY_HOOK_ALIASES=$(__fixrelay_aliases) FIXRELAY_HOOK_REPLY=$reply __fixrelay_program fix "$@" || code=$?
  # shellcheck source=/dev/null
  . "$reply"
  command rm -f -- "$reply"
  return "$code"
}

function fixrelay {
  if [[ ${1-} == fix ]]; then
    shift
    fix "$@"
  else
    __fixrelay_program "$@"
  fi
}
