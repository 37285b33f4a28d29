package main

import (
	"encoding/json"
	"fmt"
	"time"

	"github.com/spf13/cobra"
)

// connection is the part of GET /v1/clients that the table shows.
type connection struct {
	Actor, Transport, Address, Phase string
	Cursor, Lag                      int64
	ConnectedMS                      int64 `json:"connected_ms"`
	OldestUnackedMS                  int64 `json:"oldest_unacked_ms"`
	TypingDropped                    int64 `json:"typing_dropped"`
	Status, Typing                   struct{ Bytes int64 }
	Gaps                             int64
}

func newClientsCommand(app *app) *cobra.Command {
	command := &cobra.Command{Use: "clients", Short: "Show each connected dashboard, and how far behind it is", Args: cobra.NoArgs}
	asJSON := jsonFlag(command)
	command.RunE = func(cmd *cobra.Command, _ []string) error {
		var reply json.RawMessage
		if err := app.get(cmd.Context(), "/v1/clients", &reply); err != nil {
			return err
		}
		if *asJSON {
			return printJSON(cmd.OutOrStdout(), reply)
		}
		var list struct{ Clients []connection }
		if err := json.Unmarshal(reply, &list); err != nil {
			return err
		}
		var rows [][]string
		for _, c := range list.Clients {
			rows = append(rows, []string{
				c.Actor, c.Address, c.Transport, roughly(c.ConnectedMS), c.Phase, fmt.Sprint(c.Cursor), fmt.Sprint(c.Lag),
				(time.Duration(c.OldestUnackedMS) * time.Millisecond).String(), fmt.Sprint(c.Gaps),
				fmt.Sprint(c.Status.Bytes), fmt.Sprint(c.Typing.Bytes), fmt.Sprint(c.TypingDropped),
			})
		}
		return printTable(cmd.OutOrStdout(), []string{
			"ACTOR", "ADDRESS", "TRANSPORT", "FOR", "PHASE", "CURSOR", "LAG", "UNACKED", "GAPS", "STATUS BYTES", "TYPING BYTES", "TYPING DROPPED",
		}, rows)
	}
	return command
}
