package build

import (
	"context"
	"fmt"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"cuda-lsp/internal/gpurun/locate"
)

// maxRounds bounds the search for headers that only the compiler can name.
const maxRounds = 16

// survey copies the sources and has the compiler preprocess them, until it has all that it asks for.
// It returns a digest of the preprocessed text, or "" if a source cannot be preprocessed.
func (b *builder) survey(ctx context.Context) (string, error) {
	for range maxRounds {
		b.surveys++
		folder := fmt.Sprintf("survey-%d", b.surveys)
		if err := b.stage(ctx, folder); err != nil {
			return "", err
		}
		results, err := b.forEachUnit(ctx, func(i int) []string {
			keep := b.relative(fmt.Sprintf("%s/%d", folder, i))
			return []string{"-M", "-MF", keep + "/depends", "-keep", "-keep-dir", keep}
		})
		if err != nil {
			return "", err
		}
		again, failed := false, false
		b.headers, b.inPlace = nil, nil
		for i, result := range results {
			if result.status != 0 {
				again, failed = b.addMissing(b.units[i], result.log) || again, true
				// There is no list of headers now, but the errors name theirs.
				for _, place := range errorPlace.FindAllStringSubmatch(result.log, -1) {
					again = b.takeHeader(b.units[i], place[1]) || again
				}
				continue
			}
			depends, err := b.kit.Host.ReadFile(ctx, fmt.Sprintf("%s/%s/%d/depends", b.dir, folder, i))
			if err != nil {
				return "", ctx.Err()
			}
			again = b.readDependencies(&b.units[i], string(depends)) || again
		}
		if again {
			continue
		}
		if failed {
			return "", nil
		}
		preprocessed, _ := b.kit.Host.Digest(ctx, path.Join(b.dir, folder))
		return preprocessed, ctx.Err()
	}
	return "", nil
}

var errorPlace = regexp.MustCompile(`(?m)^(/.+?):\d+:`)

var missingName = regexp.MustCompile(`(?m)fatal error: (?:(.+): No such file or directory|'(.+)' file not found)|Cannot open include file: '(.+?)'`)

// addMissing looks for the header that the compiler missed, and reports whether that gave a new file to copy.
func (b *builder) addMissing(u unit, log string) bool {
	match := missingName.FindStringSubmatch(log)
	if match == nil {
		return false
	}
	known := len(b.inputs.Files)
	for _, dir := range append(b.inputs.folders(), u.includeDirs()...) {
		_ = b.inputs.add(filepath.Join(dir, match[1]+match[2]+match[3]), u.includeDirs())
	}
	return len(b.inputs.Files) > known
}

// readDependencies takes in the headers that a source was found to read, and reports whether it must be surveyed again.
func (b *builder) readDependencies(u *unit, rule string) (again bool) {
	var headers []string
	// nvcc puts one file on each line, after the line of the target.
	for _, line := range strings.Split(rule, "\n")[1:] {
		header := strings.ReplaceAll(strings.TrimSpace(strings.TrimSuffix(strings.TrimSpace(line), `\`)), `\ `, " ")
		if !filepath.IsAbs(header) && !path.IsAbs(header) {
			continue // one of the copies
		}
		headers = append(headers, path.Base(header))
		again = b.takeHeader(*u, header) || again
	}
	b.headers = append(b.headers, headers...)
	return b.addOpenMP(u, headers) || again
}

// takeHeader notes a header that the compiler read where it is, and reports whether it is to be copied instead.
func (b *builder) takeHeader(u unit, header string) bool {
	if locate.Foreign(header) {
		return false
	}
	header = filepath.Clean(header)
	isIn := func(dir string) bool { return strings.HasPrefix(header, dir+string(filepath.Separator)) }
	if b.inputs.Files[header] == nil && slices.ContainsFunc(u.includeDirs(), isIn) {
		return b.inputs.add(header, u.includeDirs()) == nil
	}
	if !strings.Contains(header, "/lib/gcc/") && !slices.Contains(b.inPlace, header) {
		b.inPlace = append(b.inPlace, header)
	}
	return false
}

var settingLine = regexp.MustCompile(`(?m)^#\$ \w+=.*\n`)

// steps asks nvcc what it would run for these flags. That shows the host compiler and what the environment adds.
func (b *builder) steps(ctx context.Context, given flags) string {
	steps, _, _ := b.nvcc(ctx, b.workDir(), b.spell(given), []string{"--dryrun", "-keep", "probe.cu"})
	// The name of this build's folder differs each time.
	return strings.ReplaceAll(settingLine.ReplaceAllString(steps, ""), path.Base(b.dir), "")
}

var (
	linkInput  = regexp.MustCompile(`^(-l|@|-T)|\.(o|a|so(\.\d+)*|obj|lib|ld)$`)
	usualInput = regexp.MustCompile(`^(-l(cudadevrt|cudart_static|rt|pthread|dl|m)|probe\.o|a_dlink\.o)$`)
)

// linksMore reports whether the last of the steps, the link, reads files that no key covers.
func linksMore(steps string) bool {
	steps = strings.TrimSpace(steps)
	words := strings.FieldsFunc(steps[strings.LastIndexByte(steps, '\n')+1:], func(r rune) bool { return strings.ContainsRune(` ,"`, r) })
	return slices.ContainsFunc(words, func(word string) bool { return linkInput.MatchString(word) && !usualInput.MatchString(word) })
}
