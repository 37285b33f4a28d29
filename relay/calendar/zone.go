package calendar

import (
	"os"
	"strings"
	"time"
)

// offsetLayout names a zone of which only the present offset is known.
const offsetLayout = "UTC-07:00"

// ZoneName gives a name such as Europe/London. Where the machine does not name its own zone, it gives one such as UTC+01:00.
func ZoneName(zone *time.Location) string {
	name := zone.String()
	if name == "Local" {
		name, _ = os.Readlink("/etc/localtime")
	} else if !strings.HasPrefix(name, "/") {
		return name
	}
	if _, name, found := strings.Cut(name, "zoneinfo/"); found {
		return name
	}
	return time.Now().In(zone).Format(offsetLayout)
}

// LoadZone undoes ZoneName.
func LoadZone(name string) (*time.Location, error) {
	if moment, err := time.ParseInLocation(offsetLayout, name, time.UTC); err == nil {
		_, offset := moment.Zone()
		return time.FixedZone(name, offset), nil
	}
	return time.LoadLocation(name)
}
