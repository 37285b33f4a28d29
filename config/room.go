package config

import (
	"fmt"
	"slices"

	"github.com/dustin/go-humanize"
)

// deviceBytes is a little under what the database takes for a new device, beside its id, name and group: its row,
// and its first event. 10,000 devices with ids of five characters measure 5.8 MB.
const deviceBytes = 550

// Room holds the configured devices against status.max_size. It is no part of Load, because a gateway that
// is short of room still serves, and says so.
func (c *Config) Room() (warning string, err error) {
	var need int64
	for _, d := range c.Devices {
		need += int64(deviceBytes + 6*len(d.ID) + 2*len(d.Name) + 2*len(d.Group))
	}
	// A quarter of the size is the WAL's, and the log is trimmed from a half.
	const mostReserved = 64 << 20
	size := int64(c.Status.MaxSize)
	reserved := min(size/4, mostReserved)
	facts := fmt.Sprintf("the %d configured devices need %s before any history; set it to \"%dMB\" or more",
		len(c.Devices), humanize.Bytes(uint64(need)), 4*need/1e6+1)
	switch {
	case need > size-reserved:
		return "", fmt.Errorf("status.max_size: %s is too small, since a part is kept for writing and %s", humanize.Bytes(uint64(size)), facts)
	case need > size-2*reserved:
		return fmt.Sprintf("status.max_size: %s leaves little room, since %s", humanize.Bytes(uint64(size)), facts), nil
	}
	return "", nil
}

// Doubts gives Warnings, and what Room has to say, for a gateway that starts anyway.
func (c *Config) Doubts() []string {
	tight, err := c.Room()
	if err != nil {
		tight = err.Error()
	}
	if tight == "" {
		return c.Warnings
	}
	return append(slices.Clone(c.Warnings), tight)
}
