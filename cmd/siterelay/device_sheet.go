package main

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/text/encoding/htmlindex"

	"siterelay/cmd/internal/inventory"
)

// readSheet reads the file at path, or standard input for "-". With mayAsk, somebody is at the terminal.
func readSheet(cmd *cobra.Command, path, encoding string, mayAsk bool) (inventory.Sheet, error) {
	if _, err := htmlindex.Get(encoding); encoding != "" && err != nil {
		return inventory.Sheet{}, usagef("--encoding: %.40q is not a name such as %s", encoding, commonEncodings)
	}
	input := cmd.InOrStdin()
	if path != "-" {
		file, err := os.Open(path)
		if err != nil {
			return inventory.Sheet{}, err
		}
		defer file.Close()
		input = file
	}
	text, err := inventory.ReadText(input, encoding)
	if doubt, ok := errors.AsType[*inventory.NotUTF8](err); ok {
		text, err = doubt.Text, confirmReading(cmd, doubt, mayAsk && path != "-")
	}
	var sheet inventory.Sheet
	if err == nil {
		sheet, err = inventory.ReadSheet(text)
	}
	if err == nil && len(sheet.Rows) == 0 {
		err = errors.New("there are no rows under the header")
	}
	if err != nil {
		return sheet, fmt.Errorf("%s: %w", path, err)
	}
	return sheet, nil
}

const commonEncodings = "windows-1252 (Western), windows-1250 (Central European), windows-1251 (Cyrillic) or shift_jis"

// confirmReading is nil only if somebody has seen the words, and says that they are right.
func confirmReading(cmd *cobra.Command, doubt *inventory.NotUTF8, mayAsk bool) error {
	const advice = "save the sheet as \"CSV UTF-8\", or name its encoding with --encoding, such as\n" + commonEncodings
	if !mayAsk {
		return fmt.Errorf("%w\nNothing was changed: %s", doubt, advice)
	}
	cmd.PrintErrf("The file's %v\nIs every word right? [y/N] ", doubt)
	answer, _ := readLine(cmd.Context(), bufio.NewReader(cmd.InOrStdin())) // no answer is a no
	if answer = strings.ToLower(strings.TrimSpace(answer)); answer != "y" && answer != "yes" {
		return errors.New("nothing was changed: " + advice)
	}
	return nil
}
