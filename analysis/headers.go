package analysis

import (
	"slices"

	"cuda-lsp/analysis/diag"
	"cuda-lsp/analysis/internal/cudaapi"
	"cuda-lsp/analysis/internal/facts"
	"cuda-lsp/analysis/internal/flow"
	"cuda-lsp/analysis/internal/rules"
)

// IsStandardHeader reports whether an include means the system's or the toolkit's header,
// although some folder of the project may hold a file of the same name.
func IsStandardHeader(name string) bool { return cudaapi.IsStandardHeader(name) }

// missingHeaders returns the unresolved includes that may declare what the analysis of a file had to guess about.
func missingHeaders(r *facts.Reader, file *facts.File, outcomes []rules.Outcome) (missing []diag.MissingHeader) {
	guess := flow.NoGuess
	for i := range outcomes {
		guess = max(guess, outcomes[i].Guess)
	}
	if guess == flow.NoGuess {
		return nil
	}
	unresolved := r.Scope(file).Unresolved()
	// Most angled includes are of libraries that have nothing to do with CUDA.
	blamesAngled := guess == flow.GuessedChecker && !slices.ContainsFunc(unresolved, func(u facts.Unresolved) bool { return !u.Angled })
	for _, include := range unresolved {
		if !include.Angled || blamesAngled {
			missing = append(missing, diag.MissingHeader{Name: include.Name, Path: include.Includer.Source.Path})
		}
	}
	return missing
}
