# shellcheck shell=bash
# `_flipfarm_describe WORDS` sets these for the words of a command's name that have been typed:
#   names             the words that may follow, while the name is not whole
#   options           the kind of value that each option takes
#   arguments, rest   the kinds of the first arguments, and that of all later ones
#   players, workers  how such names may start

# Adds those of the words that start as the current one does.
_flipfarm_offer() {
    mapfile -t -O "${#COMPREPLY[@]}" COMPREPLY < <(compgen -W "$1" -- "$cur")
}

_flipfarm_offer_starts() {
    _flipfarm_offer "$1"
    [[ ${COMPREPLY[0]-} != *[:/] ]] || compopt -o nospace
    __ltrim_colon_completions "$cur"
}

_flipfarm_offer_value() {
    case $1 in
    choice*) _flipfarm_offer "${1#choice }" ;;
    file) _filedir ;;
    folder) _filedir -d ;;
    program)
        compopt -o filenames
        mapfile -t COMPREPLY < <(compgen -c -- "$cur")
        ;;
    player)
        _flipfarm_offer_starts "$players"
        _filedir
        ;;
    worker) _flipfarm_offer_starts "$workers" ;;
    esac
}

_flipfarm() {
    # shellcheck disable=SC2034 # _init_completion sets them all
    local cur prev words cword split
    _init_completion -s -n : || return

    local names rest players workers name='' help='' ended='' position=0 at word
    local -a arguments
    local -A options
    _flipfarm_describe ''
    for ((at = 1; at < cword; at++)); do
        word=${words[at]}
        if [[ $at == 1 && $word == @(help|--help|-h) ]]; then
            help=yes
        elif [[ ! $ended && $word == -- ]]; then
            ended=yes
        elif [[ ! $ended && $word == -[!0-9]* ]]; then
            [[ ${options[$word]:-flag} == flag ]] || at=$((at + 1))
        elif [[ $names ]]; then
            name+=${name:+ }$word
            _flipfarm_describe "$name"
        else
            position=$((position + 1))
        fi
    done

    if [[ $help ]]; then
        _flipfarm_offer "$names"
    elif [[ ${words[cword]} == --?*=* ]] || ((at > cword)); then
        _flipfarm_offer_value "${options[$prev]-}"
    elif [[ ! $ended && $cur == -* ]]; then
        _flipfarm_offer "${!options[*]}"
        ((cword > 1)) || _flipfarm_offer --version
    elif [[ $names ]]; then
        _flipfarm_offer "$names"
        ((cword > 1)) || _flipfarm_offer help
    elif [[ ${arguments[position]:-$rest} ]]; then
        _flipfarm_offer_value "${arguments[position]:-$rest}"
    elif [[ ! $ended ]]; then
        _flipfarm_offer "${!options[*]}"
    fi
    return 0
}

complete -F _flipfarm flipfarm
