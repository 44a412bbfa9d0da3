//go:build ci

package repotest

import (
	"debug/buildinfo"
	"debug/elf"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"golang.org/x/tools/go/packages"
)

const targets = "linux_amd64, linux_arm64, darwin_amd64, darwin_arm64"

// Compiling for a platform takes minutes from a cold cache. Checking the types of
// all its source, dependencies included, finds the same mistakes short of linking.
func TestCIEveryPlatformTypeChecks(t *testing.T) {
	check := func(target string, patterns ...string) {
		t.Run(target, func(t *testing.T) {
			goos, goarch, _ := strings.Cut(target, "_")
			load(t, packages.Config{
				Mode: packages.NeedImports | packages.NeedDeps | packages.NeedSyntax | packages.NeedTypesSizes,
				Env:  append(os.Environ(), "GOOS="+goos, "GOARCH="+goarch, "CGO_ENABLED=0"),
			}, patterns...)
		})
	}
	for target := range strings.SplitSeq(targets, ", ") {
		check(target, "./...")
	}
	check("windows_amd64", publicPackages(t)...)
}

// TestCIInstall releases the working tree for this platform, as version 0.9.9, and
// uses each form of it.
func TestCIInstall(t *testing.T) {
	repo := Copy(t)
	path := filepath.Join(repo, ".goreleaser.yaml")
	config, err := os.ReadFile(path)
	must(t, err)
	before, after, found := strings.Cut(string(config), "["+targets+"]")
	if !found {
		t.Fatalf(".goreleaser.yaml does not build for %s", targets)
	}
	must(t, os.WriteFile(path, []byte(before+"["+runtime.GOOS+"_"+runtime.GOARCH+"]"+after), 0o644))
	sh(t, repo, `
		export GIT_CONFIG_GLOBAL=/dev/null
		git init -q
		git add .
		git -c user.name=test -c user.email=test@example.invalid commit -qm Release
		git tag v0.9.9
		git remote add origin "file://$PWD"
		go mod download
		goreleaser release`)

	t.Run("archive", func(t *testing.T) {
		dir := t.TempDir()
		sh(t, dir, `tar -xzf "$1"/dist/convene_0.9.9_*.tar.gz --strip-components 1`, repo)
		isLean(t, filepath.Join(dir, "convene"))
		givesCredit(t, filepath.Join(dir, "convene"), dir)
		doesTheJob(t, dir)
		sh(t, dir, `
			./convene run examples/burn-in.yaml --dry-run
			ls LICENSE examples/convene@.service man/convene.1.gz completions/{convene.bash,convene.fish,_convene}`)
	})

	t.Run("deb", func(t *testing.T) {
		dir := t.TempDir()
		sh(t, dir, `
			mkdir -p var/lib/dpkg
			dpkg --root . --log dpkg.log --force-not-root --install "$1"/dist/convene_0.9.9_*.deb`, repo)
		isLean(t, filepath.Join(dir, "usr/bin/convene"))
		givesCredit(t, filepath.Join(dir, "usr/bin/convene"), filepath.Join(dir, "usr/share/doc/convene"))
		doesTheJob(t, filepath.Join(dir, "usr/bin"))
		sh(t, dir, `
			cmp usr/lib/systemd/system/convene@.service "$1"/examples/convene@.service
			ls -d etc/convene usr/share/{zsh/vendor-completions/_convene,fish/vendor_completions.d/convene.fish}
			source usr/share/bash-completion/completions/convene
			complete -p convene
			for command in $(cut -d' ' -f1 "$1"/api/commands.txt | sort -u | grep -v '^-'); do
				gzip -dc "usr/share/man/man1/convene-$command.1.gz" | grep "^.SH SYNOPSIS"
			done
			dpkg --root . --log dpkg.log --force-not-root --purge convene
			test ! -e usr/bin/convene`, repo)
	})

	// Git is sent to the local repository, and the dependencies come from the module
	// cache. A cache of its own keeps this made-up version out of the real one.
	t.Run("go install", func(t *testing.T) {
		dir := t.TempDir()
		sh(t, dir, `
			export GOPROXY=file://$(go env GOMODCACHE)/cache/download GONOPROXY=$2 GOSUMDB=off
			export GOMODCACHE=$PWD/modules GOFLAGS=-modcacherw GOBIN=$PWD/bin GIT_ALLOW_PROTOCOL=file
			export GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0=url.file://$1.insteadOf GIT_CONFIG_VALUE_0=https://$2
			CGO_ENABLED=0 go install -trimpath "$2/cmd/convene@latest"`, repo, module)
		doesTheJob(t, filepath.Join(dir, "bin"))
	})
}

// doesTheJob uses the convene in bin as a new user does, in an empty folder.
func doesTheJob(t *testing.T, bin string) {
	t.Helper()
	dir := t.TempDir()
	convene := func(args string) string { return sh(t, dir, `env -i PATH="$1":/usr/bin:/bin convene `+args, bin) }
	if version := convene("version"); !strings.HasPrefix(version, "convene v0.9.9 go") {
		t.Errorf("version says %q, want v0.9.9", version)
	}
	convene("init plan.yaml")
	var planned struct{ Committees []struct{ Name string } }
	must(t, json.Unmarshal([]byte(convene("run plan.yaml --dry-run --json")), &planned))
	for _, command := range []string{"run", "report"} {
		var result struct{ Succeeded int }
		must(t, json.Unmarshal([]byte(convene(command+" plan.yaml --json")), &result))
		if result.Succeeded == 0 || result.Succeeded != len(planned.Committees) {
			t.Errorf("%s: %d of %d committees succeeded", command, result.Succeeded, len(planned.Committees))
		}
	}
	if page := convene("report plan.yaml --format html"); !strings.Contains(page, "<script") {
		t.Error("the page's assets are not in the binary")
	}
}

// isLean demands a static binary without the tools that made or tested it.
func isLean(t *testing.T, binary string) {
	t.Helper()
	file, err := elf.Open(binary)
	must(t, err)
	defer file.Close()
	if file.Section(".interp") != nil {
		t.Error("the binary is linked dynamically")
	}
	info, err := buildinfo.ReadFile(binary)
	must(t, err)
	tools := regexp.MustCompile(`md2man|chromedp|go-internal|rapid|x/tools`)
	for _, dependency := range info.Deps {
		if tools.MatchString(dependency.Path) {
			t.Errorf("the binary holds %s", dependency.Path)
		}
	}
}

// givesCredit demands that the notices in folder cover every module in the binary.
func givesCredit(t *testing.T, binary, folder string) {
	t.Helper()
	notices, err := os.ReadFile(filepath.Join(folder, "THIRD-PARTY-NOTICES"))
	must(t, err)
	info, err := buildinfo.ReadFile(binary)
	must(t, err)
	for _, dependency := range info.Deps {
		if !strings.Contains(string(notices), "==== "+dependency.Path+"@"+dependency.Version+"/") {
			t.Errorf("the notices lack %s", dependency.Path)
		}
	}
}

// sh runs a script that stops at its first failure, and returns its standard output.
func sh(t *testing.T, dir, script string, args ...string) string {
	t.Helper()
	var stderr strings.Builder
	cmd := exec.CommandContext(t.Context(), "bash", append([]string{"-euxo", "pipefail", "-c", script, "bash"}, args...)...)
	cmd.Dir, cmd.Stderr = dir, &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%v\n%s%s", err, out, &stderr)
	}
	return string(out)
}
