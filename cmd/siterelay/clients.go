package main

import (
	"encoding/json"
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"

	"siterelay/cmd/internal/output"
)

// connectedClient is the part of GET /v1/clients that the table shows.
type connectedClient struct {
	Actor, Transport, Address, Phase string
	Cursor, Lag, Gaps                int64
	ConnectedMS                      int64 `json:"connected_ms"`
	OldestUnackedMS                  int64 `json:"oldest_unacked_ms"`
	TypingDropped                    int64 `json:"typing_dropped"`
	Status, Typing                   struct{ Bytes int64 }
}

func newClientsCommand(c *cli) *cobra.Command {
	command := &cobra.Command{Use: "clients", Short: "Show each connected dashboard, and how far behind it is", Args: cobra.NoArgs}
	asJSON := addJSONFlag(command)
	command.RunE = func(cmd *cobra.Command, _ []string) error {
		var reply json.RawMessage
		if err := c.gateway().Get(cmd.Context(), "/v1/clients", &reply); err != nil {
			return err
		}
		if *asJSON {
			return output.JSON(cmd.OutOrStdout(), reply)
		}
		var list struct{ Clients []connectedClient }
		if err := json.Unmarshal(reply, &list); err != nil {
			return err
		}
		return printClients(cmd.OutOrStdout(), list.Clients)
	}
	return command
}

func printClients(w io.Writer, clients []connectedClient) error {
	header := []string{
		"ACTOR", "ADDRESS", "TRANSPORT", "FOR",
		"PHASE", "CURSOR", "LAG", "UNACKED", "GAPS",
		"STATUS BYTES", "TYPING BYTES", "TYPING DROPPED",
	}
	var rows [][]string
	for _, c := range clients {
		unacked := time.Duration(c.OldestUnackedMS) * time.Millisecond
		rows = append(rows, []string{
			c.Actor, c.Address, c.Transport, shortDuration(c.ConnectedMS),
			c.Phase, fmt.Sprint(c.Cursor), fmt.Sprint(c.Lag), unacked.String(), fmt.Sprint(c.Gaps),
			fmt.Sprint(c.Status.Bytes), fmt.Sprint(c.Typing.Bytes), fmt.Sprint(c.TypingDropped),
		})
	}
	return output.Table(w, header, rows)
}
