package main

import (
	"context"
	"errors"
	"time"

	"github.com/spf13/cobra"

	"siterelay/cmd/internal/app"
	"siterelay/cmd/internal/local"
	"siterelay/config"
	"siterelay/relay/tokens"
)

// cli holds the flags that say where the config comes from. Through it, a command reaches the config, the tokens
// and the running gateway.
type cli struct {
	configFile string
	dataDir    string
	// Only the commands that serve have these flags.
	listen, iceListen, nats, sitesListen, address string
}

func (c *cli) addGlobalFlags(root *cobra.Command) {
	root.PersistentFlags().StringVar(&c.configFile, "config", "", "config `FILE` (or SITERELAY_CONFIG)")
	root.PersistentFlags().StringVar(&c.dataDir, "data-dir", "", "`DIR` that holds state and tokens (or SITERELAY_DATA_DIR)")
	_ = root.MarkPersistentFlagDirname("data-dir") // It fails only for an unknown flag.
}

func (c *cli) addListenFlags(command *cobra.Command) {
	defaults := config.Default()
	command.Flags().StringVar(&c.listen, "listen", "", "`ADDRESS` for HTTP (default "+defaults.Listen+")")
	command.Flags().StringVar(&c.iceListen, "ice-listen", "", "`ADDRESS` for WebRTC, UDP and TCP (default "+defaults.ICEListen+")")
}

func addJSONFlag(command *cobra.Command) *bool {
	return command.Flags().Bool("json", false, "print JSON")
}

// completeFlag has a shell offer the choices for a flag, and no file names.
func completeFlag[T ~string](command *cobra.Command, name string, choices ...T) {
	// It fails only for an unknown flag.
	_ = command.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(words(choices), cobra.ShellCompDirectiveNoFileComp))
}

func (c *cli) sources() config.Sources {
	return config.Sources{
		File: c.configFile,
		Flags: map[string]string{
			"data_dir": c.dataDir, "listen": c.listen, "ice_listen": c.iceListen,
			"hub.nats": c.nats, "hub.sites_listen": c.sitesListen, "hub.address": c.address,
		},
	}
}

func (c *cli) loadConfig() (*config.Config, error) { return config.Load(c.sources()) }

// findDataDir works for someone who cannot read the config's secrets, and while the config has a mistake.
func (c *cli) findDataDir() (string, error) { return config.DataDir(c.sources()) }

// openTokens also knows the config's own tokens, if the config can be read.
func (c *cli) openTokens() (*tokens.Store, error) {
	dir, err := c.findDataDir()
	if err != nil {
		return nil, err
	}
	store := tokens.Open(dir)
	if cfg, err := c.loadConfig(); err == nil {
		store.Declare(app.DeclaredTokens(cfg))
	}
	return store, nil
}

// gateway reaches the gateway or hub that runs on the data folder.
func (c *cli) gateway() local.Client { return local.Client{DataDir: c.findDataDir} }

// pingGateway has a running gateway read its token file now, and gives its description.
// If none answers within a second, the description is zero; a gateway also reads the file by itself.
func (c *cli) pingGateway(ctx context.Context) app.Info {
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	var info app.Info
	_ = c.gateway().Get(ctx, "/v1/gateway", &info)
	return info
}

// reloadIfRunning succeeds when no gateway is running, since one reads the config when it starts.
func (c *cli) reloadIfRunning(ctx context.Context) error {
	err := c.gateway().Post(ctx, "/v1/reload", nil, nil)
	if errors.Is(err, local.ErrNotRunning) {
		return nil
	}
	return err
}
