package via

import (
	"bufio"
	"cmp"
	"encoding/gob"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/convene-go/convene/internal/job"
)

const relayArg = "--relay-jobs=1"

// The names in a host's cache folder.
const (
	programPrefix = "convene-"
	copyPrefix    = "files-"
	draftPrefix   = "draft-"
	flagsFolder   = "failed-cleanups"
)

// A greeting is what a relay is told before any job.
type greeting struct {
	Dir   string // the plan's folder
	Copy  string // names the folder for Files, if the plan has any
	Files []file
	Lease time.Duration
}

// Main must follow [job.Main] in a program that uses this package. On a host it does the
// work there and exits; anywhere else it returns at once.
func Main() {
	if len(os.Args) != 3 || os.Args[1] != relayArg {
		return
	}
	if err := serve(os.Args[2]); err != nil {
		_ = say(os.Stdout, "failed", err.Error())
		fmt.Fprintln(os.Stderr, "convene:", err)
		os.Exit(2)
	}
	syscall.Exit(0) // as in job.Main
}

func serve(cache string) error {
	cache, err := filepath.Abs(cache)
	if err != nil {
		return err
	}
	var g greeting
	requests := bufio.NewReader(os.Stdin)
	// A link that is cut now would leave this process waiting for ever.
	orphaned := time.AfterFunc(time.Hour, func() { os.Exit(2) })
	if err := say(os.Stdout, "started", ""); err != nil {
		return err
	}
	if err := gob.NewDecoder(requests).Decode(&g); err != nil {
		return fmt.Errorf("the plan's files did not arrive: %w", err)
	}
	orphaned.Stop()
	site := job.Site{Flags: filepath.Join(cache, flagsFolder), Patience: 2 * g.Lease}
	switch info, err := os.Stat(g.Dir + "/."); {
	case g.Copy != "":
		site.Dir = filepath.Join(cache, copyPrefix+g.Copy)
		if err := writeFiles(site.Dir, g.Files); err != nil {
			return fmt.Errorf("cannot store the plan's files: %w", err)
		}
	case err == nil && info.IsDir():
		site.Dir = g.Dir
	default:
		site.Dir = home()
	}
	go func() {
		for daily := time.Tick(24 * time.Hour); ; <-daily { // a plan that repeats may stay for months
			touch(os.Args[0])
			if g.Copy != "" {
				touch(site.Dir)
			}
			prune(cache)
		}
	}()
	g.Files = nil
	if err := say(os.Stdout, "ready", ""); err != nil {
		return err
	}
	return job.Relay(requests, speaker{os.Stdout}, site)
}

// home returns the user's folder or, as in many a container, the one that the shell began in.
func home() string {
	dir, _ := os.UserHomeDir()
	if _, err := os.Stat(dir + "/."); err == nil && dir != "" {
		return dir
	}
	dir, _ = os.Getwd()
	return cmp.Or(dir, "/")
}

func touch(path string) { _ = os.Chtimes(path, time.Time{}, time.Now()) }

// keptFor is how long a build or a copy of files stays on a host without being used.
const keptFor = 30 * 24 * time.Hour

func prune(cache string) {
	entries, _ := os.ReadDir(cache)
	for _, entry := range entries {
		prefix := entry.Name()[:strings.IndexByte(entry.Name(), '-')+1]
		limit := map[string]time.Duration{programPrefix: keptFor, copyPrefix: keptFor, draftPrefix: 24 * time.Hour}[prefix]
		if info, err := entry.Info(); err == nil && limit > 0 && time.Since(info.ModTime()) > limit {
			os.RemoveAll(filepath.Join(cache, entry.Name()))
		}
	}
}
