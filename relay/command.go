package relay

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"
	"unicode/utf8"

	"siterelay/devices"
	"siterelay/relay/event"
	"siterelay/relay/internal/card"
	"siterelay/relay/tokens"
)

func refuse(code, format string, args ...any) error {
	return &Refusal{Code: code, Message: fmt.Sprintf(format, args...)}
}

const (
	maxNote              = 4000
	maxMaintenanceReason = 500
	maxMaintenance       = 366 * 24 * time.Hour
	maxAcks              = 32
)

// arguments is those of every command.
type arguments struct {
	Device      string  `json:"device"`
	Room        string  `json:"room"`
	Text        *string `json:"text"`
	BaseVersion int64   `json:"base_version"`
	Reason      string  `json:"reason"`
	DurationMS  int64   `json:"duration_ms"`
	unknown     []string
}

// action stages a command's effect, or returns a Refusal and stages nothing.
type action func(t *txn, args arguments, by cause) error

func actionOf(name string) (action, tokens.Role) {
	switch name {
	case "note.save":
		return (*txn).saveNote, tokens.Operator
	case "maintenance.start":
		return (*txn).startMaintenance, tokens.Operator
	case "maintenance.end":
		return (*txn).endMaintenance, tokens.Operator
	case "incident.ack":
		return (*txn).acknowledge, tokens.Operator
	case "device.check":
		return (*txn).check, tokens.Operator
	case "device.remove":
		return (*txn).removeDevice, tokens.Admin
	}
	return nil, tokens.Operator
}

// Command carries one out, and gives the seq of the event that shows its effect.
// The error is a *Refusal, or wraps ErrUnavailable.
func (r *Relay) Command(ctx context.Context, c Command) (int64, error) {
	act, needs := actionOf(c.Name)
	var args arguments
	switch {
	case r.options.Mirror:
		return 0, refuse(Forbidden, "%v", errReadOnly)
	case !cmp.Or(c.Scope.Role, c.Role).Includes(needs):
		return 0, refuse(Forbidden, "this takes the %s role", needs)
	case c.ID == "" || len(c.ID) > MaxCommandID:
		return 0, refuse(Invalid, "a command needs an id of 1 to %d bytes", MaxCommandID)
	case act == nil:
		return 0, refuse(Invalid, "there is no command %.64q", c.Name)
	case !utf8.Valid(c.Args):
		return 0, refuse(Invalid, "%v", errNotUTF8)
	case len(c.Args) > 0:
		if err := json.Unmarshal(c.Args, &args); err != nil {
			return 0, refuse(Invalid, "%v", describeJSON(err, "args"))
		}
		args.unknown = unknownKeys[arguments](c.Args)
	}
	name, key := event.DevicePrefix+args.Device, digest(c.Actor, c.ID)
	if c.Name == "note.save" {
		name = event.NotePrefix + args.Room
	}
	var (
		seq      int64
		repeated bool
		refusal  error
	)
	err := r.do(ctx, 1, func(t *txn) {
		if seq, repeated = r.writer.dedupe.find(commandIDs, key); repeated {
			return
		}
		if refusal = act(t, args, cause{command: c.ID, actor: c.Actor}); refusal == nil {
			seq = t.entity(name).record.Seq
			r.writer.dedupe.stage(commandIDs, key, seq)
		}
	})
	if err != nil {
		return 0, err
	}
	if refusal == nil && !repeated {
		r.options.Log.Info("command", "audit", true, "actor", c.Actor, "command", c.Name, "entity", name, "seq", seq)
	}
	return seq, refusal
}

// existing gives the draft of the device that a command names.
func (t *txn) existing(id string) (draft, error) {
	if id == "" {
		return draft{}, refuse(Invalid, "args needs a device")
	}
	if t.device(id) == nil {
		return draft{}, refuse(NotFound, "there is no device %.64q", id)
	}
	return t.draft(id), nil
}

// checkText guards everything that people type into the log.
func checkText(what, text string, limit int) error {
	if utf8.RuneCountInString(text) > limit {
		return refuse(Invalid, "the %s is over %d characters", what, limit)
	}
	if card.Holds(text) {
		return refuse(Invalid, "the %s seems to hold a payment card number, which must never be stored: take it out and try again", what)
	}
	return nil
}

func (t *txn) saveNote(args arguments, by cause) error {
	if args.Room == "" || args.Text == nil || args.BaseVersion < 0 {
		return refuse(Invalid, "args needs a room, a text and a base_version of 0 or more")
	}
	if err := checkText("note", *args.Text, maxNote); err != nil {
		return err
	}
	if args.Room != devices.SiteRoom && t.device(args.Room) == nil {
		return refuse(NotFound, "there is no room %.64q", args.Room)
	}
	name := event.NotePrefix + args.Room
	var version int64
	// A client that has seen the note go holds none, so its base is 0.
	if current := t.entity(name); current != nil && (!current.removed || args.BaseVersion != 0) {
		version = current.version
	}
	if args.BaseVersion != version {
		return refuse(Conflict, "the note is at version %d, not %d: someone else has changed it", version, args.BaseVersion)
	}
	t.emit(event.NoteSaved, name, encode(event.Note{Room: args.Room, Text: *args.Text, By: by.actor}), by)
	return nil
}

func (t *txn) startMaintenance(args arguments, by cause) error {
	if args.DurationMS < 0 || args.DurationMS > maxMaintenance.Milliseconds() {
		return refuse(Invalid, "duration_ms must be from 0, for no end, to 366 days")
	}
	// A misspelt length would silence the device for good.
	if args.DurationMS == 0 && len(args.unknown) > 0 {
		return refuse(Invalid, "args has the unknown key %q: the length is duration_ms, in milliseconds", args.unknown[0])
	}
	d, err := t.existing(args.Device)
	if err = cmp.Or(checkText("reason", args.Reason, maxMaintenanceReason), err); err != nil {
		return err
	}
	d.Maintenance, d.maintenanceEnds = &event.Maintenance{Reason: args.Reason, By: by.actor}, 0
	if args.DurationMS > 0 {
		d.Maintenance.Until, d.maintenanceEnds = t.now.wall+args.DurationMS, t.now.mono+args.DurationMS
		t.sweepAt(d.maintenanceEnds)
	}
	t.update(d, by)
	return nil
}

func (t *txn) endMaintenance(args arguments, by cause) error {
	d, err := t.existing(args.Device)
	if err == nil {
		d.Maintenance, d.maintenanceEnds = nil, 0
		t.update(d, by)
	}
	return err
}

func (t *txn) acknowledge(args arguments, by cause) error {
	d, err := t.existing(args.Device)
	switch {
	case err != nil:
		return err
	case d.Incident == nil:
		return refuse(Conflict, "%s is online, so it has no incident", d.ID)
	case slices.ContainsFunc(d.Incident.Acks, func(a event.Ack) bool { return a.By == by.actor }):
		return nil
	case len(d.Incident.Acks) >= maxAcks:
		return refuse(Conflict, "%d people are already on this incident", maxAcks)
	}
	acks := append(slices.Clone(d.Incident.Acks), event.Ack{By: by.actor, At: t.now.wall})
	d.Incident = &event.Incident{Since: d.Incident.Since, Acks: acks}
	t.update(d, by)
	return nil
}

func (t *txn) check(args arguments, _ cause) error {
	if _, err := t.existing(args.Device); err != nil {
		return err
	}
	if checkNow := t.r.options.CheckNow; checkNow == nil || !checkNow(args.Device) {
		return refuse(Conflict, "%s reports by itself, so the gateway cannot ask it", args.Device)
	}
	return nil
}

func (t *txn) removeDevice(args arguments, by cause) error {
	if _, err := t.existing(args.Device); err != nil {
		return err
	}
	if _, configured := t.r.writer.site.devices[args.Device]; configured {
		return refuse(Conflict, "%s is in the config: take it out there and reload", args.Device)
	}
	t.remove(args.Device, by)
	return nil
}
