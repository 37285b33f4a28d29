package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"siterelay/relay/broker"
	"siterelay/relay/datafile"
	"siterelay/relay/platform"
)

func newSitesExportNATSCommand(c *cli) *cobra.Command {
	command := &cobra.Command{
		Use:   "export-nats DIR",
		Short: "Write the config with which outside NATS servers take this hub's sites",
		Long: "Write the sites' users, a certificate that they trust, and the hub's own login into a new folder.\n" +
			"NATS servers with these files, at the address that the sites know, take them with no change at any shop. The hub is not changed.",
		Example: "  siterelay sites export-nats cluster --servers nats1.example.com,nats2.example.com,nats3.example.com",
		Args:    cobra.ExactArgs(1),
	}
	servers := command.Flags().String("servers", "localhost", "`HOSTS` by which the hub, the shops and the other servers reach each server: one, or three or more with commas between")
	command.RunE = func(cmd *cobra.Command, args []string) error {
		cfg, err := c.loadConfig()
		if err != nil {
			return err
		}
		cluster, err := broker.ClusterConfig(broker.ClusterOptions{Dir: cfg.DataDir, Stream: cfg.Hub.Stream, Servers: *servers})
		if err != nil {
			return err
		}
		if err := writeNewFolder(args[0], cluster.Files); err != nil {
			return err
		}
		if len(cluster.NotJoined) > 0 {
			printWarning(cmd, "these sites have not joined, and are left out: "+strings.Join(cluster.NotJoined, ", "))
		}
		_, err = fmt.Fprintf(cmd.OutOrStdout(), "Wrote %s, which holds secrets. Sites in it: %d.\nIn a copy of it on each server, in the order of --servers, run:\n\n"+
			"  nats-server -c %s\n\nGive the hub %s and the two files that it names.\n",
			args[0], len(cluster.Sites), strings.Join(cluster.Configs, "\n  nats-server -c "), broker.HubConfigName)
		return err
	}
	return command
}

// writeNewFolder overwrites nothing, since servers may be running on an earlier export.
func writeNewFolder(dir string, files map[string]string) error {
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		return err
	}
	if len(entries) > 0 {
		return fmt.Errorf("%s is not empty: name a new folder", dir)
	}
	if err := platform.MakePrivateFolder(dir); err != nil {
		return err
	}
	for name, text := range files {
		if err := datafile.Write(filepath.Join(dir, name), []byte(text)); err != nil {
			return err
		}
	}
	return nil
}
