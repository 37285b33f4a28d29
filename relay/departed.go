package relay

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"siterelay/devices"
	"siterelay/relay/event"
)

// A device may leave the config by accident, as when a file is emptied. What people had set on it is kept out of sight
// for a while, in a checkpoint, and comes back with it.
const (
	departedPrefix = "departed/"
	// keepDeparted is running time, in milliseconds.
	keepDeparted = 7 * day
	// departedShare is the part of the size limit that they may take together.
	departedShare = 20

	noticeDeparted = "devices_removed"
)

type departed struct {
	Expires     int64              `json:"expires"`
	Note        *event.Note        `json:"note,omitempty"`
	Maintenance *event.Maintenance `json:"maintenance,omitempty"`
}

// departed gives what is kept of a device, which is nothing once it has expired.
func (t *txn) departed(id string) (kept departed) {
	if stored := t.checkpoint(departedPrefix + id); len(stored) == 0 || json.Unmarshal(stored, &kept) != nil || kept.Expires <= t.now.running {
		return departed{}
	}
	return kept
}

// removeDeparted removes devices that have left the config.
func (t *txn) removeDeparted(ids []string) {
	room := int(t.r.options.MaxSize / departedShare)
	for name, value := range t.r.checkpoints {
		if strings.HasPrefix(name, departedPrefix) {
			room -= len(value)
		}
	}
	for _, id := range ids {
		kept := departed{Expires: t.now.running + keepDeparted, Note: t.note(id), Maintenance: t.device(id).device.Maintenance}
		if value := encode(kept); (kept.Note != nil || kept.Maintenance != nil) && len(value) <= room {
			room -= len(value)
			t.setCheckpoint(departedPrefix+id, value)
		}
		t.remove(id, cause{})
	}
}

// resumeMaintenance gives a returning device the maintenance that it left in, unless that has run out.
func (t *txn) resumeMaintenance(d *draft) {
	switch m := t.departed(d.ID).Maintenance; {
	case m == nil:
	case m.Until == 0:
		d.Maintenance = m
	case m.Until > t.now.wall:
		d.Maintenance, d.maintenanceEnds = m, t.now.mono+m.Until-t.now.wall
	}
}

// restoreNote gives a device that has returned its note, and ends the keeping.
func (t *txn) restoreNote(id string) {
	if note := t.departed(id).Note; note != nil {
		t.emit(event.NoteSaved, event.NotePrefix+id, encode(note), cause{})
	}
	if len(t.checkpoint(departedPrefix+id)) > 0 {
		t.setCheckpoint(departedPrefix+id, nil)
	}
}

func (t *txn) expireDeparted() {
	for name := range t.r.checkpoints {
		if id, found := strings.CutPrefix(name, departedPrefix); found && t.departed(id).Expires == 0 {
			t.setCheckpoint(name, nil)
		}
	}
}

// removeOrphanNotes removes the notes that format 1 left behind when their devices went.
func (t *txn) removeOrphanNotes() {
	for _, name := range slices.Sorted(maps.Keys(t.r.entities)) {
		room, isNote := strings.CutPrefix(name, event.NotePrefix)
		if isNote && room != devices.SiteRoom && t.device(room) == nil && !t.full() {
			t.removeNote(room, cause{})
		}
	}
}

// warnOfDeparted tells of a loss that may not have been meant: any at a start, and most of the devices at a reload.
// The next config that loses none ends the warning.
func (t *txn) warnOfDeparted(ids []string, before int) {
	r := t.r
	notice := Notice{Code: noticeDeparted}
	if atStart := !r.writer.configured; len(ids) > 0 && (atStart || len(ids) == before || len(ids) > 1 && 2*len(ids) > before) {
		named := strings.Join(ids[:min(len(ids), 3)], ", ")
		if len(ids) > 3 {
			named += fmt.Sprintf(" and %d more", len(ids)-3)
		}
		notice.Message = "No longer watched, because the gateway's config does not list them any more: " + named +
			". If that was not meant, put them back: their notes and maintenance are kept for 7 days. If it was, \"siterelay reload\" clears this."
		r.options.Log.Warn("devices have left the config, and are no longer watched", "count", len(ids), "devices", named)
	}
	r.notices.setUntil(notice, t.now.mono+day)
}
