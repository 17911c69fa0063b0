# Written by `fixrelay fix --install-hook`. It starts no process at the prompt.

function __fixrelay_begin --on-event fish_preexec
    set -g __fixrelay_start $PWD
    set -g __fixrelay_line $argv[1]
end

function __fixrelay_record --on-event fish_postexec
    set -l codes $status $pipestatus
    if set -q __fixrelay_skip
        set -e __fixrelay_skip
        return
    end
    __fixrelay_forget
    set -l code $codes[1]
    # A pipeline can exit 0 though one of its programs was not found.
    contains 127 $codes; and set code 127
    # 130 and 148 are Ctrl-C and Ctrl-Z.
    if not contains $code 0 130 148
        set -g __fixrelay_command $argv[1]
        set -g __fixrelay_status $code
        set -g __fixrelay_folder $__fixrelay_start
    end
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

# Whether asking fish about this function could run code of the user's, as it does when it loads the function's file.
# Fish's own files, and those that hold nothing but a saved alias, are safe to load.
function __fixrelay_has_own_file
    for file in $fish_function_path/$argv[1].fish
        test -f $file -a -r $file; or continue
        string match -q -- '*/share/fish/functions/*' $file; and return 1
        set -l saved_alias '\A(#.*\n|\n)*function .* --description .?alias.*\n([ \t].*\n|\n)*end\s*\z'
        not string match -qr -- $saved_alias (string collect <$file)
        return
    end
    return 1
end

# The user's own functions: a remedy may bring any of them into the line. Those that start with `_` are listed only if
# they are among the words. A new fish has those that come with it, and aliases are spelt out.
function __fixrelay_functions
    for word in (functions --names) (string match -ar -- '[^\s|;&()]+' $argv | string match -v -- '*/*')
        if __fixrelay_has_own_file $word
            echo $word
        else if functions -q -- $word
            set -l details (functions --details --verbose -- $word)
            string match -qr -- '^embedded:|/share/fish/functions/|^alias ' $details; or echo $word
        end
    end
end

# As `alias` lists them. That would load every function.
function __fixrelay_aliases
    for name in (functions --names)
        __fixrelay_has_own_file $name; and continue
        set -l quoted (functions -- $name | string replace -rf -- '^function .* --description (.?alias\W.*)' '$1')
        set -q quoted[1]; or continue
        set -l body (string unescape -- $quoted[1] | string replace -r -- '^alias [^= ]+[= ]' '')
        echo alias $name (string escape -- $body)
    end
end

function __fixrelay_forget
    set -g __fixrelay_command ''
end

function __fixrelay_fixed
    __fixrelay_forget
    # Before fish 4 there is no way to add to the history.
    string match -qv '3.*' $version; and builtin history append -- $argv[1]
end

function fix --description 'Repair the last failed command'
    set -g __fixrelay_skip 1
    set -lx FIXRELAY_HOOK_REPLY (mktemp); or return
    set -lx FIXRELAY_HOOK_VERSION 2
    set -lx FIXRELAY_HOOK_FUNCTIONS (__fixrelay_functions "$__fixrelay_command" $argv | string collect)
    set -lx FIXRELAY_HOOK_SHELL (status fish-path)
    set -lx FIXRELAY_HOOK_COMMAND "$__fixrelay_command"
    set -lx FIXRELAY_HOOK_STATUS "$__fixrelay_status"
    set -lx FIXRELAY_HOOK_FOLDER "$__fixrelay_folder"
    set -lx FIXRELAY_HOOK_CALL "$__fixrelay_line"
    set -lx FIXRELAY_HOOK_ALIASES (__fixrelay_aliases | string collect)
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
