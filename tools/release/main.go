// Command release builds the release archives and the VS Code packages. Run it from the top of the checkout:
//
//	go run ./tools/release
//
// It needs zig, as the C compiler for every platform, and npm.
package main

import (
	"crypto/sha256"
	"encoding/json"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

const extensionDir = "vscode-extension"

type target struct{ os, arch, zig, vscode string }

func (t target) String() string { return t.os + "-" + t.arch }

var targets = []target{
	{"linux", "amd64", "x86_64-linux-musl", "linux-x64"},
	{"linux", "arm64", "aarch64-linux-musl", "linux-arm64"},
	{"windows", "amd64", "x86_64-windows-gnu", "win32-x64"},
}

func main() {
	log.SetFlags(0)
	out := flag.String("out", "dist", "the `folder` to write to")
	only := flag.String("target", "", fmt.Sprint("build only this one of ", targets))
	noExtension := flag.Bool("no-vsix", false, "build only the archives")
	onlyNotices := flag.Bool("notices", false, "build nothing; bring "+noticesFile+" up to date")
	flag.Parse()

	chosen := slices.DeleteFunc(slices.Clone(targets), func(t target) bool { return *only != "" && t.String() != *only })
	if len(chosen) == 0 || flag.NArg() > 0 {
		flag.Usage()
		os.Exit(2)
	}
	err := writeNotices()
	if err == nil && !*onlyNotices {
		err = release(*out, chosen, !*noExtension)
	}
	if err != nil {
		log.Fatal("release: ", err)
	}
}

func release(out string, targets []target, withExtension bool) error {
	if _, err := exec.LookPath("zig"); err != nil {
		return fmt.Errorf("zig is the C compiler for releases: %w", err)
	}
	version, err := releaseVersion()
	if err != nil {
		return err
	}
	if out, err = filepath.Abs(out); err != nil {
		return err
	}
	if err := os.MkdirAll(out, 0o755); err != nil {
		return err
	}
	if _, err := os.Stat(filepath.Join(extensionDir, "node_modules")); err != nil && withExtension {
		if err := run(nil, "npm", "--prefix", extensionDir, "ci"); err != nil {
			return err
		}
	}
	var sums []byte
	for _, t := range targets {
		built, err := t.build(filepath.Join(out, fmt.Sprintf("cuda-lsp-%s-%s", version, t)), withExtension)
		if err != nil {
			return err
		}
		for _, path := range built {
			data, err := os.ReadFile(path)
			if err != nil {
				return err
			}
			sums = fmt.Appendf(sums, "%x  %s\n", sha256.Sum256(data), filepath.Base(path))
			log.Printf("%s (%.1f MB)", path, float64(len(data))/1e6)
		}
	}
	return os.WriteFile(filepath.Join(out, "SHA256SUMS"), sums, 0o644)
}

// releaseVersion reads the extension's version. A test holds it equal to the binary's.
func releaseVersion() (string, error) {
	data, err := os.ReadFile(filepath.Join(extensionDir, "package.json"))
	if err != nil {
		return "", fmt.Errorf("run this from the top of the checkout: %w", err)
	}
	var manifest struct{ Version string }
	err = json.Unmarshal(data, &manifest)
	return manifest.Version, err
}

// build makes the target's archive and package, named stem and an extension, and returns their paths.
func (t target) build(stem string, withExtension bool) ([]string, error) {
	stage, err := os.MkdirTemp("", "cuda-lsp-release-")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(stage) }()
	top := filepath.Join(stage, filepath.Base(stem))
	binary, archive, pack := filepath.Join(top, "cuda-lsp"), stem+".tar.gz", writeTarGz
	linkFlags := "-s -w -linkmode external -extldflags '-static -s'"
	if t.os == "windows" {
		binary, archive, pack, linkFlags = binary+".exe", stem+".zip", writeZip, "-s -w -extldflags -s"
	}
	log.Print("building ", t)
	if err := run(t.environment(), "go", "build", "-trimpath", "-buildvcs=false", "-tags", buildTags, "-ldflags", linkFlags, "-o", binary, "./cmd/cuda-lsp"); err != nil {
		return nil, err
	}
	if err := copyCompanions(top); err != nil {
		return nil, err
	}
	if err := writeArchive(archive, os.DirFS(stage), pack); err != nil || !withExtension {
		return []string{archive}, err
	}
	vsix := stem + ".vsix"
	return []string{archive, vsix}, run(nil, "npm", "--prefix", extensionDir, "run", "--silent", "package", "--", "--target", t.vscode, "--server", binary, "--out", vsix)
}

// buildTags keep the C library's user and host look-ups out of a static binary.
const buildTags = "osusergo,netgo"

func (t target) environment() []string {
	return []string{"CGO_ENABLED=1", "GOOS=" + t.os, "GOARCH=" + t.arch, "CC=zig cc -target " + t.zig, "CXX=zig c++ -target " + t.zig}
}

func run(environment []string, program string, args ...string) error {
	command := exec.Command(program, args...)
	command.Env = append(os.Environ(), environment...)
	if output, err := command.CombinedOutput(); err != nil {
		return fmt.Errorf("%s %s: %w\n%s", program, strings.Join(args, " "), err, output)
	}
	return nil
}
