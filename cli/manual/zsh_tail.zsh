# `_flipfarm_describe WORDS` sets these for the words of a command's name that have been typed:
#   names             the words that may follow, while the name is not whole
#   specs             options and arguments, for _arguments
#   players, workers  how such names may start

_flipfarm_players() {
    local -a built_in=(${players:#*:}) engines=(${(M)players:#*:})
    _alternative \
        'players:player:compadd -r , -a built_in' \
        'engines:outside engine:compadd -S "" -a engines' \
        'files:run or weights:_files'
}

_flipfarm_workers() {
    local expl
    _wanted workers expl worker compadd -S '' -a workers
}

# _flipfarm_after WORDS [help]
_flipfarm_after() {
    local name=$1 help=$2 curcontext=$curcontext state state_descr line result=1
    local -a names specs players workers
    local -A opt_args
    _flipfarm_describe "$name"
    if [[ -n $help ]]; then
        specs=()
    elif [[ -z $name ]] && ((CURRENT == 2)); then
        names+=("help:Show a command's options and examples")
        specs+=('--version[Show the version]')
    fi
    if ((!$#names)); then
        (($#specs)) && _arguments -S : "$specs[@]"
        return
    fi

    _arguments -C : "$specs[@]" '(-): :->name' '(-)*:: :->rest' && result=0
    case $state in
    name) _describe -t commands command names && result=0 ;;
    rest)
        if [[ -z $name && $words[1] == help ]]; then
            _flipfarm_after '' help && result=0
        else
            _flipfarm_after "${name:+$name }$words[1]" "$help" && result=0
        fi
        ;;
    esac
    return result
}

_flipfarm() {
    _flipfarm_after ''
}

_flipfarm "$@"
