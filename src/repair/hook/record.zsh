# Written by `fixrelay fix --install-hook`. It starts no process at the prompt.

__fixrelay_shell=${commands[zsh]:-zsh}

__fixrelay_begin() { __fixrelay_typed=${1:-$3} __fixrelay_start=$PWD; }

# `$_` tells the steps of a chain apart. It is gone once `local` has run.
__fixrelay_record() { __fixrelay_keep "$_"; }

__fixrelay_keep() {
  local code=$? codes=" ${pipestatus[*]} "
  if [[ -z ${__fixrelay_skip-} && -n ${__fixrelay_typed-} ]]; then
    __fixrelay_forget
    # A pipeline can exit 0 though one of its programs was not found.
    [[ $codes != *' 127 '* ]] || code=127
    # 130 is Ctrl-C; 146 and 148 are Ctrl-Z.
    if ((code != 0 && code != 130 && code != 146 && code != 148)); then
      __fixrelay_command=$__fixrelay_typed __fixrelay_status=$code __fixrelay_folder=$__fixrelay_start __fixrelay_word=$1
    fi
  fi
  __fixrelay_skip='' __fixrelay_typed=''
}

# It runs in a subshell. `setopt` alone lists the options that differ from the defaults.
__fixrelay_settings() {
  builtin unsetopt kshoptionprint
  local names="$(builtin setopt)"
  builtin emulate zsh
  local of_the_prompt='(interactive|login|monitor|shinstdin|singlecommand|verbose|xtrace|zle)'
  builtin print -r -- setopt exec ${${(f)names}:#${~of_the_prompt}}
  [[ -z ${CDPATH-} ]] || builtin print -r -- "CDPATH=${(q)CDPATH}"
}

__fixrelay_line() { builtin print -r -- "${__fixrelay_typed-}"; }
__fixrelay_aliases() { builtin alias -L; }
__fixrelay_functions() { builtin print -r -- ${${(k)functions}:#_*}; }
__fixrelay_remember() { builtin print -rs -- "$1"; }

autoload -Uz add-zsh-hook
add-zsh-hook preexec __fixrelay_begin
add-zsh-hook precmd __fixrelay_record
