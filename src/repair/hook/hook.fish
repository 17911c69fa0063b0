# Written by `fixrelay fix --install-hook`. It starts no process at the prompt.

function __fixrelay_begin --on-event fish_preexec
    set -g __fixrelay_start $PWD
end

function __fixrelay_record --on-event fish_postexec
    set -l code $status
    # 130 and 148 are Ctrl-C and Ctrl-Z.
    if not contains $code 0 130 148; and not set -q __fixrelay_skip
        set -g __fixrelay_command $argv[1]
        set -g __fixrelay_status $code
        set -g __fixrelay_folder $__fixrelay_start
    end
    set -e __fixrelay_skip
end

# A line that fish cannot parse, such as one with a pasted prompt, never runs.
function __fixrelay_rejected --on-event fish_posterror
    set -g __fixrelay_command $argv[1]
    set -g __fixrelay_status 127
    set -g __fixrelay_folder $PWD
end

function __fixrelay_program
    set -l program FIXRELAY_PROGRAM
    test -x $program; or set program fixrelay
    command $program $argv
end

function __fixrelay_fixed
    set -e __fixrelay_command
    # Before fish 4 there is no way to add to the history.
    string match -qv '3.*' $version; and builtin history append -- $argv[1]
end

function fix --description 'Repair the last failed command'
    set -g __fixrelay_skip 1
    set -lx FIXRELAY_HOOK_REPLY (mktemp); or return
    set -lx FIXRELAY_HOOK_SHELL (status fish-path)
    set -lx FIXRELAY_HOOK_COMMAND "$__fixrelay_command"
    set -lx FIXRELAY_HOOK_STATUS "$__fixrelay_status"
    set -lx FIXRELAY_HOOK_FOLDER "$__fixrelay_folder"
    set -lx FIXRELAY_HOOK_ALIASES (alias | string collect)
    __fixrelay_program fix $argv
    set -l code $status
    source $FIXRELAY_HOOK_REPLY
    command rm -f -- $FIXRELAY_HOOK_REPLY
    return $code
end

function fixrelay
    if test "$argv[1]" = fix
        fix $argv[2..]
    else
        __fixrelay_program $argv
    end
end
