package main

import (
	"bufio"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestInitAsksUntilAnAnswerIsRight(t *testing.T) {
	for answers, want := range map[string]string{
		"Harbour Street\nharbour\n\nFront desk\n": "\nsite = \"harbour\"\n",
		"harbour\n": "", // the input ends early
	} {
		dir := t.TempDir()
		a := &app{configFile: filepath.Join(dir, "siterelay.toml"), dataDir: dir}
		command := newInitCommand(a)
		command.SetContext(t.Context())
		command.SetErr(io.Discard)
		s := setup{app: a, cmd: command, main: a.configFile, answers: bufio.NewReader(strings.NewReader(answers))}
		admin, err := s.writeConfig()
		text, _ := os.ReadFile(a.configFile)
		if want == "" && (err == nil || text != nil) {
			t.Errorf("with too few answers: %v, and a config of %d bytes", err, len(text))
		}
		if want != "" && (err != nil || admin.Name != "Front desk" || !strings.Contains(string(text), want)) {
			t.Errorf("%v, admin %q, config %s", err, admin.Name, text)
		}
	}
}
