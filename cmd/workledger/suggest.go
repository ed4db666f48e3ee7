package main

import (
	"regexp"
	"strings"
)

// plainWord needs no quotes in any shell.
var plainWord = regexp.MustCompile(`^[\w+./:][\w+./:=-]*$`)

// maxSuggestedFiles keeps a glob over many files from filling the screen.
const maxSuggestedFiles = 4

// explainCommandLine is the explain command that sees what this replay saw. Ids come from telemetry, so
// whatever a shell might act on is left as a placeholder, and never quoted.
func (f *replayFlags) explainCommandLine(id string, files []string) string {
	words := []string{"workledger", "explain"}
	add := func(word, placeholder string) {
		if !plainWord.MatchString(word) {
			word = placeholder
		}
		words = append(words, word)
	}
	addFlag := func(name, placeholder string, values ...string) {
		for _, value := range values {
			if value != "" {
				words = append(words, name)
				add(value, placeholder)
			}
		}
	}
	add(id, "ID")
	if len(files) > maxSuggestedFiles {
		words, files = append(words, "FILE..."), nil
	}
	for _, file := range files {
		add(file, "FILE")
	}
	addFlag("--at", "TIME", f.at)
	addFlag("--config", "FILE", f.config.files...)
	addFlag("--processor", "ID", f.config.processor)
	addFlag("--set", "KEY=VALUE", f.config.sets...)
	if f.complete {
		words = append(words, "--complete")
	}
	return strings.Join(words, " ")
}
