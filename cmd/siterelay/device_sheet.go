package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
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
	sheet, err := parseSheet(cmd, input, encoding, mayAsk)
	if err != nil {
		return sheet, fmt.Errorf("%s: %w", path, err)
	}
	return sheet, nil
}

func parseSheet(cmd *cobra.Command, input io.Reader, encoding string, mayAsk bool) (inventory.Sheet, error) {
	text, err := inventory.ReadText(input, encoding)
	if guess, ok := errors.AsType[*inventory.NotUTF8Error](err); ok {
		text = guess.Text
		err = confirmEncoding(cmd, guess, mayAsk)
	}
	if err != nil {
		return inventory.Sheet{}, err
	}
	sheet, err := inventory.ReadSheet(text)
	if err == nil && len(sheet.Rows) == 0 {
		return sheet, errors.New("there are no rows under the header")
	}
	return sheet, err
}

const commonEncodings = "windows-1252 (Western), windows-1250 (Central European), windows-1251 (Cyrillic) or shift_jis"

// confirmEncoding succeeds only if somebody has seen how the words were read, and says that they are right.
func confirmEncoding(cmd *cobra.Command, guess *inventory.NotUTF8Error, mayAsk bool) error {
	const advice = "save the sheet as \"CSV UTF-8\", or name its encoding with --encoding, such as\n" + commonEncodings
	if !mayAsk {
		return fmt.Errorf("%w\nNothing was changed: %s", guess, advice)
	}
	cmd.PrintErrf("The file's %v\nIs every word right? [y/N] ", guess)
	answer, _ := readLine(cmd.Context(), bufio.NewReader(cmd.InOrStdin())) // No answer means no.
	answer = strings.ToLower(strings.TrimSpace(answer))
	if answer != "y" && answer != "yes" {
		return errors.New("nothing was changed: " + advice)
	}
	return nil
}
