package main

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"siterelay/cmd/internal/output"
	"siterelay/relay/escape"
	"siterelay/relay/event"
	"siterelay/relay/trade"
	"siterelay/rtc/client"
	"siterelay/rtc/wire"
)

// watchPrinter turns a client's updates into lines.
type watchPrinter struct {
	out *bufio.Writer
	// remarks takes what is not an event. Without --json it is out itself, so that a copy of the output shows a STALE too.
	remarks io.Writer
	asJSON  bool
	// throughHub means that one of a hub's sites is watched.
	throughHub bool

	// These are from the last welcome. clockOffset is how far the gateway's clock is ahead of this machine's.
	site        string
	isHub       bool
	clockOffset time.Duration
	// shown has each device and site as it was last printed, by entity.
	shown map[string]shownDevice
	// unconfirmed has the entities that the gateway has not heard from since it began to watch.
	unconfirmed map[string]bool
	// verdicts has those that were printed, and are still current.
	verdicts map[wire.TradeKey]trade.Verdict

	// These are what the remarks have said, so that each is said once.
	saidConnection  string
	saidNotices     []string
	saidUnconfirmed bool
}

func newWatchPrinter(stdout, stderr io.Writer, asJSON bool) *watchPrinter {
	p := &watchPrinter{
		out:         bufio.NewWriter(stdout),
		remarks:     stderr,
		asJSON:      asJSON,
		shown:       map[string]shownDevice{},
		unconfirmed: map[string]bool{},
	}
	if !asJSON {
		p.remarks = p.out
	}
	return p
}

func (p *watchPrinter) print(update client.Update) error {
	if update.Welcome != nil {
		p.site = update.Welcome.Site
		p.isHub = update.Welcome.Hub
		p.clockOffset = time.Until(time.UnixMilli(update.Welcome.Time))
	}
	for _, id := range update.Unconfirmed {
		p.unconfirmed[event.DevicePrefix+id] = true
	}
	for _, id := range update.Confirmed {
		delete(p.unconfirmed, event.DevicePrefix+id)
	}
	if p.asJSON {
		p.printJSONLines(update)
	} else {
		p.printLines(update)
		p.printVerdicts(update)
	}
	if replay := update.Replayed; replay != nil && replay.Count > 0 {
		// A hub's events keep their sites' times, so the first need not be the earliest.
		p.remark("replayed %d missed, from %s to %s", replay.Count, localTime(min(replay.From, replay.To)), localTime(max(replay.From, replay.To)))
	}
	p.remarkOnNotices(update.Notices)
	if connection := p.nameHub(p.describeConnection(update)); connection != p.saidConnection {
		p.saidConnection = connection
		p.remark("%s", connection)
	}
	if update.Status == client.Live {
		p.remarkOnUnconfirmed()
	}
	return p.out.Flush()
}

func (p *watchPrinter) remarkOnNotices(notices []wire.Notice) {
	var messages []string
	for _, notice := range notices {
		messages = append(messages, notice.Message)
		if !slices.Contains(p.saidNotices, notice.Message) {
			p.remark("%s %s", p.nameHub("the gateway warns:"), notice.Message)
		}
	}
	p.saidNotices = messages
}

func (p *watchPrinter) remarkOnUnconfirmed() {
	count := len(p.unconfirmed)
	if count > 0 && !p.saidUnconfirmed {
		p.remark("%d unconfirmed: not heard from since the gateway started, or was last unable to watch", count)
	}
	if count == 0 && p.saidUnconfirmed {
		p.remark("every device is confirmed")
	}
	p.saidUnconfirmed = count > 0
}

// printJSONLines names newly unconfirmed devices before the events, and confirmed ones after, so that no state looks current too soon.
func (p *watchPrinter) printJSONLines(update client.Update) {
	write := func(text []byte) { fmt.Fprintf(output.JSONWriter{Writer: p.out}, "%s\n", text) }
	printIDs := func(key string, ids []string) {
		if len(ids) > 0 {
			text, _ := event.Marshal(ids) // Strings always encode.
			write(fmt.Appendf(nil, `{"type":%q,%q:%s}`, wire.TypeUnconfirmed, key, text))
		}
	}
	printIDs("add", update.Unconfirmed)
	for _, e := range update.Applied {
		text, _ := event.Marshal(e) // It was decoded from JSON.
		if p.unconfirmed[e.Entity] {
			text = append(bytes.TrimSuffix(text, []byte("}")), `,"unconfirmed":true}`...)
		}
		write(text)
	}
	printIDs("remove", update.Confirmed)
}

func (p *watchPrinter) printLines(update client.Update) {
	if update.Snapshot != "" {
		p.startSnapshot(update.Applied)
	}
	for _, e := range update.Applied {
		p.printEvent(e)
	}
	// A device that becomes unconfirmed or confirmed has no event, so its line is printed again.
	for _, id := range slices.Concat(update.Unconfirmed, update.Confirmed) {
		entity := event.DevicePrefix + id
		if device, shown := p.shown[entity]; shown && device.Unconfirmed != p.unconfirmed[entity] {
			p.printDevice(time.Now().UnixMilli(), entity, device, "")
		}
	}
}

func (p *watchPrinter) describeConnection(update client.Update) string {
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

// nameHub corrects the client, which calls whatever it connects to a gateway.
func (p *watchPrinter) nameHub(text string) string {
	switch {
	case p.isHub:
		return strings.ReplaceAll(text, "the gateway", "the hub")
	case p.throughHub:
		return strings.ReplaceAll(text, "reach the gateway", "reach the hub")
	}
	return text
}

func (p *watchPrinter) remark(format string, args ...any) {
	fmt.Fprintf(p.remarks, "%s  -- %s\n", time.Now().Format(time.DateTime), escape.Line(fmt.Sprintf(format, args...)))
}

// startSnapshot names the devices that went while this client was away, since no event will.
func (p *watchPrinter) startSnapshot(state []event.Event) {
	gone := p.shown
	p.shown = map[string]shownDevice{}
	for _, e := range state {
		delete(gone, e.Entity)
	}
	for _, entity := range slices.Sorted(maps.Keys(gone)) {
		p.remark("%s has been removed", subjectOf(entity, gone[entity].Name))
	}
	if len(state) == 0 {
		p.remark("no devices yet")
	}
}

func (p *watchPrinter) printEvent(e event.Event) {
	switch e.Type {
	case event.NoteSaved:
		var note event.Note
		_ = json.Unmarshal(e.Data, &note) // The client has checked it.
		p.printLine(e.At, "note", subjectOf(e.Entity, ""), note.By+": "+note.Text)
	case event.NoteRemoved:
		p.printLine(e.At, "note removed", subjectOf(e.Entity, ""), "")
	case event.DeviceRemoved, event.SiteRemoved:
		delete(p.shown, e.Entity)
		p.printLine(e.At, "removed", subjectOf(e.Entity, ""), "")
	default:
		var device shownDevice
		_ = json.Unmarshal(e.Data, &device) // The client has checked it.
		when := ""
		if e.UnwatchedSince != 0 {
			when = "changed at some time since " + localTime(e.UnwatchedSince)
		}
		if e.Replaced != nil {
			when = joinNonEmpty("; ", describeReplacement(*e.Replaced), when)
		}
		p.printDevice(e.At, e.Entity, device, when)
	}
}

func (p *watchPrinter) printDevice(at int64, entity string, device shownDevice, when string) {
	device.Unconfirmed = p.unconfirmed[entity]
	p.shown[entity] = device
	var words []string
	if device.Unconfirmed {
		words = append(words, "was "+string(device.State))
	}
	reasons := strings.Join(device.ShownReasons(), ", ")
	words = append(words, strings.ReplaceAll(reasons, "_", " "), device.Detail)
	if device.Maintenance != nil {
		words = append(words, device.Maintenance.By, device.Maintenance.Reason)
	}
	if device.SiteMaintenance != nil {
		words = append(words, "whole site in maintenance")
	} else if device.Expected {
		words = append(words, "outside opening hours")
	}
	for _, notice := range device.Notices {
		if notice.Message != device.Detail {
			words = append(words, notice.Message)
		}
	}
	words = append(words, when)
	p.printLine(at, string(device.shownState()), subjectOf(entity, device.Name), joinNonEmpty(": ", words...))
}

func (p *watchPrinter) printLine(at int64, word, subject, rest string) {
	fmt.Fprintln(p.out, strings.TrimSpace(escape.Line(fmt.Sprintf("%s  %-11s  %s  %s", localTime(at), word, subject, rest))))
}

// subjectOf names a device, a note's room or a site.
func subjectOf(entity, name string) string {
	_, id, _ := strings.Cut(entity, "/")
	subject := id
	if strings.HasPrefix(entity, event.SitePrefix) {
		subject = "site " + id
	}
	if name != "" && name != id {
		subject += " (" + name + ")"
	}
	return subject
}
