package logs

import (
	"regexp"
	"strings"

	"cuda-lsp/internal/gpurun/event"
)

var (
	// nvcc's front end and MSVC write a.cu(7), GCC and Clang a.cu:7:3. Visual Studio puts a space after "error".
	diagnosticPattern = regexp.MustCompile(`^(\S.*?)(?:\((\d+)(?:,\d+)?\) ?|:(\d+)(:\d+)?): ` +
		`((?:fatal |catastrophic |internal )?error|warning|note|remark|Error|Warning)(?: #\d+(?:-D)?| C\d+)? ?: (.*)`)
	// MSBuild ends each line with the project.
	projectPattern      = regexp.MustCompile(` \[[^\]]+\.vcxproj\]$`)
	requiredPattern     = regexp.MustCompile(`^(\S.*?):(\d+):\d+: +required from `)
	instantiatedPattern = regexp.MustCompile(`instantiation of .*(?:at line (\d+)(?: of (.+))?)\s*$`)
	toolPattern         = regexp.MustCompile(`^(ptxas|nvlink|nvcc|cc1plus|cc1|fatbinary)(?: .*?, line \d+;)?:? +(?:error|fatal)(?: error)? *: (.*)`)
	referencePattern    = regexp.MustCompile(`^(?:\S*ld(?:\.\w+)?: )?(?:(.+?):(\d+)|.*?)(?::\(\S+\))?: ((?:undefined reference to|multiple definition of) [^;]*)`)
	libraryPattern      = regexp.MustCompile(`^\S*ld(?:\.\w+)?: (cannot find -l.*)|: (?:fatal )?error (LNK\d+: .*)`)
	symbolPattern       = regexp.MustCompile(`'(_Z\w+|\w+)'`)
	mangledPattern      = regexp.MustCompile(`^(?:_ZN?|L)?(\d+)`)
	sourceEchoPattern   = regexp.MustCompile(`^(?:\s|$)`)
)

// readCompiler reads an error of nvcc, the host compiler, ptxas or a linker. It also takes warnings,
// so that the source lines that they quote are not read as a program's output.
func (r *reader) readCompiler(at int) int {
	line := projectPattern.ReplaceAllString(r.lines[at], "")
	if match := toolPattern.FindStringSubmatch(line); match != nil {
		r.addToolError(match[1], match[2])
		return 1
	}
	if match := referencePattern.FindStringSubmatch(line); match != nil {
		r.events = append(r.events, event.Event{Kind: event.LinkError, Message: quote(match[3]), Stack: stackAt(match[1], match[2])})
		return 1
	}
	if match := libraryPattern.FindStringSubmatch(line); match != nil {
		r.events = append(r.events, event.Event{Kind: event.LinkError, Message: quote(match[1] + match[2])})
		return 1
	}
	match := diagnosticPattern.FindStringSubmatch(line)
	if match == nil || !sourceNamePattern.MatchString(match[1]) && !strings.Contains(match[1], "include") {
		return 0
	}
	if _, status := findStatus(match[6]); status != "" && match[4] == "" && !strings.Contains(match[6], `"`) {
		return 0 // a checker that prints in a compiler's style
	}
	taken := 1
	for at+taken < len(r.lines) && sourceEchoPattern.MatchString(r.lines[at+taken]) && r.lines[at+taken] != "" {
		taken++
	}
	if strings.HasSuffix(strings.ToLower(match[5]), "error") {
		failure := event.Event{Kind: event.CompileError, Message: quote(match[6]), Stack: stackAt(match[1], match[2]+match[3])}
		r.addContext(&failure, at, taken)
		r.events = append(r.events, failure)
	}
	return taken
}

// addContext adds the places from which a template was instantiated: the error itself may be in a library's header.
func (r *reader) addContext(failure *event.Event, at, taken int) {
	path := failure.Stack[0].Path
	for _, line := range r.lines[at+1 : at+taken] {
		if match := instantiatedPattern.FindStringSubmatch(line); match != nil {
			if match[2] != "" {
				path = strings.TrimSpace(match[2])
			}
			failure.Stack = append(failure.Stack, stackAt(path, match[1])...)
		} else if types, found := strings.CutPrefix(strings.TrimSpace(line), "argument types are: "); found {
			failure.Message += " " + quote(types)
		}
	}
	first := at
	for requiredPattern.MatchString(r.line(first - 1)) {
		first--
	}
	for _, line := range r.lines[first:at] {
		match := requiredPattern.FindStringSubmatch(line)
		failure.Stack = append(failure.Stack, stackAt(match[1], match[2])...)
	}
}

// addToolError keeps the function that ptxas or nvlink names, as they give no line of the source.
func (r *reader) addToolError(tool, message string) {
	if strings.Contains(message, "aborted due to errors") {
		return
	}
	failure := event.Event{Kind: event.CompileError, Message: tool + ": " + quote(message)}
	if tool == "nvlink" || strings.Contains(message, "Unresolved extern") {
		failure.Kind = event.LinkError
	}
	if match := symbolPattern.FindStringSubmatch(message); match != nil && tool != "nvcc" {
		failure.Stack = event.Stack{{Function: unmangled(match[1])}}
	}
	r.events = append(r.events, failure)
}

// unmangled returns the last name in a mangled function's qualified name.
func unmangled(symbol string) string {
	name, rest, nested := symbol, strings.Replace(symbol, "_ZL", "_Z", 1), strings.HasPrefix(symbol, "_ZN")
	for {
		match := mangledPattern.FindStringSubmatch(rest)
		if match == nil {
			return name
		}
		rest = rest[len(match[0]):]
		length := number(match[1])
		if length == 0 || length > len(rest) {
			return name
		}
		name, rest = rest[:length], rest[length:]
		if !nested {
			return name
		}
	}
}
