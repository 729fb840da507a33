package host

import "crypto/rand"

// newMarker returns an entry of the environment. All that a command starts inherits it, even a daemon that leaves
// its process group.
func newMarker() string { return "CUDA_LSP_RUN=" + rand.Text() }

// stopScript ends the processes whose marker begins with $1, and those of the process group $2, if that is given.
// Each gets one SIGTERM and a second in which to say where it was, or a launcher to release its job.
const stopScript = `
exec 2>/dev/null
marker=$1 group=$2
targets() {
  marked=$(grep -lF "$marker" /proc/[0-9]*/environ | tr -dc '0-9\n' | tr '\n' ' ')
  {
    test -n "$group" && kill -s 0 -- "-$group" && echo "-$group"
    for pid in $marked; do
      read -r stat <"/proc/$pid/stat" || continue
      set -- ${stat##*) }
      case " $group $marked " in *" $3 "*) echo "-$3" ;; *) echo "$pid" ;; esac
    done
  } | sort -u
}
found=$(targets)
test -n "$found" || exit 0
kill -s TERM -- $found
for tenth in 0 1 2 3 4 5 6 7 8 9; do
  sleep 0.1
  test -n "$(targets)" || exit 0
done
kill -s KILL -- $found $(targets)
exit 0
`

// watchScript is stopScript once its input ends, which it does however we end. The input may name the group.
const watchScript = `read -r group; cat >/dev/null; set -- "$1" "$group"` + stopScript
