# shellcheck shell=bash
# How every step runs: alone on its host, within a deadline, with its bulk
# output in a log. The SSH session sees only the lines written to descriptor 8.
#
# STEP_TEXT is the whole script as it arrived on standard input.

run_step() {
  supervise "$ENTRY"
  if [[ -n $BACKGROUND ]]; then
    # The job inherits the lock, so the host's next step starts when it ends.
    within_deadline "$BACKGROUND" </dev/null &>"/var/log/muster/$STEP-background.log" 8>/dev/null &
  fi
}

undo_step() {
  supervise "$UNDO"
}

supervise() {
  local log=/var/log/muster/$STEP.log status=0
  export PATH=$PATH:/usr/local/sbin:/usr/local/bin:/usr/sbin:/sbin
  umask 022
  install -d -m 700 /var/lib/muster /var/log/muster
  exec 2>&1 8>&1 9>/var/lib/muster/lock
  flock -n 9 || echo "waiting for downloads or another step"
  flock -w "$DEADLINE" 9 || fail "$NODE: step $STEP waited ${DEADLINE}s for another step on the host"
  within_deadline "$1" &>"$log" || status=$?
  case $status in
    0)
      echo "done"
      return
      ;;
    124 | 137) echo "$NODE: step $STEP did not finish within ${DEADLINE}s. The end of $log:" ;;
    *) echo "$NODE: step $STEP failed. The end of $log:" ;;
  esac
  redact "$(tail -n 30 "$log")" | cut -c 1-500
  exit "$status"
}

# timeout needs a program, so a second shell reads the script again. It goes
# through a pipe because it may hold secrets.
within_deadline() {
  printf '%s' "$STEP_TEXT" |
    timeout -k 10 "$DEADLINE" bash -c "$BASH_EXECUTION_STRING" muster traced "$1" 9>&-
}

traced() {
  set -E
  trap 'echo "error: status $? in ${FUNCNAME[0]}" >&2' ERR
  "$1"
}

redact() {
  local text=$1 name line
  for name in "${SECRETS[@]}"; do
    while IFS= read -r line; do
      if ((${#line} >= 4)); then text=${text//"$line"/[secret]}; fi
    done < <(printf '%s\n' "${!name}")
  done
  printf '%s\n' "$text"
}

# progress shows one short line in Pulumi's display.
progress() {
  echo "$*" >&2
  echo "$*" >&8
}

warn() {
  progress "warning: $NODE: $*"
}

# result hands a named one-line value back to the Pulumi program.
result() {
  echo "result: $1=$2" >&8
}

fail() {
  echo "error: $*" >&2
  exit 1
}

# is_open HOST PORT tells whether it takes a connection.
is_open() {
  # shellcheck disable=SC2016 # the inner shell expands its own arguments
  timeout 3 bash -c ': >"/dev/tcp/$0/$1"' "$@"
}

# await SECONDS COMMAND... repeats the command until it succeeds or time is up.
await() {
  local until=$((SECONDS + $1))
  until "${@:2}"; do
    ((SECONDS < until)) || return 1
    sleep 0.5
  done
}
