package broker

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats-server/v2/server"

	"siterelay/relay/internal/backhaul"
	"siterelay/relay/platform"
	"siterelay/relay/retry"
)

const (
	// hubUser is a name that no site can have.
	hubUser = "siterelay.hub"
	// maxPayload is as in the sample for an outside server.
	maxPayload = 2 * backhaul.MaxMessage
	// maxStoreBytes gives the stream half as much, which is weeks of a large chain.
	maxStoreBytes = 1 << 30
	// maxPendingBytes is what may wait for one connection. It is well above what the hub asks of the stream at a time.
	maxPendingBytes = 8 << 20
	// pingInterval drops a shop whose line has died in about a minute.
	pingInterval = 20 * time.Second
	// writeTimeout is how long a site may take nothing of what it is sent.
	writeTimeout = 30 * time.Second
	// The server's health is looked at this often. While it stays bad, it is restarted at every so many looks.
	healthInterval = time.Second
	restartEvery   = 15
)

// natsServer is nats-server with no port. Only this process can connect to it.
type natsServer struct {
	dir      string
	subjects backhaul.Subjects
	log      *slog.Logger
	running  atomic.Pointer[server.Server]
}

func startServer(dir string, subjects backhaul.Subjects, log *slog.Logger) (*natsServer, error) {
	s := &natsServer{dir: dir, subjects: subjects, log: log}
	if err := s.startOrDropStream(); err != nil {
		return nil, fmt.Errorf("start NATS in %s: %w", dir, err)
	}
	return s, nil
}

// supervise restarts the server when it has stopped storing, as after a full disk. It would not go on by itself.
func (s *natsServer) supervise(ctx context.Context) {
	// One fault is not enough, since a stream that is just being made looks like one that is lost.
	faults := 0
	for retry.Sleep(ctx, healthInterval); ctx.Err() == nil; retry.Sleep(ctx, healthInterval) {
		fault := faultOf(s.running.Load())
		if fault == nil {
			faults = 0
			continue
		}
		faults++
		if faults%restartEvery != 2 {
			continue
		}
		s.log.Warn("restarting the NATS server inside the hub", "error", fault)
		s.stop()
		if err := s.startOrDropStream(); err != nil {
			s.log.Error("the NATS server inside the hub does not start", "error", err)
		}
	}
}

// startOrDropStream gives up files that cannot be used. The hub makes a new stream, and asks any site whose events it has missed for its state.
func (s *natsServer) startOrDropStream() error {
	err := s.start()
	if err == nil {
		return nil
	}
	s.log.Warn("the stream's files cannot be used, so it starts afresh", "folder", s.dir, "error", err)
	if err := os.RemoveAll(s.dir); err != nil {
		return err
	}
	return s.start()
}

func (s *natsServer) start() error {
	if err := platform.MakePrivateFolder(s.dir); err != nil {
		return err
	}
	started, err := server.NewServer(&server.Options{
		ServerName:                 "siterelay",
		DontListen:                 true,
		NoSigs:                     true,
		CustomClientAuthentication: permissions{s.subjects},
		JetStream:                  true,
		StoreDir:                   s.dir,
		JetStreamMaxStore:          maxStoreBytes,
		JetStreamMaxMemory:         maxPendingBytes,
		DisableJetStreamBanner:     true,
		MaxPayload:                 maxPayload,
		MaxPending:                 maxPendingBytes,
		PingInterval:               pingInterval,
		AuthTimeout:                signInTimeout.Seconds(),
		// A link gives up first, unless the site still reads.
		WriteDeadline: 4 * writeTimeout,
		// Otherwise a site that does not read would hold up the hub's orders to the others.
		NoFastProducerStall: true,
	})
	if err != nil {
		return err
	}
	log := &serverLog{log: s.log}
	started.SetLogger(log, false, false)
	started.Start()
	if fatal := log.fatal.Load(); fatal != nil {
		err = errors.New(*fatal)
	} else {
		err = faultOf(started)
	}
	if err != nil {
		started.Shutdown()
		started.WaitForShutdown()
		return err
	}
	s.running.Store(started)
	return nil
}

// faultOf is nil if JetStream runs, with every stream that it has files of.
func faultOf(running *server.Server) error {
	if !running.JetStreamEnabled() {
		return errors.New("JetStream has stopped")
	}
	// Its other failure is a wait of one millisecond that has run out, as on any busy machine.
	if health := running.Healthz(nil); health.StatusCode == http.StatusServiceUnavailable {
		return errors.New(health.Error)
	}
	return nil
}

// InProcessConn is for nats.go and for links.
func (s *natsServer) InProcessConn() (net.Conn, error) { return s.running.Load().InProcessConn() }

func (s *natsServer) stop() {
	running := s.running.Load()
	running.Shutdown()
	running.WaitForShutdown()
}

// permissions gives each user its subjects. It checks no password: the broker has done so, and writes a site's CONNECT itself.
// A link's filter is stricter, so these are a second fence.
type permissions struct{ subjects backhaul.Subjects }

func (p permissions) Check(client server.ClientAuthentication) bool {
	user := &server.User{Username: client.GetOpts().Username}
	if user.Username != hubUser {
		publish, subscribe := siteSubjects(p.subjects, user.Username)
		user.Permissions = &server.Permissions{
			Publish:   &server.SubjectPermission{Allow: publish},
			Subscribe: &server.SubjectPermission{Allow: subscribe},
		}
	}
	client.RegisterUser(user)
	return true
}

func siteSubjects(s backhaul.Subjects, site string) (publish, subscribe []string) {
	return []string{s.Log(site), s.Beat(site), s.Reply(site) + "*"}, []string{s.To(site), s.Inbox(site) + ".>", s.All()}
}

// serverLog passes NATS's log to ours. Its traces, which would hold messages, are left out.
type serverLog struct {
	log *slog.Logger
	// fatal is the cause for which nats-server as a program would have ended.
	fatal atomic.Pointer[string]
}

func (l *serverLog) Noticef(format string, v ...any) {
	l.log.Debug("NATS", "detail", fmt.Sprintf(format, v...))
}

func (l *serverLog) Warnf(format string, v ...any) {
	l.log.Warn("NATS", "detail", fmt.Sprintf(format, v...))
}

func (l *serverLog) Errorf(format string, v ...any) {
	l.log.Error("NATS", "detail", fmt.Sprintf(format, v...))
}

func (l *serverLog) Fatalf(format string, v ...any) {
	l.fatal.Store(new(fmt.Sprintf(format, v...)))
	l.Errorf(format, v...)
}

func (*serverLog) Debugf(string, ...any) {}

func (*serverLog) Tracef(string, ...any) {}
