// Package doctor examines a gateway, running or stopped, and says how to mend what it finds.
package doctor

import (
	"context"
	"fmt"
	"slices"

	"siterelay/config"
	"siterelay/relay/tokens"
	"siterelay/rtc/client"
)

// Level is how much a finding matters.
type Level string

// A failure keeps the gateway or a device from its job. A warning may do so later, or may be intended.
const (
	OK      Level = "ok"
	Warning Level = "warning"
	Failure Level = "failure"
)

// Finding is the result of one check.
type Finding struct {
	Check   string `json:"check"`
	Level   Level  `json:"level"`
	Message string `json:"message"`
	Fix     string `json:"fix,omitempty"`
}

// Patient is the gateway to examine.
type Patient struct {
	// Config is nil if ConfigError is not.
	Config      *config.Config
	ConfigError error
	DataDir     string
	Tokens      *tokens.Store
	// Version is this program's.
	Version string
	// Gateway reaches the running gateway's local socket. It is nil if none runs, or if GatewayError says why that is unknown.
	Gateway      *client.Gateway
	GatewayError error
}

type examination struct {
	Patient
	findings []Finding
}

// Examine changes nothing, and asks no device that a running gateway is asking already.
func Examine(ctx context.Context, patient Patient) []Finding {
	e := &examination{Patient: patient}
	e.checkConfig()
	e.checkPermissions()
	e.checkDisk()
	e.checkClock()
	e.checkTokens()
	switch {
	case e.GatewayError != nil:
		e.add("gateway", Failure, "Until then, ports and devices are not checked.", "%v", e.GatewayError)
	case e.Gateway != nil:
		e.checkRunning(ctx)
	case e.Config != nil:
		e.checkStopped(ctx)
	}
	return e.findings
}

func (e *examination) add(check string, level Level, fix, format string, args ...any) {
	e.findings = append(e.findings, Finding{check, level, fmt.Sprintf(format, args...), fix})
}

// pass adds good news, unless the check has had other news.
func (e *examination) pass(check, format string, args ...any) {
	if !slices.ContainsFunc(e.findings, func(f Finding) bool { return f.Check == check }) {
		e.add(check, OK, "", format, args...)
	}
}

func (e *examination) checkConfig() {
	switch {
	case e.ConfigError != nil:
		e.add("config", Failure, "Mend each of these, with sudo if a file cannot be read. A running gateway keeps its old config meanwhile.", "%v", e.ConfigError)
	case len(e.Config.Files) == 0:
		e.add("config", Warning, "Run: sudo siterelay init", "there is no config file, so the defaults apply")
	default:
		e.pass("config", "%s is valid", e.Config.Files[0])
		for _, doubt := range e.Config.Doubts() {
			e.add("config", Warning, "Change it if that was not meant.", "%s", doubt)
		}
	}
}

func (e *examination) checkTokens() {
	list, err := e.Tokens.List()
	open, _ := e.Tokens.Invitations() // the same file, so the same error
	people := slices.DeleteFunc(list, func(t tokens.Token) bool {
		_, works, _ := e.Tokens.Find(t.Hash)
		return !works || !t.Role.Includes(tokens.Viewer)
	})
	switch {
	case err != nil:
		e.add("sign-in", Failure, "Mend this before the gateway next starts. A start sets a damaged file aside, and then everyone needs a new token.", "%v", err)
	case len(people)+len(open) == 0:
		e.add("sign-in", Warning, "Run: sudo siterelay invite NAME --role admin", "nobody can sign in")
	default:
		e.pass("sign-in", "tokens that open a dashboard: %d; open invitations: %d", len(people), len(open))
	}
}
