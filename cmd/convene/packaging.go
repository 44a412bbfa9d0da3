//go:build packaging

package main

import (
	"errors"
	"log"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/cobra/doc"
)

// With this tag the program only writes the man pages and completions, to the
// folder that it is given. The tag keeps their generator out of what ships.
func init() {
	if len(os.Args) != 2 {
		log.Fatal("usage: go run -tags packaging ./cmd/convene FOLDER")
	}
	man, completions := filepath.Join(os.Args[1], "man"), filepath.Join(os.Args[1], "completions")
	root := newRoot()
	err := errors.Join(
		os.MkdirAll(man, 0o755),
		os.MkdirAll(completions, 0o755),
		root.GenBashCompletionFileV2(filepath.Join(completions, "convene.bash"), true),
		root.GenZshCompletionFile(filepath.Join(completions, "_convene")),
		root.GenFishCompletionFile(filepath.Join(completions, "convene.fish"), true),
		writeManPages(root, man),
	)
	if err != nil {
		log.Fatal(err)
	}
	os.Exit(0)
}

func writeManPages(root *cobra.Command, folder string) error {
	root.DisableAutoGenTag = true
	root.InitDefaultVersionFlag()
	for _, cmd := range append(root.Commands(), root) {
		cmd.Long = asMarkdown(cmd.Long)
	}
	return doc.GenManTree(root, &doc.GenManHeader{Section: "1", Source: "convene", Manual: "convene manual"}, folder)
}

// asMarkdown keeps help text as it reads in a terminal, since cobra takes it for
// Markdown: an indented paragraph is a table, and no character is markup.
func asMarkdown(help string) string {
	escape := strings.NewReplacer(`\`, `\\`, "*", `\*`, "_", `\_`, "<", `\<`, "[", `\[`, "`", "\\`")
	paragraphs := strings.Split(help, "\n\n")
	for i, paragraph := range paragraphs {
		paragraphs[i] = escape.Replace(paragraph)
		if strings.Contains("\n"+paragraph, "\n  ") {
			paragraphs[i] = "```\n" + paragraph + "\n```"
		}
	}
	return strings.Join(paragraphs, "\n\n")
}
