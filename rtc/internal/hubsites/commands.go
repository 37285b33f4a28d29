package hubsites

import (
	"context"

	"siterelay/relay/commands"
)

// Carrier gives what takes a command to the site that it names.
func (s *Sites) Carrier() func(context.Context, commands.Command) (seq int64, err error) {
	return s.Hub.Command
}
