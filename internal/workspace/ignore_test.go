//go:build unix

package workspace

import (
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"cuda-lsp/internal/config"
	"cuda-lsp/internal/testtools"
)

// ignoreFixture is a repository "p" of untracked files with awkward names, and a home folder with no settings.
func ignoreFixture(t *testing.T) fixture {
	files := map[string]string{}
	for _, dir := range []string{"", "gen/", "gen/a/", "src/", "src/gen/", "a b/", "dir.cu/"} {
		for _, name := range []string{"a", "B", "1", "-", "]", "keep", "#a", "!a", "é", "*", "a b"} {
			files["p/"+dir+name+".cu"] = ""
		}
	}
	f := newFixture(t, files)
	t.Setenv("HOME", f.path("home"))
	t.Setenv("XDG_CONFIG_HOME", "")
	t.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	f.git("p", "init", "-q")
	return f
}

// unignored asks git for the CUDA files in a folder that it does not ignore.
func (f fixture) unignored(dir string) (paths []string) {
	f.t.Helper()
	command := exec.CommandContext(f.t.Context(), "git", "ls-files", "-z", "--cached", "--others", "--exclude-standard")
	command.Dir = f.path(dir)
	output, err := command.Output()
	f.must(err)
	for name := range strings.SplitSeq(string(output), "\x00") {
		if strings.HasSuffix(name, ".cu") {
			paths = append(paths, f.path(dir+"/"+name))
		}
	}
	slices.Sort(paths)
	return paths
}

// disagreements lists the files that only one of a walk and want has.
func (f fixture) disagreements(dir string, want []string, exclude ...string) (paths []string) {
	var got []string
	walker := newFolders(config.Settings{}, config.Settings{Exclude: exclude}, []string{f.path(dir)}).newWalker(f.path(dir))
	for _, file := range walker.walk(f.t.Context(), f.path(dir)) {
		if !file.passive {
			got = append(got, file.path)
		}
	}
	for _, path := range slices.Concat(got, want) {
		if slices.Contains(got, path) != slices.Contains(want, path) {
			paths = append(paths, strings.TrimPrefix(path, f.dir))
		}
	}
	return paths
}

func TestPatternsMeanWhatTheyDoToGit(t *testing.T) {
	f := ignoreFixture(t)
	for _, lines := range []string{
		"[!a].cu", "[^a].cu", "[[:digit:]].cu", "[[:upper:][:punct:]].cu", "[[:nothing:]].cu", "[a-].cu", "[]].cu", "[!]].cu", "[z-a].cu", `[\]-a].cu`,
		"[a.cu", "?.cu", "??.cu", `\*.cu`, `\#a.cu`, "#a.cu", `\!a.cu`, "a.cu  ", `a.cu\ `, `a.cu\`, " a.cu", `a\ b`, "{a,B}.cu", "b.cu",
		"gen/**/", "gen/**", "gen/**\n!gen/keep.cu", "gen/*\n!gen/a", "gen\n!gen/keep.cu", "gen/\n!keep.cu", "*.cu\n!gen/", "*\n!*/\n!keep.cu",
		"src/**.cu", "**/gen", "**/gen/a.cu", "gen/**/a.cu", "/**/a.cu", "***/a.cu", "**", "**/", "/**", "/*", "/*/", "*/*/", "/", "!", "gen//a.cu",
		"/gen", "gen/a", "*.cu/", "*/a.cu", "./a.cu", "gen[/]a.cu", "*\n!/src\n!/src/**",
	} {
		testtools.Write(t, f.path("p/.gitignore"), lines)
		want := f.unignored("p")
		if wrong := f.disagreements("p", want); wrong != nil {
			t.Errorf(".gitignore %q: git differs on %q", lines, wrong)
		}

		f.must(os.Remove(f.path("p/.gitignore")))
		if wrong := f.disagreements("p", want, strings.Split(lines, "\n")...); wrong != nil {
			t.Errorf("exclude %q: git differs on %q", lines, wrong)
		}
	}
}

func TestRandomPatternsMeanWhatTheyDoToGit(t *testing.T) {
	f := ignoreFixture(t)
	name := rapid.SampledFrom([]string{"*", "**", "gen", "src", "a", "*.cu", "a*", "?.cu", "[!a]*", "keep.cu", "*e*", "[0-B].cu", "**.cu"})
	line := rapid.Custom(func(t *rapid.T) string {
		return rapid.SampledFrom([]string{"", "/", "!", "!/"}).Draw(t, "start") + strings.Join(rapid.SliceOfN(name, 1, 3).Draw(t, "names"), "/") +
			rapid.SampledFrom([]string{"", "", "/", " ", "\r"}).Draw(t, "end")
	})
	rapid.Check(t, func(t *rapid.T) {
		for _, path := range []string{"p/.gitignore", "p/src/.gitignore"} {
			testtools.Write(f.t, f.path(path), strings.Join(rapid.SliceOfN(line, 0, 4).Draw(t, path), "\n"))
		}
		if wrong := f.disagreements("p", f.unignored("p")); wrong != nil {
			t.Fatalf("git differs on %q", wrong)
		}
	})
}

func TestGitsOtherSourcesOfPatternsCount(t *testing.T) {
	f := ignoreFixture(t)
	agree := func(step, dir string) {
		t.Helper()
		if wrong := f.disagreements(dir, f.unignored(dir)); wrong != nil {
			t.Errorf("%s: git differs on %q", step, wrong)
		}
	}
	testtools.Write(t, f.path("home/.config/git/ignore"), "a.cu\n1.cu")
	testtools.Write(t, f.path("p/.git/info/exclude"), "!1.cu\nb.cu\nkeep.cu")
	agree("the user's default file", "p")
	testtools.Write(t, f.path("home/.gitconfig"), "[Core]\n\texcludesfile = ~/ignored # mine\n")
	testtools.Write(t, f.path("home/ignored"), "/gen")
	agree("core.excludesFile", "p")
	f.git("p", "config", "core.ignoreCase", "true")
	agree("core.ignoreCase", "p")
	f.must(os.Symlink(f.path("home/ignored"), f.path("p/src/.gitignore")))
	agree("a link", "p")
	testtools.Write(t, f.path("p/.gitignore"), "*\n!*/\n!a.cu")
	agree("a subfolder", "p/src")

	f.git("p", "-c", "user.name=A", "-c", "user.email=a@example.com", "commit", "-q", "--allow-empty", "-m", "start")
	f.git("p", "worktree", "add", "-q", f.path("linked"))
	testtools.Write(t, f.path("linked/keep.cu"), "")
	agree("a linked working tree", "linked")
}

func TestANamedFolderIsCheckedThoughAPatternHidesIt(t *testing.T) {
	for _, line := range []string{"gen", "gen/", "/gen", "gen/**", "*", "g*"} {
		f := newFixture(t, map[string]string{".git/HEAD": "", ".gitignore": line, "gen/deep/g.cu": ""})
		f.expect(f.load("."), "")
		f.expect(f.load("gen"), "gen/deep/g.cu")
		f.expect(f.load("gen/deep"), "gen/deep/g.cu")
	}
}
