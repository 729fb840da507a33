package stream

import (
	"slices"
	"strings"

	"cuda-lsp/analysis/internal/decls"
	"cuda-lsp/analysis/internal/model"
	"cuda-lsp/analysis/internal/program"
	"cuda-lsp/analysis/internal/rules"
	"cuda-lsp/analysis/internal/syntax"
	"cuda-lsp/analysis/internal/trace"
)

// supply is where a function gets a stream that it is not given as such. Another function with the same
// supply could get it too: a parameter of the same class, the same object, or a getter that all may call.
type supply struct {
	paramClass, owner string
	isGetter          bool
	// text spells the stream.
	text string
}

// streamUse sums up a function for the habit of its file.
type streamUse struct {
	supply
	// keepsToDefault is set if all its work is on the default stream.
	keepsToDefault bool
	// followsCaller is set if all its work is on streams that its caller chooses.
	followsCaller bool
	// waitsForCopy is set if it waits for an asynchronous copy to the host.
	waitsForCopy bool
}

func streamUseOf(r *decls.Reader, function *decls.Symbol) streamUse {
	return decls.SummaryOf[streamUse](function, decls.StreamUseMemo).Get(r, func(r *decls.Reader) (use streamUse) {
		host := program.HostOutline(r, function)
		if host == nil {
			return use
		}
		all := workOf(r, host)
		for _, w := range all {
			if w.choice == named && use.text == "" && !wrapsDefaultStream(r, w.stream) {
				use.supply = supplyOf(w.stream, 0)
			}
			if direction, _ := directionOf(w.Event); w.Does(model.Copies) && w.Effect.Async && !direction.ToDevice || w.Kind == trace.Call && model.NamesDownload(w.Name) {
				use.waitsForCopy = use.waitsForCopy || slices.ContainsFunc(host.Events[w.Seq:], isPlainWait)
			}
		}
		use.keepsToDefault = slices.ContainsFunc(all, isQueued) && !slices.ContainsFunc(all, func(w work) bool { return w.choice == named })
		isElsewhere := func(w work) bool {
			return isQueued(w) || w.choice == named && (!isGiven(w.stream, 0) || isSetting(w.stream))
		}
		launchesOnOne := func(w work) bool { return w.choice == named && (w.Kind == trace.Launch || w.RunsAlgorithm()) }
		use.followsCaller = slices.ContainsFunc(all, launchesOnOne) && !slices.ContainsFunc(all, isElsewhere)
		return use
	})
}

// isQueued is true of default work that a function would put on its stream, if it knew of one. A blocking copy may be meant.
func isQueued(w work) bool {
	isLeftOut := w.choice == omitted || w.choice == spelledDefault && w.Kind == trace.Launch && isNullLiteral(w.stream.Node)
	return isLeftOut && (w.Kind == trace.Launch || w.RunsAlgorithm() || w.Effect.Async || runsOperation(w.Event))
}

// staysOnDevice recognises a fill, or a copy within the device. Neither blocks the host, though it is not named as asynchronous.
func staysOnDevice(w work) bool {
	direction, known := directionOf(w.Event)
	isWithinDevice := known && direction.FromDevice && direction.ToDevice
	return w.choice == omitted && (w.Does(model.Fills) || w.Does(model.Copies) && isWithinDevice)
}

func supplyOf(stream trace.Site, depth int) supply {
	const deepest = 3
	root := program.Root(stream.Node)
	if root == nil || depth > deepest || !isGiven(stream, 0) {
		return supply{}
	}
	text, variable := strings.Clone(stream.Text()), program.Declaration(stream.At(root))
	switch getter := root.Parent; {
	case onlyHoldsArgument(getter):
		return supplyOf(stream.At(getter.Args()[0]), depth+1)
	case variable == nil && getter.Callee() == root && len(getter.Args()) > 0:
		return supplyOfArgument(stream.At(getter.Args()[0]), text)
	case variable == nil && root.Parent.Callee() == root && (root.Scope != "" || stream.Frame.Owner == ""):
		return supply{isGetter: true, text: text}
	case variable == nil && declaresInSomeBranch(stream.Frame.Tree, root.Text):
		return supply{}
	case variable == nil:
		return supply{owner: strings.Clone(stream.Frame.Owner), text: text}
	case !program.IsParam(variable):
		return supplyOf(stream.At(program.InitialValue(variable)), depth+1)
	case variable.Type == nil || model.IsStreamType(variable.Type.Name) || root == stream.Node.Uncast():
		return supply{}
	}
	return supply{paramClass: classOf(variable.Type), text: text}
}

// declaresInSomeBranch reports whether a name that is out of scope is still a local variable, as one under "#if" is.
func declaresInSomeBranch(function *syntax.Tree, name string) bool {
	return function.Body.Any(func(n *syntax.Node) bool { return n.IsOp(syntax.Var, name) })
}

// supplyOfArgument returns the supply of a stream that a free function takes from an object.
func supplyOfArgument(object trace.Site, text string) supply {
	variable := program.Declaration(object)
	if method := object.Node.Kid(0); object.Node.Is(syntax.Call) && method.Is(syntax.Field) {
		variable = program.Declaration(object.At(method.Kids[0])) // such as the device of a tensor
	}
	isNumber := variable != nil && variable.Type != nil && trace.BuiltinTypes[variable.Type.Name] != nil
	switch {
	case program.IsParam(variable) && variable.Type != nil && !isNumber:
		return supply{paramClass: classOf(variable.Type), text: text}
	case variable == nil && object.Node.Is(syntax.Name) && object.Frame.Owner != "":
		return supply{owner: strings.Clone(object.Frame.Owner), text: text}
	case isNumber, object.Node.Is(syntax.Call) && len(object.Node.Kids) == 1 && object.Node.Kids[0].Is(syntax.Name):
		return supply{isGetter: true, text: text} // the stream of a device
	}
	return supply{}
}

// carrierOfStream returns the parameter that is a handle or context with a stream, or nil.
// Where its class is out of sight, another function of the file may show that it has one.
func carrierOfStream(p *rules.Pass) *syntax.Node {
	givesStream := func(member *decls.Symbol) bool {
		if member.Kind == syntax.Variable {
			return isStreamField(member)
		}
		isMethod := member.Kind == syntax.Function || member.Kind == syntax.Prototype
		return isMethod && model.NamesOneStream(member.Name) && len(member.Signature().Params) == 0 &&
			member.Signature().Result != nil && model.IsGPUStreamType(member.Signature().Result.Name)
	}
	for _, param := range p.Trace.Tree.Params {
		if param.Type == nil || param.Text == "" || !model.NamesContext(classOf(param.Type)) && !model.NamesArguments(classOf(param.Type)) {
			continue
		}
		takesStreamFromOne := func(other user) bool { return other.paramClass == classOf(param.Type) }
		if model.CarriesStream(param.Type.Scope, param.Type.Name) || slices.ContainsFunc(usersIn(p.Reader, p.Symbol.File), takesStreamFromOne) ||
			slices.ContainsFunc(p.Trace.Frame.Scope.Lookup(p.Reader, decls.MembersKey(classOf(param.Type))), givesStream) {
			return param
		}
	}
	return nil
}

func isStreamField(member *decls.Symbol) bool {
	return member.Kind == syntax.Variable && model.NamesOneStream(member.Name) &&
		slices.ContainsFunc(syntax.Names(member.Text), model.IsGPUStreamType) && !strings.ContainsAny(member.Text, "*[<")
}

// classOf names a parameter's class, looking into a smart pointer.
func classOf(typ *syntax.Type) string {
	if len(typ.Args) == 1 && strings.HasSuffix(typ.Name, "_ptr") {
		return strings.Clone(nameOfTypeArgument(typ.Args[0]))
	}
	return strings.Clone(typ.Name)
}

func nameOfTypeArgument(arg *syntax.Node) string {
	if arg.Type != nil {
		return arg.Type.Name
	}
	return arg.Text
}

func (s supply) isOpenTo(function *decls.Symbol) bool {
	takesClass := func(param *syntax.Node) bool { return param.Type != nil && classOf(param.Type) == s.paramClass }
	return s.isGetter || s.owner != "" && s.owner == function.Owner && !function.Is(syntax.Static|syntax.Constructor|syntax.Destructor) ||
		s.paramClass != "" && slices.ContainsFunc(function.Signature().Params, takesClass)
}

type user struct {
	function *decls.Symbol
	streamUse
}

// usersIn lists the functions of a file that queue work, if any of them has a stream.
func usersIn(r *decls.Reader, file *decls.File) []user {
	hasStream := file.MentionsStream.Get(r, func(r *decls.Reader) bool {
		r.UseEveryHead()
		return slices.ContainsFunc(file.Symbols, func(s *decls.Symbol) bool { return program.MentionsStream(r, s) })
	})
	if !hasStream {
		return nil
	}
	type key struct{ path string }
	return r.Shared(key{file.Source.Path}).Get(r, func(r *decls.Reader) any {
		r.UseEveryHead()
		var users []user
		for _, function := range file.Symbols {
			if function.Kind != syntax.Function {
				continue
			}
			if use := streamUseOf(r, function); use != (streamUse{}) {
				users = append(users, user{function, use})
			}
		}
		return users
	}).([]user)
}

// siblingWithStream returns a function of the file, or else of one nearby, that uses a stream which this one could use too,
// if two in three such functions do, or all the other methods of its class.
// A stream of its own object or parameter says more than one that all may ask for.
func siblingWithStream(p *rules.Pass) (sibling user, isHabit bool) {
	if sibling, isHabit = habitAmong(p, func(s supply) bool { return !s.isGetter }); isHabit {
		return sibling, true
	}
	return habitAmong(p, func(supply) bool { return true })
}

func habitAmong(p *rules.Pass, counts func(supply) bool) (sibling user, isHabit bool) {
	var users []user
	followers := 0
	for _, file := range nearbyFiles(p) {
		for _, other := range usersIn(p.Reader, file) {
			if users = append(users, other); other.function != p.Symbol && counts(other.supply) && other.isOpenTo(p.Symbol) {
				if followers++; sibling.function == nil {
					sibling = other
				}
			}
		}
		if file == p.Symbol.File && followers > 0 {
			break
		}
	}
	others := 0
	for _, other := range users {
		if other.keepsToDefault && other.function != p.Symbol && sibling.isOpenTo(other.function) {
			others++
		}
	}
	isOnlyException := others == 0 && sibling.owner != "" && model.NamesMainStream(sibling.text)
	return sibling, followers >= 2*(others+1) || isOnlyException
}

// siblingThatFollowsCaller returns a function of the file, or else of one nearby, that works on its caller's stream, if all others that launch do.
func siblingThatFollowsCaller(p *rules.Pass, w work) *decls.Symbol {
	fewest := 5
	if runsOperation(w.Event) {
		fewest = 1 // a folder of such operations has few launches of its own
	}
	var followers []*decls.Symbol
	var streamless []*decls.File
	for _, file := range nearbyFiles(p) {
		users := usersIn(p.Reader, file)
		if len(users) == 0 {
			streamless = append(streamless, file)
		}
		for _, other := range users {
			if other.followsCaller {
				followers = append(followers, other.function)
			} else if other.keepsToDefault && other.function != p.Symbol {
				return nil
			}
		}
		if file == p.Symbol.File && len(followers) >= fewest {
			break
		}
	}
	if len(followers) < fewest || slices.ContainsFunc(streamless, func(file *decls.File) bool { return hasOtherLauncher(p, file) }) {
		return nil
	}
	return followers[0]
}

func hasOtherLauncher(p *rules.Pass, file *decls.File) bool {
	p.Reader.UseEveryHead()
	return slices.ContainsFunc(file.Symbols, func(s *decls.Symbol) bool {
		p.Reader.UseBody(s)
		return s != p.Symbol && s.Is(syntax.Launches)
	})
}

// nearbyFiles returns the function's file and some others of its folder. The programs of one folder share no habits.
func nearbyFiles(p *rules.Pass) []*decls.File {
	const most = 16
	if p.Reader.HasProgramIn(p.Symbol.File.Dir()) {
		return []*decls.File{p.Symbol.File}
	}
	files := program.Neighbours(p.Reader, p.Symbol.File)
	return files[:min(len(files), most)]
}

// isGlobalSetting reports whether a stream is spelled as a call on no object. That gives the default stream unless the user has set another.
func isGlobalSetting(spelling string) bool {
	return strings.HasSuffix(spelling, "()") && !strings.ContainsAny(spelling, ".>")
}

// isSetting reports whether a stream, or the value that its variable starts with, is such a setting. PyTorch's current stream is not.
func isSetting(stream trace.Site) bool {
	if value := program.InitialValue(program.Declaration(stream)); value != nil {
		stream = stream.At(value)
	}
	getter := stream.Node.Uncast().Callee()
	mayBeMethod := getter != nil && getter.Scope == "" && stream.Frame.Owner != ""
	return isGlobalSetting(stream.Text()) && !mayBeMethod && !rules.IsCurrentStream(stream.Node)
}
