package main

import (
	"bufio"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/spf13/cobra"
)

// initWithAnswers runs init as if on a terminal, and gives its output and the config, which is nil if there is none.
func initWithAnswers(t *testing.T, answers string) (stdout string, config []byte, err error) {
	dir := t.TempDir()
	c := &cli{configFile: filepath.Join(dir, "siterelay.toml"), dataDir: dir}
	var out strings.Builder
	command := &cobra.Command{}
	command.SetContext(t.Context())
	command.SetOut(&out)
	command.SetErr(t.Output())
	wizard := initWizard{cli: c, cmd: command, answers: bufio.NewReader(strings.NewReader(answers))}
	err = wizard.run(false)
	config, _ = os.ReadFile(c.configFile)
	return out.String(), config, err
}

func TestInitAsksUntilAnAnswerIsRight(t *testing.T) {
	stdout, config, err := initWithAnswers(t, "Harbour Street\nharbour\n\nFront desk\n")
	if err != nil || !strings.Contains(stdout, "as Front desk (admin)") || !strings.Contains(string(config), "\nsite = \"harbour\"\n") {
		t.Errorf("%v, output %s, config %s", err, stdout, config)
	}
}

func TestInitWritesNothingIfTheAnswersEndEarly(t *testing.T) {
	if _, config, err := initWithAnswers(t, "harbour\n"); err == nil || config != nil {
		t.Errorf("%v, and a config of %d bytes", err, len(config))
	}
}
