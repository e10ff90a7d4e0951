# Completion of halotile for bash. The program itself says what may follow.
_halotile() {
  # Bash also splits words at = and :, so those parts are joined again.
  local line=${COMP_LINE:0:COMP_POINT} words=() i
  for ((i = 0; i <= COMP_CWORD; i++)); do
    [[ $i -gt 0 && $line != [[:space:]]* ]] || words+=("")
    line=${line#"${line%%[![:space:]]*}"}
    words[${#words[@]} - 1]+=${line:0:${#COMP_WORDS[i]}}
    line=${line:${#COMP_WORDS[i]}}
  done

  local kind='' word kept=${2%"${2##*[,=:]}"}
  COMPREPLY=()
  {
    read -r kind
    while IFS=$'\t' read -r word _; do COMPREPLY+=("$kept$word"); done
  } < <("${1/#\~/$HOME}" completion --after "${words[@]:1}" 2>/dev/null)

  if [[ $kind == folders ]]; then
    compopt -o dirnames
  elif [[ $kind == files && ${#COMPREPLY[@]} == 0 ]]; then
    compopt -o default
  elif [[ $kind == files ]]; then
    compopt -o filenames
    mapfile -t -O "${#COMPREPLY[@]}" COMPREPLY < <(compgen -f -- "$2")
  elif [[ ${COMPREPLY[0]-} == *= ]]; then
    compopt -o nospace
  fi
}
complete -F _halotile halotile
