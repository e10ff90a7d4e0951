# Completion of halotile for fish. The program itself says what may follow.
function __halotile_complete
    set -l words (commandline -opc)
    set -l typed (commandline -ct)
    set -l program (string replace -r '^~' $HOME -- $words[1])
    set -l reply ($program completion --after $words[2..] "$typed" 2>/dev/null)
    set -l kept (string replace -r '[^,=:]*$' '' -- "$typed" | string unescape)
    for line in $reply[2..]
        printf '%s%s\n' "$kept" $line
    end
    # Fish completes files for a command that it does not know.
    switch "$reply[1]"
        case files
            complete --do-complete "__halotile_no_command $typed"
        case folders
            complete --do-complete "__halotile_no_command $typed" | string match -r '.*/$'
    end
end
complete --command halotile --no-files --arguments '(__halotile_complete)'
