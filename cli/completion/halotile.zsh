#compdef halotile
# Completion of halotile for zsh. The program itself says what may follow.
_halotile() {
  local -a reply_lines keys others
  local program=${(Q)words[1]} line missed=1
  reply_lines=("${(@f)$(${program/#\~/$HOME} completion --after "${(@)words[2,CURRENT-1]}" "$PREFIX" 2>/dev/null)}")
  for line in "${(@)reply_lines[2,-1]}"; do
    line=${${line%$'\t'}/$'\t'/:}
    if [[ ${line%%:*} == *= ]]; then keys+=("$line"); else others+=("$line"); fi
  done

  if [[ $reply_lines[1] == words ]]; then compset -P '*[,=:]'; else compset -P 1 '--*='; fi
  _describe halotile others -- keys -S '' && missed=0
  case $reply_lines[1] in
    files) _files && missed=0 ;;
    folders) _files -/ && missed=0 ;;
  esac
  return missed
}
if [[ $zsh_eval_context[-1] == loadautofunc ]]; then _halotile "$@"; else compdef _halotile halotile; fi
