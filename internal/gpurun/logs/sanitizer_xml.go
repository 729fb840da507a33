package logs

import (
	"encoding/xml"
	"strings"

	"cuda-lsp/internal/gpurun/event"
)

const (
	xmlOpening = "<ComputeSanitizerOutput"
	xmlClosing = "</ComputeSanitizerOutput>"

	recordOpening = "<record>"
	recordClosing = "</record>"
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

// readXML reads one record of compute-sanitizer's XML, unless it was cut short.
func (r *reader) readXML(at int) int {
	line := r.lines[at]
	r.inXML = r.inXML || strings.Contains(line, xmlOpening)
	start := strings.Index(line, recordOpening)
	if !r.inXML || start < 0 {
		r.inXML = r.inXML && !strings.Contains(line, xmlClosing)
		return 0
	}
	end := at + 1
	for end < len(r.lines) && !strings.Contains(r.lines[end-1], recordClosing) && strings.HasPrefix(strings.TrimSpace(r.lines[end])+"<", "<") {
		end++
	}
	var record xmlRecord
	if xml.Unmarshal([]byte(strings.ToValidUTF8(strings.Join(r.lines[at:end], "\n")[start:], "?")), &record) == nil {
		r.addRecord(record.report())
	}
	return end - at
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
