package broker

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"time"

	"siterelay/relay/datafile"
	"siterelay/relay/join"
)

// The broker's places in the data folder.
const (
	// RosterName is the file with the hub's certificate authority, its port and its sites. Without it every site must join again.
	RosterName = "roster.json"
	// StoreName is JetStream's folder, which holds nothing that cannot be had again.
	StoreName = "nats"
)

const (
	rosterFormat = 1
	// maxHosts bounds the names in the certificate, on a machine whose addresses keep changing.
	maxHosts = 64
)

// ErrDamaged means that the roster's file cannot be used.
var ErrDamaged = errors.New("the hub's list of sites cannot be used")

// roster is the file's content. It holds no password and no code, only their hashes.
type roster struct {
	Format int `json:"format"`
	// Authority is a certificate and its key, in PEM.
	Authority string `json:"authority"`
	Port      int    `json:"port"`
	// Hosts are those that the hub has gone by, the oldest first. A gateway with a ca_file looks for its own in the certificate.
	Hosts []string          `json:"hosts"`
	Sites map[string]member `json:"sites"`
}

// member is one site. One that is being replaced has both a password and a code.
type member struct {
	// Password is a bcrypt hash, as an outside NATS takes it. It is empty until the site has joined.
	Password string    `json:"password,omitempty"`
	JoinedAt time.Time `json:"joined_at,omitzero"`
	// Code is the digest of the code that is yet to be used.
	Code    string    `json:"code,omitempty"`
	Expires time.Time `json:"expires,omitzero"`
	// Offers holds the digests of the passwords that were offered for Code.
	Offers []string `json:"offers,omitempty"`
	// Used holds the digests of its last codes, so that their holders can be told why they fail.
	Used []string `json:"used,omitempty"`
}

// digest is for secrets that are too random to be guessed.
func digest(secret string) string {
	sum := sha256.Sum256([]byte(secret))
	return hex.EncodeToString(sum[:])
}

// keepLast adds an item to a copy of a list, and drops the oldest beyond the limit.
func keepLast(list []string, item string, limit int) []string {
	return slices.Concat(list[max(0, len(list)+1-limit):], []string{item})
}

func (r *roster) addHosts(addresses []string) {
	for _, address := range addresses {
		host, _, _ := net.SplitHostPort(address) // join.ParseAddresses has written it.
		if !slices.Contains(r.Hosts, host) {
			r.Hosts = keepLast(r.Hosts, host, maxHosts)
		}
	}
}

func readOrBeginRoster(dir string) (roster, error) {
	datafile.Sweep(dir)
	stored, err := readRoster(dir)
	if !errors.Is(err, fs.ErrNotExist) {
		return stored, err
	}
	authority, err := newAuthority()
	return roster{Format: rosterFormat, Authority: authority, Sites: map[string]member{}}, err
}

func readRoster(dir string) (roster, error) {
	data, err := os.ReadFile(filepath.Join(dir, RosterName))
	if errors.Is(err, fs.ErrNotExist) {
		return roster{}, err
	}
	var stored roster
	if err == nil {
		err = json.Unmarshal(data, &stored)
	}
	if err == nil {
		err = stored.check()
	}
	if err != nil {
		return roster{}, damaged(dir, err)
	}
	return stored, nil
}

func (r *roster) check() error {
	if r.Format > rosterFormat {
		return errors.New("a later release of siterelay wrote it")
	}
	if r.Format != rosterFormat || r.Sites == nil || r.Port < 1 || r.Port > 65535 {
		return errors.New("a part of it is missing")
	}
	for name := range r.Sites {
		if err := join.CheckSiteName(name); err != nil {
			return err
		}
	}
	return nil
}

func damaged(dir string, cause error) error {
	return fmt.Errorf("%w: %s: %w. Put it back from a whole backup, or move it away and have every site join again; then restart the hub",
		ErrDamaged, filepath.Join(dir, RosterName), cause)
}

// current gives the roster in force, which the caller must not alter.
func (b *Broker) current() roster {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.roster
}

// change edits a copy of the roster, stores it, and only then puts it in force. An edit replaces a list, and never alters one.
func (b *Broker) change(edit func(next *roster) error) error {
	if b.damage != nil {
		return b.damage
	}
	b.changing.Lock()
	defer b.changing.Unlock()
	before := b.current()
	next := before
	next.Sites = maps.Clone(before.Sites)
	if err := edit(&next); err != nil {
		return err
	}
	if b.certificate.Load() == nil || !slices.Equal(next.Hosts, before.Hosts) {
		if err := b.renewCertificate(next.Hosts); err != nil {
			return err
		}
	}
	if reflect.DeepEqual(next, before) {
		return nil
	}
	data, err := json.MarshalIndent(next, "", "\t")
	if err != nil {
		return err
	}
	if err := datafile.Write(filepath.Join(b.options.Dir, RosterName), data); err != nil {
		return err
	}
	b.install(next)
	return nil
}

// install puts a roster in force, and cuts the connections whose password it no longer has.
func (b *Broker) install(next roster) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for site, share := range b.shares {
		if next.Sites[site].Password != b.roster.Sites[site].Password {
			share.cutAll()
			delete(b.shares, site)
		}
	}
	b.roster = next
	close(b.changed)
	b.changed = make(chan struct{})
}
