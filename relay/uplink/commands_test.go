package uplink

import (
	"strings"
	"testing"
	"testing/synctest"

	"github.com/nats-io/nats.go"

	"siterelay/relay/internal/backhaul"
	"siterelay/relay/tokens"
)

// replyLink keeps the outcomes that are published.
type replyLink struct {
	Link
	outcomes chan backhaul.Outcome
}

func (l replyLink) Publish(_ string, data []byte) error {
	outcome, err := backhaul.Parse[backhaul.Outcome](data)
	l.outcomes <- outcome
	return err
}

// outcomeAt gives "done", "CODE: MESSAGE", or "" for no answer.
func outcomeAt(t *testing.T, u *Uplink, command backhaul.Command) string {
	link := replyLink{outcomes: make(chan backhaul.Outcome, 1)}
	runner := u.newCommandRunner(link)
	runner.take(t.Context(), &nats.Msg{Reply: u.subjects.Reply("shop") + "x"}, &command)
	runner.wait()
	if len(link.outcomes) == 0 {
		return ""
	}
	outcome := <-link.outcomes
	return outcome.Word() + ": " + outcome.Message
}

func carried(u *Uplink, name string, scope tokens.Scope) backhaul.Command {
	return backhaul.Command{Ticket: u.newTicket(), Actor: "ana", Scope: scope, ID: name, Name: name, Args: []byte(`{"device":"a","duration_ms":60000}`)}
}

func TestS14S18TheSiteDecidesOnACarriedCommand(t *testing.T) {
	r := openRelay(t)
	report(t, r, "a")
	admin := tokens.Scope{Role: tokens.Admin}
	for _, c := range []struct {
		maxRole    tokens.Role
		scope      tokens.Scope
		name, want string
	}{
		{"", admin, "maintenance.start", "forbidden: this takes the operator role, and the site's max_role"},
		{tokens.Operator, admin, "device.remove", "forbidden: this takes the admin role, and the site's max_role"},
		{tokens.Admin, tokens.Scope{Role: tokens.Viewer}, "maintenance.start", "forbidden"},
		{tokens.Admin, tokens.Scope{Role: "root"}, "maintenance.start", "invalid"},
		{tokens.Admin, tokens.Scope{Role: tokens.Admin, Sites: []string{"other"}}, "maintenance.start", "forbidden"},
		{tokens.Admin, tokens.Scope{Role: tokens.Admin, Groups: []string{"Deli"}}, "maintenance.start", "not_found"},
		{tokens.Admin, tokens.Scope{Role: tokens.Admin, Groups: []string{"*"}}, "site_maintenance.start", "forbidden"},
		{tokens.Operator, admin, "maintenance.start", "done"},
	} {
		u := New(Options{Relay: r, Site: "shop", MaxRole: c.maxRole})
		if got := outcomeAt(t, u, carried(u, c.name, c.scope)); !strings.HasPrefix(got, c.want) {
			t.Errorf("%+v: %s", c, got)
		}
	}
	if by := r.Devices()[0].Maintenance.By; by != "ana@hub" || r.Head().Seq != 2 {
		t.Errorf("it was started by %q, and the log ends at %d", by, r.Head().Seq)
	}
}

func TestD10ACommandRunsNeitherLateNorAtAnotherGateway(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := openRelay(t)
		report(t, r, "a")
		u := New(Options{Relay: r, Site: "shop", MaxRole: tokens.Operator})
		command := carried(u, "maintenance.start", tokens.Scope{Role: tokens.Operator})
		ofClone, beforeSleep := command, command
		ofClone.Ticket.Epoch = "other"
		beforeSleep.Ticket.Time -= backhaul.TicketLife.Milliseconds()
		if got := outcomeAt(t, u, ofClone); got != "" {
			t.Errorf("another gateway's command got %s", got)
		}
		if got := outcomeAt(t, u, beforeSleep); !strings.Contains(got, "too late") {
			t.Errorf("after the machine slept: %s", got)
		}
		advance(backhaul.TicketLife)
		command.Ticket.Time += 10 * backhaul.TicketLife.Milliseconds()
		if got := outcomeAt(t, u, command); !strings.Contains(got, "too late") {
			t.Errorf("after the clock was set back: %s", got)
		}
		if r.Head().Seq != 1 {
			t.Errorf("the log ends at %d", r.Head().Seq)
		}
	})
}
