package main

import (
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"siterelay/config"
)

// settingAnnotation marks a flag with the config key that it overrides.
const settingAnnotation = "siterelay_setting"

func settingFlag(command *cobra.Command, name, key, usage string) {
	command.Flags().String(name, "", usage)
	_ = command.Flags().SetAnnotation(name, settingAnnotation, []string{key}) // fails only for an unknown flag
}

// listenFlags adds the flags of every command that serves.
func listenFlags(command *cobra.Command) {
	defaults := config.Default()
	settingFlag(command, "listen", "listen", "`ADDRESS` for HTTP (default "+defaults.Listen+")")
	settingFlag(command, "ice-listen", "ice_listen", "`ADDRESS` for WebRTC, UDP and TCP (default "+defaults.ICEListen+")")
}

func (a *app) sources(cmd *cobra.Command) config.Sources {
	flags := map[string]string{"data_dir": a.dataDir}
	if cmd != nil {
		cmd.Flags().VisitAll(func(flag *pflag.Flag) {
			if key := flag.Annotations[settingAnnotation]; key != nil {
				flags[key[0]] = flag.Value.String()
			}
		})
	}
	return config.Sources{File: a.configFile, Flags: flags}
}

// load gives the effective config.
func (a *app) load(cmd *cobra.Command) (*config.Config, error) { return config.Load(a.sources(cmd)) }

// findDataDir works for someone who cannot read the config's secrets, and while the config has a mistake.
func (a *app) findDataDir() (string, error) { return config.DataDir(a.sources(nil)) }
