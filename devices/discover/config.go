package discover

import (
	"bytes"
	"fmt"
	"strings"

	"github.com/pelletier/go-toml/v2"
)

// Config is TOML to paste at the end of a config file. All but the devices is comments.
func (r Result) Config() ([]byte, error) {
	var text bytes.Buffer
	for _, d := range r.Devices {
		fmt.Fprintf(&text, "# Now %s\n", strings.Join(append([]string{string(d.State)}, d.Reasons...), ", "))
		for _, url := range d.Also {
			fmt.Fprintf(&text, "# Also answers as %s\n", url)
		}
		if err := toml.NewEncoder(&text).Encode(map[string][]Device{"device": {d}}); err != nil {
			return nil, err
		}
		text.WriteString("\n")
	}
	if len(r.Devices) == 0 {
		text.WriteString("# No printer or scanner was identified.\n")
	}
	if len(r.Unidentified) > 0 {
		text.WriteString("# Could not identify:\n")
	}
	for _, u := range r.Unidentified {
		fmt.Fprintf(&text, "#   %s\n#     %s\n", u.Address, strings.Join(u.Seen, "\n#     "))
		if u.Advice != "" {
			fmt.Fprintf(&text, "#     %s\n", u.Advice)
		}
	}
	if r.OtherHosts > 0 {
		fmt.Fprintf(&text, "# Other addresses in use, with no printer or scanner service: %d\n", r.OtherHosts)
	}
	text.WriteString("# Payment terminals are never looked for, since a connection might disturb a sale.\n")
	return text.Bytes(), nil
}
