package tracker

import (
	"encoding/json"
	"errors"
	"strings"

	"siterelay/relay/event"
	"siterelay/relay/internal/backhaul"
	"siterelay/relay/tokens"
)

// A site is trusted with nothing but itself, so all that it sends is checked and bounded. These limits are in bytes.
const (
	// maxName is for an epoch, a host, a version, a time zone and a notice's code.
	maxName        = 64
	maxRole        = 16
	maxStaleReason = 300
)

// ErrMalformed is for a message that no gateway would send.
var ErrMalformed = errors.New("malformed")

// Entry is a message of the stream, checked and in the hub's own ids.
type Entry struct {
	backhaul.Entry
	Site string
	// StreamSeq is the message's number in the stream.
	StreamSeq uint64

	// changes takes the place of Events, one for one.
	changes []event.Event
	size    int
}

// ParseEntry reads a message that the stream holds under a site's subject.
func ParseEntry(site string, streamSeq uint64, data []byte) (Entry, error) {
	sent, err := backhaul.Parse[backhaul.Entry](data)
	if err != nil || !validEntry(sent) {
		return Entry{}, ErrMalformed
	}
	changes, err := translateAll(site, sent)
	if err != nil {
		return Entry{}, err
	}
	sent.Events = nil
	if sent.Coverage != nil {
		sent.Coverage.Zone = Clip(sent.Coverage.Zone, maxName)
		dropUnknownKinds(sent.Coverage)
	}
	return Entry{Entry: sent, Site: site, StreamSeq: streamSeq, changes: changes, size: len(data)}, nil
}

func translateAll(site string, sent backhaul.Entry) ([]event.Event, error) {
	var changes []event.Event
	for i, raw := range sent.Events {
		var original event.Event
		if err := json.Unmarshal(raw, &original); err != nil {
			return nil, ErrMalformed
		}
		if sent.Type == backhaul.EntryEvents && original.Seq != sent.Seq+int64(i)+1 {
			return nil, ErrMalformed
		}
		change, err := translate(site, original)
		if err != nil {
			return nil, err
		}
		changes = append(changes, change)
	}
	return changes, nil
}

// ParseBeat reads a beat, and cuts its texts to length. The caller sets ArrivedAt and Late.
func ParseBeat(site string, data []byte) (Beat, error) {
	sent, err := backhaul.Parse[backhaul.Beat](data)
	if err != nil || !validBeat(sent) {
		return Beat{}, ErrMalformed
	}
	sent.Version = Clip(sent.Version, maxName)
	sent.MaxRole = tokens.Role(Clip(string(sent.MaxRole), maxRole))
	sent.StaleReason = Clip(sent.StaleReason, maxStaleReason)
	var notices []event.SiteNotice
	for _, notice := range sent.Notices {
		notices = append(notices, event.SiteNotice{
			Code:    Clip(notice.Code, maxName),
			Message: Clip(notice.Message, backhaul.MaxNoticeBytes),
		})
	}
	sent.Notices = notices
	return Beat{Beat: sent, Site: site}, nil
}

func validEntry(e backhaul.Entry) bool {
	return validCursor(e.Cursor) &&
		e.Page >= 0 &&
		(e.Coverage == nil || validCoverage(e.Coverage)) &&
		len(e.Host) <= maxName &&
		len(e.Lineage) <= backhaul.MaxLineage
}

func validBeat(b backhaul.Beat) bool {
	return validCursor(b.Head) &&
		validTime(b.Time) &&
		validConfigReport(b.Config) &&
		len(b.Host) <= maxName &&
		len(b.Grants) <= backhaul.MaxGrants &&
		len(b.Notices) <= backhaul.MaxNotices
}

// validCursor keeps Seq to what JavaScript can count.
func validCursor(c event.Cursor) bool {
	return c.Epoch != "" && len(c.Epoch) <= maxName && c.Seq >= 0 && c.Seq < 1<<53
}

// validTime leaves room to shift a time without overflow.
func validTime(at int64) bool { return -1<<52 < at && at < 1<<52 }

// Clip cuts a site's text to a length. The result is a copy, so it does not keep a longer text in memory.
func Clip(text string, maxBytes int) string {
	text = text[:min(len(text), maxBytes)]
	return strings.Clone(strings.ToValidUTF8(text, ""))
}
