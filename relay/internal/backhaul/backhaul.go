// Package backhaul is what gateways and hubs say to each other over NATS, and on which subjects.
package backhaul

import (
	"encoding/json"
	"strings"
	"time"

	"siterelay/devices"
	"siterelay/relay/coverage"
	"siterelay/relay/event"
	"siterelay/relay/tokens"
)

// Subjects is the first word of every subject: the stream's name in lower case.
// Only a subject says which site a message is from, because that is what the server can enforce.
type Subjects string

// Log carries a site's Entry messages into the stream.
func (s Subjects) Log(site string) string { return string(s) + ".log." + site }

// Beat carries a site's Beat messages, which are not stored.
func (s Subjects) Beat(site string) string { return string(s) + ".beat." + site }

// To carries Order messages to one site.
func (s Subjects) To(site string) string { return string(s) + ".to." + site }

// All carries a ping to every site.
func (s Subjects) All() string { return string(s) + ".all" }

// Reply begins the subjects on which a site gives an Answer.
func (s Subjects) Reply(site string) string { return string(s) + ".reply." + site + "." }

// Inbox begins the subjects on which a site hears the stream's acknowledgements.
func (s Subjects) Inbox(site string) string { return string(s) + ".inbox." + site }

// SiteOf gives the site of a Log or Beat subject, and whether it is a name that a site can have.
func SiteOf(subject string) (site string, valid bool) {
	site = subject[strings.LastIndexByte(subject, '.')+1:]
	return site, devices.ValidID(site)
}

const (
	// PageBytes is how much of events an Entry is filled with.
	PageBytes = 48 << 10
	// MaxMessage bounds every message. It leaves room for one event of the largest size.
	MaxMessage = 128 << 10
	// MaxLineage is how many restarts a hub can miss and still go on without a snapshot.
	MaxLineage = 64
	// MaxGrants bounds the hub users that are connected to one site.
	MaxGrants = 256

	// BeatInterval is how often a site speaks unasked.
	BeatInterval = 4 * time.Second
	// GrantLease is how long a hub user's session outlives the hub's last word that it may go on.
	GrantLease = 30 * time.Second
)

// The types of Entry.
const (
	// Start opens a gateway's epoch. Its Lineage tells a hub whether the log is still the one that it followed.
	Start = "start"
	// Events holds those that follow Seq.
	Events = "events"
	// Snapshot is one page of the state at Seq.
	Snapshot = "snapshot"
	// Covered gives the site's Coverage. It moves no cursor.
	Covered = "coverage"
)

// Entry is a message in the stream. Its Epoch is that of the gateway that sent it.
type Entry struct {
	Type string `json:"type"`
	event.Cursor
	Lineage []event.Cursor    `json:"lineage,omitempty"`
	Page    int               `json:"page,omitempty"`
	Done    bool              `json:"done,omitempty"`
	Events  []json.RawMessage `json:"events,omitempty"`
	// Host is as in a Beat.
	Host     string    `json:"host,omitempty"`
	Coverage *Coverage `json:"coverage,omitempty"`
}

// Coverage is when a site was watched and closed, from From on. Its last watched span goes on while beats name Run.
type Coverage struct {
	coverage.Record
	From int64 `json:"from"`
	Run  int64 `json:"run"`
	// RunFrom is when that span began.
	RunFrom int64 `json:"run_from"`
}

// Notice is event.SiteNotice.
type Notice = event.SiteNotice

// What one site may show on a hub.
const (
	MaxNotices     = 8
	MaxNoticeBytes = 500
)

// Beat says that a site is alive, and where its log ends.
type Beat struct {
	Head    event.Cursor `json:"head"`
	Version string       `json:"version"`
	MaxRole tokens.Role  `json:"max_role"`
	// Trouble is why the gateway's own state is not current.
	Trouble string `json:"trouble,omitempty"`
	// Grants are those of the hub users connected to it, for their hubs to renew.
	Grants []string `json:"grants,omitempty"`

	// A gateway of the first release sends none of the rest.

	// Time is its wall clock, read before Head. Run numbers its present stretch of watched time.
	Time int64 `json:"time,omitempty"`
	Run  int64 `json:"run,omitempty"`
	// Host stands for one data folder in one boot of one machine. That has one gateway at a time, so a new epoch on the
	// same host is a restart and no clone.
	Host string `json:"host,omitempty"`
	// Stopping marks a gateway's last beat.
	Stopping bool `json:"stopping,omitempty"`
	// Unconfirmed lists the devices that are so at Head, by the time since when. If they would not fit, AllUnconfirmed
	// gives the earliest such time instead.
	Unconfirmed    map[int64][]string `json:"unconfirmed,omitempty"`
	AllUnconfirmed int64              `json:"all_unconfirmed,omitempty"`
	Notices        []Notice           `json:"notices,omitempty"`
	// Refused is set while the NATS server answers that it cannot store the site's events.
	Refused bool `json:"refused,omitempty"`
}

// The types of Order.
const (
	Ping   = "ping"
	Resync = "resync"
	// Rival tells a gateway that another uses its site's name.
	Rival   = "rival"
	Renew   = "renew"
	Revoke  = "revoke"
	Connect = "connect"
)

// Order is a message from a hub to a site.
type Order struct {
	Type   string   `json:"type"`
	Grants []string `json:"grants,omitempty"`
	Guest  *Guest   `json:"guest,omitempty"`
}

// Guest is a hub's user who wants to connect to a site.
type Guest struct {
	// Grant stands for the user's token, and means nothing to the site.
	Grant   string      `json:"grant"`
	Actor   string      `json:"actor"`
	Role    tokens.Role `json:"role"`
	Address string      `json:"address"`
	SDP     string      `json:"sdp"`
	Servers []ICEServer `json:"ice_servers,omitempty"`
}

// ICEServer is a STUN or TURN server, in the shape that a browser takes.
type ICEServer struct {
	URLs       []string `json:"urls"`
	Username   string   `json:"username,omitempty"`
	Credential string   `json:"credential,omitempty"`
}

// Answer replies to Connect, with an SDP or else the reason for none.
type Answer struct {
	SDP   string `json:"sdp,omitempty"`
	Error string `json:"error,omitempty"`
	// BadOffer means that the same offer would fail again.
	BadOffer bool `json:"bad_offer,omitempty"`
}

// Encode is for this package's plain structs, which always encode.
func Encode(message any) []byte {
	data, _ := event.Marshal(message)
	return data
}

// Decode reports whether data is of a size and shape to fill message.
func Decode(data []byte, message any) bool {
	return len(data) <= MaxMessage && json.Unmarshal(data, message) == nil
}
