package tracker

import (
	"slices"
	"time"

	"siterelay/relay/event"
	"siterelay/relay/internal/backhaul"
)

// Beat is a site's beat as the hub received it.
type Beat struct {
	backhaul.Beat
	Site string
	// ArrivedAt is on the hub's wall clock.
	ArrivedAt int64
	// Late is set if it may have waited on the way, so that its arrival says nothing of when it was sent.
	Late bool

	// heardAt is its arrival on the listening clock.
	heardAt time.Duration
}

// gatewayReport is what the last accepted beat said of the gateway itself.
type gatewayReport struct {
	version     string
	maxRole     string
	takesGroups bool
	notices     []event.SiteNotice
	// takesCommands came in one release with config from the hub, and with maintenance for a whole site.
	takesCommands bool
	// staleReason is why the gateway's own state is not current, or empty.
	staleReason string
	// refused is set while NATS will not store its events.
	refused  bool
	stopping bool

	// epoch is empty until a beat has been accepted.
	epoch string
	// sendsRecord is false for a gateway of the first release, which has no hoursVersion either.
	sendsRecord    bool
	hoursVersion   int64
	clockUntrusted bool
}

// cannot lists what the gateway is too old for. Every release states its max_role, so with none it has yet to speak.
func (g gatewayReport) cannot() (lacks []string) {
	if g.maxRole == "" {
		return nil
	}
	if !g.takesCommands {
		lacks = append(lacks, "commands", "config", "site_maintenance")
	}
	if !g.takesGroups {
		lacks = append(lacks, "groups")
	}
	slices.Sort(lacks)
	return lacks
}

// receiveBeat takes any beat as a sign of life. It believes the rest only of the gateway that has the site's name.
func (s *Site) receiveBeat(beat Beat) {
	epoch := beat.Head.Epoch
	beat.heardAt = s.now()
	s.clock.noteArrival(beat.ArrivedAt, epoch == s.identity.beatEpoch)
	beat.Late = beat.Late || s.clock.mayHaveWaited(beat)

	s.arrival = arrived
	s.markAlive()
	s.noteSender(epoch)
	switch {
	case s.isDuplicate():
		// Neither gateway is believed.
	case s.mustHold(epoch, beat.Host):
		s.holdBeat(beat)
	default:
		s.acceptBeat(beat)
	}
}

// acceptBeat believes a beat, and makes its head the one for the cursor to reach.
func (s *Site) acceptBeat(beat Beat) {
	s.gateway = gatewayReport{
		version:     beat.Version,
		maxRole:     string(beat.MaxRole),
		takesGroups: beat.TakesGroups,
		notices:     beat.Notices,
		staleReason: beat.StaleReason,
		refused:     beat.Refused,
		stopping:    beat.Stopping,

		takesCommands:  beat.TakesCommands,
		epoch:          beat.Head.Epoch,
		sendsRecord:    beat.Run != 0,
		hoursVersion:   beat.HoursVersion,
		clockUntrusted: beat.ClockUntrusted,
	}
	s.config.accept(beat.Config)
	s.measureClock(beat)
	s.unconfirmed.add(s.unconfirmedIn(beat))

	switch {
	case beat.Stopping:
		s.unconfirmed.markAll(beat.ArrivedAt)
		s.identity.leaseUntil = 0
	case beat.Head.Epoch != s.progress.Epoch:
		s.unconfirmed.markAll(beat.ArrivedAt)
	default:
		s.identity.leaseUntil = beat.heardAt + s.nameLease()
	}

	// An older pending beat is kept, or a site that is always a little ahead would never be verified.
	if s.verification.pending == nil || s.progress.covers(beat) {
		s.verification.pending = &beat
	}
}
