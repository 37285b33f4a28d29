//go:build manpages

package main

import (
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/cobra/doc"
)

// packagingCommands is built only for the package build, which keeps a Markdown library out of the shipped binary.
func packagingCommands() []*cobra.Command {
	return []*cobra.Command{{
		Use:    "manpages DIR",
		Hidden: true,
		Args:   cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			root := cmd.Root()
			root.DisableAutoGenTag = true
			escapeMarkdown(root)
			return doc.GenManTree(root, &doc.GenManHeader{Section: "1", Source: "siterelay " + version(), Manual: "siterelay manual"}, args[0])
		},
	}}
}

// escapeMarkdown keeps help text as it is typed, since the generator reads it as Markdown.
func escapeMarkdown(command *cobra.Command) {
	command.Long = strings.NewReplacer("*", `\*`, "_", `\_`, "<", `\<`).Replace(command.Long)
	for _, child := range command.Commands() {
		escapeMarkdown(child)
	}
}
