# Bash completion for reckon. Commands and options come from `reckon [COMMAND] --help=table`.
# shellcheck shell=bash

_reckon_offer() {
    mapfile -t COMPREPLY < <(compgen "$@")
}

_reckon_offer_files() {
    compopt -o default 2>/dev/null
}

# Usage: _reckon_offer_value ARGUMENT CHOICES TYPED
_reckon_offer_value() {
    case $1:$2 in
    *:*'|'*) _reckon_offer -W "${2//|/ }" -- "$3" ;;
    FILE:* | PROFILE:*) _reckon_offer_files ;;
    DIR:*) compopt -o dirnames 2>/dev/null ;;
    PIDS:*) _reckon_offer -W "$(cd /proc && echo [0-9]*)" -- "$3" ;;
    esac
}

_reckon() {
    local typed=${COMP_WORDS[COMP_CWORD]} command=("${COMP_WORDS[0]/#\~/$HOME}") first=1
    COMPREPLY=()
    if [[ ${COMP_WORDS[0]} != *valgrind ]]; then
        if ((COMP_CWORD == 1)) || [[ $COMP_CWORD == 2 && ${COMP_WORDS[1]} == help ]]; then
            _reckon_offer -W "$("${command[@]}" --help=table 2>/dev/null | cut -f1) help --help --version" -- "$typed"
            return
        fi
        command+=("${COMP_WORDS[1]}")
        first=2
    fi

    local -A arguments choices
    local spelling argument values spellings=() operands
    while IFS=$'\t' read -r spelling argument values _; do
        if [[ $spelling == operands ]]; then
            operands=$argument
        else
            spellings+=("$spelling")
            arguments[${spelling%=}]=$argument
            choices[${spelling%=}]=$values
        fi
    done < <("${command[@]}" --help=table 2>/dev/null)

    # Bash makes "=" and ":" words of their own.
    local i word awaiting='' options_ended='' joined=''
    for ((i = first; i < COMP_CWORD; i++)); do
        word=${COMP_WORDS[i]}
        if [[ $word == [=:] ]]; then
            joined=yes
        elif [[ $awaiting$joined ]]; then
            awaiting='' joined=''
        elif [[ $word == -- ]]; then
            options_ended=yes
        elif [[ $word == -?* && ! $options_ended ]]; then
            [[ ${arguments[$word]:--} == - ]] || awaiting=$word
        elif [[ $operands == *PROGRAM* ]]; then
            _reckon_offer_files
            return
        fi
    done

    if [[ $awaiting ]]; then
        _reckon_offer_value "${arguments[$awaiting]}" "${choices[$awaiting]}" "${typed#=}"
    elif [[ $typed == -* && ! $options_ended ]]; then
        _reckon_offer -W "${spellings[*]}" -- "$typed"
        [[ ${COMPREPLY[*]} != *= ]] || compopt -o nospace 2>/dev/null
    elif [[ $operands == *PROGRAM* && $typed != */* ]]; then
        _reckon_offer -c -- "$typed"
    elif [[ $operands =~ PROGRAM|OLD|INPUT ]]; then
        _reckon_offer_files
    fi
}

complete -F _reckon reckon reckon-valgrind
