package logs

import (
	"encoding/xml"
	"strings"

	"cuda-lsp/internal/gpurun/event"
)

const (
	xmlOpening = "<ComputeSanitizerOutput"
	xmlClosing = "</ComputeSanitizerOutput>"
)

type xmlFrame struct {
	Function string `xml:"func"`
	Path     string `xml:"path"`
	Line     string `xml:"line"`
}

type xmlIndex struct {
	X int `xml:"x"`
	Y int `xml:"y"`
	Z int `xml:"z"`
}

type xmlAccess struct {
	Direction string   `xml:"direction"`
	Where     xmlFrame `xml:"where"`
	Count     string   `xml:"count"`
}

type xmlRecord struct {
	Level string `xml:"level"`
	Who   *struct {
		Thread xmlIndex `xml:"threadIdx"`
		Block  xmlIndex `xml:"blockIdx"`
	} `xml:"who"`
	What struct {
		Text         string      `xml:"text"`
		Exception    string      `xml:"exception"`
		Type         string      `xml:"type"`
		Error        string      `xml:"error"`
		Address      string      `xml:"address"`
		Sources      []xmlAccess `xml:"source"`
		Destinations []xmlAccess `xml:"destination"`
	} `xml:"what"`
	Where  []xmlFrame `xml:"where"`
	Device []xmlFrame `xml:"deviceStack>frame"`
	Host   []xmlFrame `xml:"hostStack>frame"`
}

// readXML reads compute-sanitizer's XML. A document that was cut short gives the records that are whole.
func (r *reader) readXML(at int) int {
	if !strings.Contains(r.lines[at], xmlOpening) {
		return 0
	}
	end := at
	for end+1 < len(r.lines) && !strings.Contains(r.lines[end], xmlClosing) &&
		strings.HasPrefix(strings.TrimSpace(r.lines[end+1])+"<", "<") {
		end++
	}
	decoder := xml.NewDecoder(strings.NewReader(strings.ToValidUTF8(strings.Join(r.lines[at:end+1], "\n"), "?")))
	for {
		token, err := decoder.Token()
		if err != nil {
			return end + 1 - at
		}
		var record xmlRecord
		if start, ok := token.(xml.StartElement); !ok || start.Name.Local != "record" || decoder.DecodeElement(&record, &start) != nil {
			continue
		}
		if failure, ok := record.report().event(); ok {
			r.events = append(r.events, failure)
		}
	}
}

func (x *xmlRecord) report() *report {
	what := x.What
	record := &report{
		title: what.Text + what.Exception, verdict: what.Error, address: hexadecimal(what.Address), warning: x.Level == "Warning",
		device: xmlStack(append(x.Where, x.Device...)...), host: xmlStack(x.Host...),
	}
	if strings.HasPrefix(what.Text, "Barrier error") {
		record.title += ". " + what.Type
	}
	if who := x.Who; who != nil {
		record.thread = &event.Thread{
			Thread: event.Index{who.Thread.X, who.Thread.Y, who.Thread.Z},
			Block:  event.Index{who.Block.X, who.Block.Y, who.Block.Z},
		}
	}
	for _, access := range append(what.Sources, what.Destinations...) {
		record.accesses = append(record.accesses, event.Note{Message: access.Direction, Stack: xmlStack(access.Where)})
		record.count += number(access.Count)
	}
	return record
}

func xmlStack(frames ...xmlFrame) (stack event.Stack) {
	for _, frame := range frames {
		stack = append(stack, event.Frame{Function: frame.Function, Path: frame.Path, Line: number(frame.Line)})
	}
	return stack
}
