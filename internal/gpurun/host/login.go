package host

import (
	"bytes"
	"fmt"
	"io"
	"strings"
	"sync"
)

// ssh hands a command to the user's login shell, and sh, csh and fish each read quotes in their own way. So they get
// only decoder, which they all pass on unchanged, and words with no special character. It turns the words back into
// a script and its arguments, and marks where the output of the login scripts ends.
const (
	decoder = `for w; do shift; case $w in *_*) w=$(printf %b "$(printf %s "$w" | tr _ "\134")x"); w=${w%x};; esac; set -- "$@" "${w#x}"; done; ` +
		`echo ` + loginEnd + `; echo ` + loginEnd + ` >&2; script=$1; shift; eval "$script"`
	loginEnd = "cuda-lsp-begins"
)

// loginLine returns what any login shell can be given to have sh run a script. marker, unless empty, is added to its environment.
func loginLine(marker, script string, arguments []string) string {
	var line strings.Builder
	line.WriteString("exec env " + marker + " sh -c '" + decoder + "' sh")
	for _, word := range append([]string{script}, arguments...) {
		line.WriteString(" x")
		for _, c := range []byte(word) {
			if 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9' || c == '/' || c == '.' || c == '-' {
				line.WriteByte(c)
			} else {
				fmt.Fprintf(&line, "_%04o", c)
			}
		}
	}
	return line.String()
}

// afterLogin passes on a stream from where the script began.
type afterLogin struct {
	out io.Writer
	// writing is shared by a command's two streams, which may have one writer.
	writing *sync.Mutex
	begun   bool
	// before is what ssh and the login scripts printed.
	before []byte
}

func (a *afterLogin) Write(data []byte) (int, error) {
	length := len(data)
	if !a.begun {
		a.before, data, a.begun = bytes.Cut(append(a.before, data...), []byte(loginEnd+"\n"))
	}
	if a.out == nil || len(data) == 0 {
		return length, nil
	}
	a.writing.Lock()
	defer a.writing.Unlock()
	_, err := a.out.Write(data)
	return length, err
}
