// Package broker is the NATS server inside a hub, and the list of the sites that may use it.
//
// The server itself opens no port (server.go). NATS limits no user's rate, and checks neither reply subjects nor headers,
// so the broker stands between it and the sites:
//
//  1. listen.go opens the port. waiting.go bounds the connections that have yet to sign in.
//  2. signin.go does TLS (certificate.go), and checks the password against the roster (roster.go, credentials.go).
//  3. link.go carries a site's connection to the server. It passes only what filter.go allows, at the rate of the site's share (share.go).
//
// members.go has what an admin does, and cluster.go writes the same users down for an outside cluster.
package broker

import (
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"siterelay/relay/internal/backhaul"
	"siterelay/relay/natsconn"
)

// Options sets up a Broker. Only Dir is required.
type Options struct {
	// Dir is the hub's data folder, whose lock the caller holds.
	Dir string
	// Listen is HOST:PORT for sites. Empty is every address, on the port that was used before, or at first on DefaultPort if that is free.
	// Port 0 is the one that was used before, or at first any.
	Listen string
	// Address is where sites reach the hub: HOST or HOST:PORT, or several with commas between. Empty is this machine's own addresses.
	Address string
	// Stream is as in natsconn.Access.
	Stream string
	Log    *slog.Logger
	// Now is the clock by which codes expire. Nil is time.Now.
	Now func() time.Time
}

// Broker is safe for concurrent use.
type Broker struct {
	options  Options
	log      *slog.Logger
	subjects backhaul.Subjects
	server   *natsServer
	// damage is why the roster cannot be used. With it, there is no listener and no authority, and the roster is empty.
	damage    error
	listener  net.Listener
	authority *authority
	// certificate is for the roster's hosts.
	certificate atomic.Pointer[tls.Certificate]

	// changing lets one change of the roster happen at a time. It is taken before mu, and held while the disk is written.
	changing sync.Mutex
	mu       sync.Mutex
	// roster is replaced at each change, and never altered.
	roster  roster
	changed chan struct{}
	// shares has each site that has signed in since the start.
	shares map[string]*share
}

// Open starts the server and opens the port. Sites wait there until Run. The caller must call Close.
// A damaged roster is no error here, so that the hub can run and tell of it: see Damage.
func Open(options Options) (*Broker, error) {
	if options.Now == nil {
		options.Now = time.Now
	}
	b := &Broker{
		options:  options,
		log:      cmp.Or(options.Log, slog.New(slog.DiscardHandler)),
		subjects: backhaul.SubjectsOf(natsconn.Access{Stream: options.Stream}.StreamName()),
		changed:  make(chan struct{}),
		shares:   map[string]*share{},
	}
	err := b.openPort()
	if errors.Is(err, ErrDamaged) {
		b.damage = err
		b.log.Error("no site can connect", "error", err)
		err = nil
	}
	if err == nil {
		b.server, err = startServer(filepath.Join(options.Dir, StoreName), b.subjects, b.log)
	}
	if err != nil {
		b.Close()
		return nil, err
	}
	return b, nil
}

// openPort reads the roster or begins one, listens, and stores the port and the hosts if they are new.
func (b *Broker) openPort() error {
	stored, err := readOrBeginRoster(b.options.Dir)
	if err != nil {
		return err
	}
	b.authority, err = parseAuthority(stored.Authority)
	if err != nil {
		return damaged(b.options.Dir, err)
	}
	b.roster = stored
	b.listener, err = listen(b.options.Listen, stored, b.log)
	if err != nil {
		return err
	}
	addresses, err := b.Addresses("")
	if err != nil {
		return fmt.Errorf("hub.address: %w", err)
	}
	err = b.change(func(next *roster) error {
		next.Port = b.port()
		next.addHosts(addresses)
		return nil
	})
	if err != nil && stored.Port == b.port() {
		// A full disk must not keep out the sites that have joined.
		b.log.Warn("the hub's new addresses are not stored yet", "error", err)
		return b.renewCertificate(stored.Hosts)
	}
	return err
}

// Access is the hub's own way to the server, within the process.
func (b *Broker) Access() natsconn.Access {
	return natsconn.Access{URL: "nats://in-process", Stream: b.options.Stream, User: hubUser, InProcess: b.server}
}

// Damage is nil unless the roster cannot be used. Then no site gets in and none can be added, until it is mended and the hub restarts.
func (b *Broker) Damage() error { return b.damage }

// Listen is the address that the port is open on, or "" with a damaged roster.
func (b *Broker) Listen() string {
	if b.listener == nil {
		return ""
	}
	return b.listener.Addr().String()
}

// Close stops the server. Run must have returned.
func (b *Broker) Close() {
	if b.listener != nil {
		b.listener.Close()
	}
	if b.server != nil {
		b.server.stop()
	}
}
