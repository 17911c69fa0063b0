# shellcheck shell=bash disable=SC2034
# Written by `fixrelay fix --install-hook`. After a command that works, it starts no process.

__fixrelay_shell=$BASH

__fixrelay_record() {
  local code=$? entry
  # 130 and 148 are Ctrl-C and Ctrl-Z.
  if ((code != 0 && code != 130 && code != 148)) && [[ -z ${__fixrelay_skip-} && -n ${__fixrelay_start-} ]]; then
    entry=$(HISTTIMEFORMAT='' builtin history 1)
    entry=${entry#*[0-9][ *] }
    if [[ ${HISTCMD-} != "${__fixrelay_number-}" ]]; then
      __fixrelay_command=$entry __fixrelay_status=$code __fixrelay_folder=$__fixrelay_start
    elif [[ $entry != "${__fixrelay_command-}" && $code != "${__fixrelay_previous-}" ]]; then
      # The history did not grow, so its last entry may be another command.
      __fixrelay_command=$entry __fixrelay_status='' __fixrelay_folder=$__fixrelay_start
    fi
  fi
  __fixrelay_skip='' __fixrelay_number=${HISTCMD-} __fixrelay_start=$PWD __fixrelay_previous=$code
  return "$code"
}

__fixrelay_aliases() { builtin alias; }
__fixrelay_remember() { builtin history -s -- "$1"; }

if [[ ${PROMPT_COMMAND-} != *__fixrelay_record* ]]; then
  PROMPT_COMMAND=__fixrelay_record$'\n'${PROMPT_COMMAND-}
fi
