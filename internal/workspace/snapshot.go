package workspace

import (
	"maps"

	"cuda-lsp/analysis"
	"cuda-lsp/analysis/source"
)

// Snapshot is some files and all that they include, as they were at one moment. With it, a program
// that runs while its source is being edited is explained by the text that was built.
type Snapshot struct {
	files []*source.File
	links []map[analysis.Include]string
}

// Snapshot is cheap: it copies no text.
func (w *Workspace) Snapshot(paths []string) Snapshot {
	var snapshot Snapshot
	for _, path := range w.reachable(appendNew(nil, paths...)) {
		text := w.Source(path)
		if text == nil {
			continue
		}
		var links map[analysis.Include]string
		if f := w.lookup(path); f != nil {
			f.change(func(f *file) { links = maps.Clone(f.targets) })
		}
		snapshot.files, snapshot.links = append(snapshot.files, text), append(snapshot.links, links)
	}
	return snapshot
}

// Files returns the snapshot's texts.
func (s Snapshot) Files() []*source.File { return s.files }

// Project analyses the snapshot's files afresh.
func (s Snapshot) Project() *analysis.Project {
	project := analysis.NewProject()
	for i, file := range s.files {
		project.Set(file)
		project.Link(file.Path, s.links[i])
	}
	return project
}
