package flow

import (
	"regexp"
	"strconv"
	"strings"
)

// PartKind tells what a piece of a checker's message stands for.
type PartKind int

// The kinds of MessagePart.
const (
	PartLiteral PartKind = iota
	PartFile
	PartLine
	PartError
	PartCode
	PartOther
)

// MessagePart is a piece of what a checker prints.
type MessagePart struct {
	Kind    PartKind
	Literal string
}

var (
	literalPiece = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|#?\w+`)
	conversion   = regexp.MustCompile(`%[-+ #0]*\d*(?:\.\d+)?[hlzjt]*[a-zA-Z%]`)
)

func messageOf(failure *Trace) (parts []MessagePart) {
	for _, log := range failure.Of(Log) {
		args := log.Args
		switch log.Name {
		case "fprintf":
			args = args[min(1, len(args)):]
			fallthrough
		case "printf":
			if len(args) > 0 {
				parts = append(parts, formatted(partsOf(args[0]), args[1:])...)
			}
		case "", "puts", "fputs":
			if len(args) > 0 {
				parts = append(parts, partsOf(args[0])...)
			}
		}
	}
	return parts
}

func partsOf(v *Value) (parts []MessagePart) {
	v = v.Uncast()
	switch {
	case v.Op == OpString:
		for _, piece := range literalPiece.FindAllString(v.Text, -1) {
			if text, err := strconv.Unquote(strings.ReplaceAll(piece, `\'`, `'`)); err == nil {
				parts = append(parts, MessagePart{Literal: text})
			} else {
				parts = append(parts, MessagePart{Kind: map[bool]PartKind{true: PartFile, false: PartOther}[piece == "__FILE__"]})
			}
		}
		return parts
	case v.Op == "-" && v.Args[0].Text == "__LINE__":
		return partsOf(v.Args[0])
	case v.Text == "endl":
		return []MessagePart{{Literal: "\n"}}
	case v.Text == "__FILE__":
		return []MessagePart{{Kind: PartFile}}
	case v.Text == "__LINE__":
		return []MessagePart{{Kind: PartLine}}
	case v.Op == OpDescribe:
		return []MessagePart{{Kind: PartError}}
	case v.Status != nil:
		return []MessagePart{{Kind: PartCode}}
	}
	return []MessagePart{{Kind: PartOther}}
}

// formatted fills in the conversions of a printf format.
func formatted(format []MessagePart, args []*Value) (parts []MessagePart) {
	for _, piece := range format {
		text := piece.Literal
		for _, match := range conversion.FindAllString(text, -1) {
			var before string
			before, text, _ = strings.Cut(text, match)
			parts = append(parts, MessagePart{Literal: before})
			switch {
			case match == "%%":
				parts = append(parts, MessagePart{Literal: "%"})
			case len(args) == 0:
				parts = append(parts, MessagePart{Kind: PartOther})
			default:
				parts, args = append(parts, partsOf(args[0])...), args[1:]
			}
		}
		parts = append(parts, MessagePart{piece.Kind, text})
	}
	return parts
}
