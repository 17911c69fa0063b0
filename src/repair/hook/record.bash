# shellcheck shell=bash disable=SC2034
# Written by `fixrelay fix --install-hook`. After a command that works, it starts no process.

__fixrelay_shell=$BASH

# Its argument is `$_`, which tells the steps of a chain apart.
__fixrelay_record() {
  local code=$? codes=" ${PIPESTATUS[*]} " count='\#' failure
  # An empty line leaves the count of commands as it was. Before bash 4.4, every line counts.
  if ((BASH_VERSINFO[0] * 100 + BASH_VERSINFO[1] >= 404)); then count=${count@P}; else count=$((${__fixrelay_count-0} + 1)); fi
  if [[ -z ${__fixrelay_skip-} && -n ${__fixrelay_start-} ]] &&
    [[ $count != "${__fixrelay_count-}" || ${HISTCMD-} != "${__fixrelay_number-}" ]]; then
    __fixrelay_forget
    failure=$code
    # A pipeline can exit 0 though one of its programs was not found.
    [[ $codes != *' 127 '* ]] || failure=127
    # 130 and 148 are Ctrl-C and Ctrl-Z.
    if ((failure != 0 && failure != 130 && failure != 148)); then
      # If the history did not grow, its last entry may be another command.
      [[ ${HISTCMD-} != "${__fixrelay_number-}" ]] || failure=''
      __fixrelay_command=$(__fixrelay_line) __fixrelay_status=$failure __fixrelay_folder=$__fixrelay_start __fixrelay_word=${1-}
    fi
  fi
  __fixrelay_skip='' __fixrelay_count=$count __fixrelay_number=${HISTCMD-} __fixrelay_start=$PWD
  return "$code"
}

__fixrelay_line() {
  local entry
  entry=$(HISTTIMEFORMAT='' builtin history 1)
  builtin printf '%s' "${entry#*[0-9][ *] }"
}

__fixrelay_settings() {
  builtin shopt -po allexport braceexpand keyword noclobber noglob nounset physical pipefail posix || :
  builtin shopt -p
  [[ -z ${CDPATH-} ]] || builtin printf 'CDPATH=%q\n' "$CDPATH"
  [[ -z ${GLOBIGNORE-} ]] || builtin printf 'GLOBIGNORE=%q\n' "$GLOBIGNORE"
}

__fixrelay_aliases() { builtin alias; }
__fixrelay_functions() { builtin compgen -A function -X '_*'; }
__fixrelay_remember() { builtin history -s -- "$1"; }

if [[ ${PROMPT_COMMAND-} != *__fixrelay_record* ]]; then
  # shellcheck disable=SC2016 # It is expanded at each prompt.
  PROMPT_COMMAND='__fixrelay_record "$_"'$'\n'${PROMPT_COMMAND-}
fi
