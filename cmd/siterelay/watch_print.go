package main

import (
	"bufio"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"siterelay/relay/event"
	"siterelay/rtc/client"
)

// watchPrinter turns a client's updates into lines.
type watchPrinter struct {
	out *bufio.Writer
	// remarks takes what is not an event. In text it is out, so that no copy of the output hides a STALE.
	remarks io.Writer
	asJSON  bool
	// shown has the name of each device whose line stands, by entity.
	shown   map[string]string
	site    string
	trust   string
	notices []string
}

func newWatchPrinter(stdout, stderr io.Writer, asJSON bool) *watchPrinter {
	p := &watchPrinter{out: bufio.NewWriter(stdout), remarks: stderr, asJSON: asJSON, shown: map[string]string{}}
	if !asJSON {
		p.remarks = p.out
	}
	return p
}

func (p *watchPrinter) print(update client.Update) error {
	if update.Welcome != nil {
		p.site = update.Welcome.Site
	}
	if update.Snapshot != "" && !p.asJSON {
		p.startSnapshot(update.Applied)
	}
	for _, e := range update.Applied {
		if p.asJSON {
			fmt.Fprintln(p.out, eventAsJSONLine(e))
		} else {
			p.printEvent(e)
		}
	}
	if replay := update.Replayed; replay != nil && replay.Count > 0 {
		p.remark("replayed %d missed, from %s to %s", replay.Count, watchTime(replay.From), watchTime(replay.To))
	}
	var notices []string
	for _, notice := range update.Notices {
		if notices = append(notices, notice.Message); !slices.Contains(p.notices, notice.Message) {
			p.remark("the gateway warns: %s", notice.Message)
		}
	}
	p.notices = notices
	if trust := p.describeTrust(update); trust != p.trust {
		p.trust = trust
		p.remark("%s", trust)
	}
	return p.out.Flush()
}

func (p *watchPrinter) describeTrust(update client.Update) string {
	switch {
	case update.Status == client.Live && update.Transport == client.WebSocket:
		return fmt.Sprintf("live: %s, over a WebSocket since WebRTC did not connect", cmp.Or(p.site, "the gateway"))
	case update.Status == client.Live:
		return fmt.Sprintf("live: %s, over WebRTC", cmp.Or(p.site, "the gateway"))
	case update.Status == client.CatchingUp:
		return "catching up"
	case update.Status == client.Stale && update.Err != nil:
		return "STALE, the states above may be wrong: " + update.Err.Error()
	case update.Status == client.Stale:
		return "STALE, the states above may be wrong: the gateway cannot keep them current"
	case update.Err != nil:
		return "not connected: " + update.Err.Error()
	}
	return "connecting"
}

func (p *watchPrinter) remark(format string, args ...any) {
	fmt.Fprintf(p.remarks, "%s  -- %s\n", time.Now().Format(time.DateTime), plain(fmt.Sprintf(format, args...)))
}

// startSnapshot names the devices that went while this client was away, since no event will.
func (p *watchPrinter) startSnapshot(state []event.Event) {
	gone := p.shown
	p.shown = map[string]string{}
	for _, e := range state {
		delete(gone, e.Entity)
	}
	for _, entity := range slices.Sorted(maps.Keys(gone)) {
		p.remark("%s has been removed", gone[entity])
	}
	if len(state) == 0 {
		p.remark("no devices yet")
	}
}

func (p *watchPrinter) printEvent(e event.Event) {
	_, subject, _ := strings.Cut(e.Entity, "/")
	if e.Type == client.SiteStatus || e.Type == client.SiteRemoved {
		subject = "site " + subject
	}
	var word, rest string
	switch {
	case e.Type == event.NoteSaved:
		var note event.Note
		_ = json.Unmarshal(e.Data, &note) // the client has checked it
		word, rest = "note", note.By+": "+note.Text
	case e.Type == event.DeviceRemoved, e.Type == client.SiteRemoved:
		delete(p.shown, e.Entity)
		word = "removed"
	case event.Removes(e.Type):
		word = "note removed"
	default:
		var device event.Device
		_ = json.Unmarshal(e.Data, &device) // the client has checked it
		if device.Name != "" && device.Name != subject {
			subject += " (" + device.Name + ")"
		}
		p.shown[e.Entity] = subject
		words := []string{strings.ReplaceAll(strings.Join(device.Reasons, ", "), "_", " "), device.Detail}
		if device.Maintenance != nil {
			words = append(words, device.Maintenance.By, device.Maintenance.Reason)
		}
		word, rest = string(device.State), strings.Join(slices.DeleteFunc(words, func(s string) bool { return s == "" }), ": ")
	}
	fmt.Fprintln(p.out, strings.TrimSpace(plain(fmt.Sprintf("%s  %-11s  %s  %s", watchTime(e.At), word, subject, rest))))
}

func watchTime(ms int64) string { return time.UnixMilli(ms).Format(time.DateTime) }

// eventAsJSONLine also escapes the characters that JSON allows but a terminal obeys.
func eventAsJSONLine(e event.Event) string {
	text, _ := event.Marshal(e) // it was decoded from JSON
	var line strings.Builder
	for _, r := range string(text) {
		if r > '~' && plain(string(r)) != string(r) {
			fmt.Fprintf(&line, `\u%04x`, r)
		} else {
			line.WriteRune(r)
		}
	}
	return line.String()
}
