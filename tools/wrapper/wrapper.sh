#!/usr/bin/env bash
# Tutti's compiler wrapper: runs a compiler with the flags that MPI programs need.
# This file's name picks the language, and its place gives the installation.
set -euo pipefail

self=$(readlink -f -- "${BASH_SOURCE[0]}")
name=${self##*/}
prefix=${self%/*/*}
version='@PROJECT_VERSION@'
sanitizers='@TUTTI_SANITIZE@'

fail() {
    printf '%s: %s\n' "$name" "$1" >&2
    exit "${2:-1}"
}

compile_flags=("-I$prefix/include")
libraries=(mpi_abi)
case $name in
mpicc) language=C setting=TUTTI_CC default_compiler=cc ;;
mpicxx | mpic++) language=C++ setting=TUTTI_CXX default_compiler=c++ ;;
*) fail "no language goes by this name; link to a wrapper instead of renaming it" ;;
esac

link_flags=("-L$prefix/lib")
if [[ $prefix == *,* ]]; then # -Wl would split the path at its comma
    link_flags+=(-Xlinker -rpath -Xlinker "$prefix/lib")
else
    link_flags+=("-Wl,-rpath,$prefix/lib")
fi
link_flags+=("${libraries[@]/#/-l}")
if [[ $sanitizers ]]; then # a sanitized library works only in a sanitized program
    link_flags+=("-fsanitize=$sanitizers")
fi

# Sets `compiler` to the words of the setting. xargs honours quotes, and expands nothing.
find_compiler() {
    local command=${!setting:-$default_compiler} words
    compiler=("$command")
    if [[ $command == *[[:space:]\'\"\\]* && ! -f $command ]]; then
        words=$(xargs printf '%s\n' <<<"$command") || fail "cannot split $setting into words"
        mapfile -t compiler <<<"$words"
    fi
}

# Prints words as a shell would read them back. The quotes open after -I, -L or -Wl, because
# CMake's FindMPI understands no other form.
show() {
    local word flag special line=()
    for word; do
        if [[ ! $word =~ ^[[:alnum:]_@%+=:,./-]+$ ]]; then
            flag=
            if [[ $word =~ ^(-I|-L|-Wl,) ]]; then flag=${BASH_REMATCH[1]}; fi
            word=${word#"$flag"}
            for special in \\ \" \$ \`; do
                word=${word//"$special"/\\"$special"}
            done
            word=$flag\"$word\"
        fi
        line+=("$word")
    done
    printf '%s\n' "${line[*]}"
}

# Answers one of Open MPI's --showme:TOPIC questions.
show_topic() {
    case $1 in
    command) show "${compiler[@]}" ;;
    compile) show "${compile_flags[@]}" ;;
    link) show "${link_flags[@]}" ;;
    incdirs) show "$prefix/include" ;;
    libdirs) show "$prefix/lib" ;;
    libs) show "${libraries[@]}" ;;
    version) echo "$name: Tutti $version (Language: $language)" ;;
    *) fail "--showme:$1 is not one of command, compile, link, incdirs, libdirs, libs, version" ;;
    esac
}

find_compiler

arguments=()
showing=false links=true has_input=false debug_flags=(-g1)
set -- "${compiler[@]:1}" "$@" # flags in the setting count as the user's
while (($#)); do
    word=$1
    shift
    case $word in
    -show | -showme | --showme | -link[-_]info) showing=true && continue ;;
    -compile[-_]info) showing=true links=false && continue ;;
    -showme:* | --showme:*) show_topic "${word#*:}" && exit ;;
    -show-compile-info) show_topic compile && exit ;;
    -show-link-info) show_topic link && exit ;;
    -c | -S | -fsyntax-only) links=false ;;
    -E | -M | -MM) links=false debug_flags=() ;;
    -g | -g[0-3] | -ggdb* | -gdwarf | -gdwarf-[0-9] | -gline-* | -gmlt) debug_flags=() ;;
    -o | -x | -I | -L | -D | -U | -MF | -MT | -MQ | -include | -isystem | -X[alpc]*)
        if (($#)); then # the next word is this option's value, whatever it looks like
            arguments+=("$word")
            word=$1
            shift
        fi
        ;;
    *.h | *.hh | *.hpp | *.hxx) ;; # a header is precompiled, not linked
    - | -l* | -Wl,* | [!-]*) ((${#arguments[@]} < ${#compiler[@]} - 1)) || has_input=true ;;
    esac
    arguments+=("$word")
done

# The user's folders come first, as they would with a plain compiler.
command=("${compiler[0]}" "${arguments[@]}" "${compile_flags[@]}")
if $showing; then
    if $links; then command+=("${link_flags[@]}"); fi
    show "${command[@]}"
    exit
fi

# Line tables let reports name source lines. With no input, as in `mpicc -v`, a library on the
# command line would make the compiler try to link.
if $has_input; then
    command+=("${debug_flags[@]}")
    if $links; then command+=("${link_flags[@]}"); fi
fi

path=$(type -P -- "${compiler[0]}") ||
    fail "cannot find the $language compiler '${compiler[0]}'; install it, or set $setting" 127
if [[ $path -ef $self ]]; then
    fail "$setting names this wrapper; set it to a plain $language compiler"
fi
exec "${command[@]}"
