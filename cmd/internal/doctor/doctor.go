// Package doctor examines a gateway, running or stopped, and says how to mend what it finds.
//
// Start reading at Examine, which lists the checks. Each check adds findings, and none stops another.
package doctor

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"strconv"
	"strings"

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

// Options describes the gateway to examine.
type Options struct {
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
	// Inside says that this process is that gateway.
	Inside bool
}

// Report is an examination as JSON.
type Report struct {
	// OK means that there is no failure.
	OK       bool      `json:"ok"`
	Findings []Finding `json:"findings"`
}

// ReportOf sums findings up.
func ReportOf(findings []Finding) Report {
	failed := slices.ContainsFunc(findings, func(f Finding) bool { return f.Level == Failure })
	return Report{OK: !failed, Findings: findings}
}

// checker gathers the findings of one examination.
type checker struct {
	Options
	findings []Finding
}

// Examine runs every check. It changes no setting, and asks no device that a running gateway is asking already.
func Examine(ctx context.Context, options Options) []Finding {
	c := &checker{Options: options}
	c.checkConfig()
	if runtime.GOOS == "windows" {
		c.checkAccessLists()
	} else {
		c.checkPermissions()
	}
	c.checkDisk()
	c.checkClock()
	c.checkTokens()
	c.checkCompanySignIn(ctx)
	switch {
	case c.GatewayError != nil:
		c.add("gateway", Failure, "Until then, ports and devices are not checked.", "%v", c.GatewayError)
	case c.Gateway != nil:
		c.checkRunning(ctx)
	case c.Config != nil:
		c.checkStopped(ctx)
	}
	if runtime.GOOS == "windows" {
		adviseForWindows(c.findings)
	}
	return c.findings
}

// add notes a finding. Its message comes last, to be formatted.
func (c *checker) add(check string, level Level, fix, format string, args ...any) {
	c.findings = append(c.findings, Finding{check, level, fmt.Sprintf(format, args...), fix})
}

// pass notes that a check went well, unless it has a finding already.
func (c *checker) pass(check, format string, args ...any) {
	if !slices.ContainsFunc(c.findings, func(f Finding) bool { return f.Check == check }) {
		c.add(check, OK, "", format, args...)
	}
}

func (c *checker) checkConfig() {
	switch {
	case c.ConfigError != nil:
		c.add("config", Failure, "Mend each of these, with sudo if a file cannot be read. A running gateway keeps its old config meanwhile.", "%v", c.ConfigError)
	case len(c.Config.Files) == 0 && len(c.Config.HubFiles()) == 0 && c.Config.HubUnusable() == nil:
		c.add("config", Warning, "Run: sudo siterelay init", "there is no config file, so the defaults apply")
	default:
		if len(c.Config.Files) > 0 {
			c.pass("config", "%s is valid", c.Config.Files[0])
		}
		c.checkHubFiles()
		for _, warning := range c.Config.Warnings() {
			c.add("config", Warning, "Change it if that was not meant.", "%s", warning)
		}
	}
}

// checkHubFiles leaves the layer's troubles to the config's warnings.
func (c *checker) checkHubFiles() {
	var names []string
	for _, file := range c.Config.HubFiles() {
		names = append(names, strconv.Quote(file.Name))
	}
	if len(names) > 0 && len(c.Config.HubConflicts()) == 0 {
		c.pass("config", "head office's settings are in force: %s", strings.Join(names, ", "))
	}
}

func (c *checker) checkTokens() {
	list, err := c.Tokens.List()
	invitations, _ := c.Tokens.Invitations() // It reads the same file, so List has given any error.
	people := slices.DeleteFunc(list, func(t tokens.Token) bool {
		_, works, _ := c.Tokens.Find(t.Hash)
		return !works || !t.Role.Includes(tokens.Viewer)
	})
	switch {
	case err != nil:
		c.add("sign-in", Failure, "Mend this before the gateway next starts. A start sets a damaged file aside, and then everyone needs a new token.", "%v", err)
	case len(people)+len(invitations) == 0 && !c.hasCompanySignIn():
		c.add("sign-in", Warning, "Run: sudo siterelay invite NAME --role admin", "nobody can sign in")
	default:
		c.pass("sign-in", "tokens that open a dashboard: %d; open invitations: %d", len(people), len(invitations))
	}
}
