package kernel

import (
	"cuda-lsp/analysis/internal/model"
	"cuda-lsp/analysis/internal/rules"
	"cuda-lsp/analysis/internal/symbolic"
	"cuda-lsp/analysis/internal/trace"
)

// checkGenerators reports a state of cuRAND from which two threads draw numbers at once.
func checkGenerators(p *rules.Pass) {
	reported := map[*trace.Object]bool{}
	for _, call := range p.Trace.Of(trace.Call) {
		takesPointer := len(call.Args) > 0 && call.Args[0].Object != nil
		if !takesPointer || reported[call.Args[0].Object] || !drawsFromOwnState(call) {
			continue
		}
		draw := *call
		draw.Kind, draw.Write, draw.Args, draw.Object = trace.Access, true, call.Args[:1], call.Args[0].Object
		if draw.Object.Space != model.SharedMemory && !isInGlobalMemory(p, &draw) {
			continue
		}
		if collision, found := collisionAt(p, &draw, testsBeforeDraw(&draw)); found {
			reported[draw.Object] = true
			p.Report(call.Site, "Both %s and %s advance one random state at once%s, so they draw the same numbers or corrupt it: give each thread a state of its own",
				collision.First, collision.Second, settingsText(collision.Settings))
		}
	}
}

// drawsFromOwnState is false of the Mersenne Twister, whose state is made for a whole block.
func drawsFromOwnState(call *trace.Event) bool {
	state := call.Args[0].Type.Pointee()
	return model.Lookup(call.Name).Is(model.AdvancesState) && state != nil && model.IsOneThreadsState(state.Name)
}

// testsBeforeDraw returns the sources of the tests that many threads pass. Only an equality is likely to pick one.
func testsBeforeDraw(draw *trace.Event) symbolic.Sources {
	if isForOneThread(draw) || isUnderEquality(draw) {
		return 0
	}
	return symbolic.Data
}
