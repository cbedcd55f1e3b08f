# Bash completion for reckon. Commands and options come from `reckon [COMMAND] --help=table`.
# shellcheck shell=bash

_reckon_offer() {
    mapfile -t COMPREPLY < <(compgen "$@")
}

_reckon_offer_files() {
    compopt -o default 2>/dev/null
}

# Usage: _reckon_names events|functions
# Lists those of the profile that is being read. Without one, the events that work on this machine.
_reckon_names() {
    if [[ $profile ]]; then
        "${command[0]}" report -i "${profile/#\~/$HOME}" --names "$1" </dev/null
    elif [[ $1 == events ]]; then
        "${command[0]}" events | sed '1,/^$/d; /^ /d; / not here/d; s/ .*//'
    fi 2>/dev/null
}

# Usage: _reckon_offer_names events|functions
# A name may follow a comma and hold colons, and bash replaces only what follows the last colon.
_reckon_offer_names() {
    local word=${COMP_LINE:0:COMP_POINT} name
    word=${word##*[ =]}
    local begun=${word##*,} replaced=$word
    [[ $COMP_WORDBREAKS != *:* ]] || replaced=${word##*:}
    while read -r name; do
        [[ $name != "$begun"* ]] || COMPREPLY+=("$replaced${name#"$begun"}")
    done < <(_reckon_names "$1")
}

# Usage: _reckon_offer_value ARGUMENT CHOICES TYPED
_reckon_offer_value() {
    case $1:$2 in
    *:*'|'*) _reckon_offer -W "${2//|/ }" -- "$3" ;;
    FILE:* | PROFILE:*) _reckon_offer_files ;;
    DIR:*) compopt -o dirnames 2>/dev/null ;;
    EVENTS:*) _reckon_offer_names events ;;
    FUNCTION:*) _reckon_offer_names functions ;;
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
    local i word option='' awaiting='' options_ended='' joined='' profile=${arguments[--input]:+reckon.data}
    for ((i = first; i < COMP_CWORD; i++)); do
        word=${COMP_WORDS[i]}
        if [[ $word =~ ^[=:]+$ ]]; then
            joined=yes
        elif [[ $awaiting$joined ]]; then
            [[ $awaiting != -i && $awaiting != --input ]] || profile=$word
            option=${awaiting:-$option}
            awaiting='' joined=''
        elif [[ $word == -- ]]; then
            options_ended=yes
        elif [[ $word == -?* && ! $options_ended ]]; then
            [[ ${arguments[$word]:--} == - ]] || awaiting=$word
        elif [[ $operands == *PROGRAM* ]]; then
            _reckon_offer_files
            return
        else
            option=''
        fi
    done

    [[ $awaiting || ($typed != :* && ${COMP_WORDS[COMP_CWORD - 1]} != :*) ]] || awaiting=$option
    if [[ $awaiting ]]; then
        _reckon_offer_value "${arguments[$awaiting]}" "${choices[$awaiting]}" "${typed#=}"
    elif [[ $typed == -* && ! $options_ended ]]; then
        _reckon_offer -W "${spellings[*]}" -- "$typed"
        [[ ${COMPREPLY[*]} != *= ]] || compopt -o nospace 2>/dev/null
    elif [[ $operands == *PROGRAM* && $typed != */* ]]; then
        _reckon_offer -c -- "$typed"
    elif [[ $operands == *FUNCTION* ]]; then
        _reckon_offer_names functions
    elif [[ $operands =~ PROGRAM|OLD|INPUT ]]; then
        _reckon_offer_files
    fi
}

complete -F _reckon reckon reckon-valgrind
