package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"siterelay/config"
)

func newServeCommand(app *app) *cobra.Command {
	command := &cobra.Command{
		Use:   "serve",
		Short: "Run the gateway",
		Long: "Run the gateway. It needs no config file: devices may register by reporting.\n" +
			"SIGHUP reloads the config, and SIGTERM stops it.",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			read := func() (*config.Config, error) { return app.load(cmd) }
			return serve(cmd.Context(), read, func(*gateway) error { return nil })
		},
	}
	listenFlags(command)
	return command
}

// serve runs a gateway until ctx ends. prepare may add to it before it starts.
func serve(ctx context.Context, read func() (*config.Config, error), prepare func(*gateway) error) error {
	return runGateway(ctx, &gateway{reread: read}, prepare)
}

func runGateway(ctx context.Context, g *gateway, prepare func(*gateway) error) error {
	hangUps := make(chan os.Signal, 1)
	signal.Notify(hangUps, syscall.SIGHUP)
	defer signal.Stop(hangUps)
	// A log reader that goes away must not take the gateway with it.
	signal.Ignore(syscall.SIGPIPE)
	err := g.open()
	if err != nil {
		return err
	}
	if err = prepare(g); err == nil {
		err = g.start()
	}
	if err != nil {
		g.stop(err)
		return g.close()
	}
	g.spawn(g.tellSystemd)
	for {
		select {
		case <-hangUps:
			_, _ = g.reload(ctx, "SIGHUP") // it logs its own failure
		case <-g.life.Done():
			return g.close()
		case <-ctx.Done():
			g.log.Info("shutting down")
			return g.close()
		}
	}
}
