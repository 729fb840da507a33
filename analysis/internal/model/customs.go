package model

import (
	"regexp"
	"slices"
	"strings"
)

// customRows are names that no one library owns, but that mean the same wherever they are met.
var customRows = []Row{
	{Name: "likely unlikely", Params: "value ...", Does: Effects{Forward{Value: "value"}}},
	{Like: isCeilingDivision, Params: "count divisor", Does: Effects{Operate{Op: "ceildiv"}}, Is: OneThread | ByValue},
	{Like: isConstruction, Name: "*2float* float2* *_as_*", Does: Effects{Compute{}}, Is: valuesOnly},
	{Like: isTimer, Is: Clock},
	{Name: "*Free* *Destroy* *Unregister* *Unbind* *Unload* *Release* *DeviceReset* *ThreadExit* *ProfilerStop* *Shutdown*", Is: Teardown},
	{Name: "cu*", Is: ByValue},
}

func containsAny(text string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(text, part) })
}

func isConstruction(name string) bool {
	return strings.HasPrefix(name, "make_") && !strings.HasPrefix(name, "make_u_")
}

func isTimer(name string) bool {
	name = strings.ToLower(name)
	return strings.Contains(name, "timer") || strings.HasSuffix(name, "time") || name == "tic" || name == "toc"
}

func isCeilingDivision(name string) bool {
	name = strings.ToLower(strings.ReplaceAll(name, "_", ""))
	return containsAny(name, "ceildiv", "divceil", "divroundup", "divroundingup") || strings.HasSuffix(name, "divup") ||
		strings.HasSuffix(name, "divideup") || name == "roundupdiv" || name == "cdiv"
}

var countName = regexp.MustCompile(`^(n|N|nnz|numel|count|elements|n?rows|n?cols|nelem[a-z]*|(n|num|nb)_\w+|(n|num)[A-Z]\w*|\w+_(count|rows|cols|elements|elems)|\w+(Count|Elements))_?$`)

// NamesCount reports whether a name says that it counts things, and not bytes.
func NamesCount(name string) bool {
	lower := strings.ToLower(name)
	return countName.MatchString(name) && !containsAny(lower, "byte", "size", "char", "bit", "pitch") && lower != "nstep" // NPP's word for a pitch
}

var smallCountName = regexp.MustCompile(`^(n|nb|num|max|total|actual)*` +
	`(b|bs|batch(es|size)?|(tensor|seq|sequence|head|generator|stream|layer|expert|device|gpu|rank)s?)(count|num)?$`)

// NamesSmallCount reports whether a name counts things of which no program has billions.
func NamesSmallCount(name string) bool { return smallCountName.MatchString(plainWords(name)) }

// NamesGeneratorSetup recognises the device functions of cuRAND and hipRAND that set the state in their last argument.
func NamesGeneratorSetup(name string) bool {
	return name == "curand_init" || name == "hiprand_init" || strings.HasPrefix(name, "skipahead")
}

// NamesExtent recognises the usual names of an array's dimensions.
func NamesExtent(name string) bool {
	name = strings.Trim(strings.ToLower(name), "_")
	return slices.Contains([]string{"m", "k", "d", "height", "batch", "channels"}, name) || strings.HasSuffix(name, "dim")
}

var dimensionName = regexp.MustCompile(`^([a-z]|num|n[xyz]|n?samples|(in|out)?(features|channels)|\w+(num|numel)|dim[a-z0-9]?|` +
	`\w*(batch|hidden|vocab|head|embed|embedding|inter|seq|sequence|beam)(size|len|length|width|units)s?)$`)

// NamesDimension recognises the names of a tensor's dimensions, some of which end as those of sizes in bytes do.
func NamesDimension(name string) bool {
	return NamesExtent(name) || dimensionName.MatchString(plainWords(name))
}

// NamesIndexType reports whether a template's parameter is named for a type of integers.
func NamesIndexType(name string) bool {
	isUsual := containsAny(strings.ToLower(name), "idx", "index", "offset", "nnz", "sizet", "size_t")
	return (isUsual || containsAny(name, "IdT", "LenT", "NumItemsT") || name == "Size") && !strings.Contains(name, "Iter")
}

var (
	elementSizeName = regexp.MustCompile(`^((el|elt|elem|element|item|d?type|datatype|value)(size|bytes|width)|bytesper(elem|element|item|value))(inbytes)?$`)
	rowsName        = regexp.MustCompile(`^(n|num|total)(rows|samples|points|queries|vertices)$`)
	columnsName     = regexp.MustCompile(`^(n|num)(cols|columns|features|feats)$`)
)

// NamesLargeProduct reports whether factors are named as a count and the bytes of each element, or as the rows and columns of a data set.
func NamesLargeProduct(factors []string) bool {
	has := func(name *regexp.Regexp) bool {
		return slices.ContainsFunc(factors, func(factor string) bool { return name.MatchString(plainWords(factor)) })
	}
	hasCount := slices.ContainsFunc(factors, NamesCount) || slices.ContainsFunc(factors, NamesElementCount)
	return has(elementSizeName) && hasCount || has(rowsName) && has(columnsName)
}
