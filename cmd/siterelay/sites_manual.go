package main

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"siterelay/cmd/internal/app"
	"siterelay/cmd/internal/membership"
	"siterelay/relay/datafile"
)

// manualUplink has only keys that the first release knows. Every value is plain ASCII, which Go and TOML quote alike.
const manualUplink = `site = %q

[uplink]
url = %q
user = %[1]q
password = %[3]q
ca_file = %q
stream = %q
# The most that the hub's users may do here: viewer, operator or admin.
max_role = "viewer"
`

// addManualSite writes a config file and the hub's certificate into the working folder.
func (c *cli) addManualSite(cmd *cobra.Command, request app.AddSites) error {
	site := request.Sites[0]
	configFile, caFile := site+"-uplink.toml", site+"-hub.pem"
	// With --replace the old credential ends at once, so the files must be sure to find room.
	for _, path := range []string{configFile, caFile} {
		if _, err := os.Lstat(path); err == nil {
			return fmt.Errorf("nothing was changed, since %s is in the way", path)
		}
	}
	if err := membership.CheckWritable(configFile); err != nil {
		return fmt.Errorf("nothing was changed, since this folder cannot be written: %w", err)
	}
	added, err := c.addSites(cmd.Context(), request)
	if err != nil {
		return err
	}
	uplink := added.Manual
	text := fmt.Sprintf(manualUplink, site, uplink.URL, uplink.Password, caFile, uplink.Stream)
	if err := errors.Join(datafile.Write(caFile, []byte(uplink.CA)), datafile.Write(configFile, []byte(text))); err != nil {
		return fmt.Errorf("%w; add the site again with --replace", err)
	}
	_, err = fmt.Fprintf(cmd.OutOrStdout(), "Wrote %[1]s, which holds the site's password, and %[2]s. Take both to the gateway, and run:\n\n"+
		"  sudo install -m 640 -g siterelay %[1]s %[2]s /etc/siterelay/conf.d\n  sudo systemctl restart siterelay\n", configFile, caFile)
	return err
}
