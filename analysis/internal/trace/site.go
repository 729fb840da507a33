package trace

import (
	"cuda-lsp/analysis/internal/decls"
	"cuda-lsp/analysis/internal/syntax"
)

// EndsWith reports whether the node's text ends with a character.
func (s Site) EndsWith(c byte) bool {
	text := s.Text()
	return text != "" && text[len(text)-1] == c
}

func (f *Frame) Root() *Frame {
	for f.Caller.Frame != nil {
		f = f.Caller.Frame
	}
	return f
}

// IsWithin reports whether the frame is another, or was entered from it.
func (f *Frame) IsWithin(outer *Frame) bool {
	for f != nil && f != outer {
		f = f.Caller.Frame
	}
	return f != nil
}

// MacroArg is an argument of a macro, evaluated wherever the body names it.
type MacroArg struct {
	Nodes []*syntax.Node
	Frame *Frame
	// Supply stands in for the nodes when a checker is probed.
	Supply func() *Value
}

func (s Site) OpensWith(bracket byte) bool {
	text := s.Text()
	return text != "" && (text[0] == bracket || s.Node.Kind == syntax.Call && text[len(text)-1] == ')')
}

// Frame is one activation of a function, macro or lambda.
type Frame struct {
	Symbol *decls.Symbol
	// Caller is where it was entered; its Node is nil for the text of the traced function.
	Caller Site

	Tree      *syntax.Tree
	Scope     *decls.Scope
	Owner     string
	Depth     int
	MacroArgs map[string]MacroArg
	Templates map[string]TemplateArg
	This      *Value
	// Spellings holds, in the outermost frame, where its own text reads each integer.
	Spellings map[Spelled][]Site
}

// Site is a node in a frame.
type Site struct {
	Node  *syntax.Node
	Frame *Frame
}

// IsOwn reports whether the node is in the text of the traced function.
func (s Site) IsOwn() bool { return s.Node != nil && s.Frame.Caller.Node == nil }

// Own returns the node of the traced function that led to this site.
func (s Site) Own() Site {
	for s.Frame != nil && s.Frame.Caller.Node != nil {
		s = s.Frame.Caller
	}
	return s
}

// InCallee reports whether the site is inside another function, rather than the traced one or its macros.
func (s Site) InCallee() bool {
	for f := s.Frame; f != nil && f.Caller.Node != nil; f = f.Caller.Frame {
		if f.Symbol.Kind == syntax.Function {
			return true
		}
	}
	return false
}

// OutsideMacros returns the nearest site that is not in a macro's body.
func (s Site) OutsideMacros() Site {
	for s.Frame != nil && s.Frame.Symbol.Kind == syntax.Macro && s.Frame.Caller.Node != nil {
		s = s.Frame.Caller
	}
	return s
}

// Written returns where a macro's user wrote an expression that is one of the macro's parameters, or else the site itself.
func (s Site) Written() Site {
	for s.Node.Bare().Is(syntax.Name) {
		arg := s.Frame.MacroArgs[s.Node.Bare().Text]
		if len(arg.Nodes) != 1 {
			break
		}
		s = Site{arg.Nodes[0], arg.Frame}
	}
	return s
}

// At returns the site of another node in the same frame.
func (s Site) At(node *syntax.Node) Site { return Site{node, s.Frame} }

// Text returns the node's source.
func (s Site) Text() string {
	if s.Node == nil || int(s.Node.End) > len(s.Frame.Symbol.Text) || s.Node.End < s.Node.Start {
		return ""
	}
	return s.Frame.Symbol.Text[s.Node.Start:s.Node.End]
}

// OrElse returns the site, or another if it is empty.
func (s Site) OrElse(other Site) Site {
	if s.Node == nil {
		return other
	}
	return s
}
