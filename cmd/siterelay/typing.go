package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"siterelay/relay"
	"siterelay/relay/datafile"
	"siterelay/rtc"
)

// typingRequest is the body of POST /v1/typing. Null hands the choice back to the config.
type typingRequest struct {
	Enabled *bool `json:"enabled"`
}

func newTypingCommand(app *app) *cobra.Command {
	return &cobra.Command{
		Use:   "typing on|off|default",
		Short: "Switch typing hints on or off",
		Long: "Switch typing hints on or off. It takes effect at once, survives a restart and overrides the config,\n" +
			"until \"default\" hands the choice back to the config. Status is never affected.",
		Args:      cobra.MatchAll(cobra.ExactArgs(1), cobra.OnlyValidArgs),
		ValidArgs: []string{"on", "off", "default"},
		RunE: func(cmd *cobra.Command, args []string) error {
			enabled := map[string]*bool{"on": new(true), "off": new(false)}[args[0]]
			err := app.post(cmd.Context(), "/v1/typing", typingRequest{enabled}, nil)
			if errors.Is(err, errNotRunning) {
				return switchTypingWhileStopped(cmd, app, enabled)
			}
			if err == nil {
				fmt.Fprintf(cmd.OutOrStdout(), "Typing hints are %s.\n", strings.Replace(args[0], "default", "as the config says", 1))
			}
			return err
		},
	}
}

// switchTypingWhileStopped names the folder, since a wrong one would leave the real gateway as it is.
func switchTypingWhileStopped(cmd *cobra.Command, app *app, enabled *bool) error {
	dir, err := app.findDataDir()
	if err == nil {
		err = writeTypingSwitch(dir, enabled)
	}
	if err == nil {
		fmt.Fprintf(cmd.OutOrStdout(), "No gateway is running on %s. This takes effect when one starts there.\n", plain(dir))
	}
	return err
}

func (g *gateway) postTyping(w http.ResponseWriter, r *http.Request, caller rtc.Caller) error {
	var request struct{ Enabled json.RawMessage }
	if err := rtc.ReadJSON(w, r, &request); err != nil {
		return err
	}
	// A misspelt key must not pass for null, which could switch typing on.
	var wanted *bool
	if json.Unmarshal(request.Enabled, &wanted) != nil {
		return rtc.Refuse(http.StatusBadRequest, relay.Invalid, `"enabled" must be true, false or null`)
	}
	g.changing.Lock()
	defer g.changing.Unlock()
	// In force first: the switch is wanted most when the gateway is in trouble.
	g.typingSwitch = wanted
	enabled := g.applyTyping()
	g.log.Info("typing switched", "audit", true, "actor", caller.Name, "enabled", enabled)
	if err := writeTypingSwitch(g.started.DataDir, wanted); err != nil {
		return fmt.Errorf("the switch is in force, but will not survive a restart: %w: %w", relay.ErrUnavailable, err)
	}
	return rtc.WriteJSON(w, typingRequest{&enabled})
}

func (g *gateway) applyTyping() (enabled bool) {
	typing := g.current.Load().Typing
	if g.typingSwitch != nil {
		typing.Enabled = *g.typingSwitch
	}
	g.server.SetTyping(rtc.Typing{Enabled: typing.Enabled, Lease: typing.Lease, SampleRate: typing.SampleRate})
	return typing.Enabled
}

// The switch is a file of its own, so that a restore leaves it alone.
const typingFileName = "typing"

func typingFile(dir string) string { return filepath.Join(dir, typingFileName) }

func readTypingSwitch(dir string) (*bool, error) {
	text, err := os.ReadFile(typingFile(dir))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	word := strings.ToLower(strings.TrimSpace(string(text)))
	if word != "on" && word != "off" {
		return nil, errors.New(`the file says neither "on" nor "off"`)
	}
	return new(word == "on"), nil
}

func writeTypingSwitch(dir string, enabled *bool) error {
	if enabled == nil {
		return os.RemoveAll(typingFile(dir))
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	return datafile.Write(typingFile(dir), []byte(map[bool]string{true: "on\n", false: "off\n"}[*enabled]))
}
