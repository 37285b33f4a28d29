package hub

import (
	"siterelay/relay/event"
)

// SiteOf gives way to Record.Site.
func SiteOf(record event.Record) string { return record.Site() }

// MadeByHub gives way to the record's method.
func MadeByHub(record event.Record) bool { return record.MadeByHub() }
