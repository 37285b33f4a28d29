package rollout

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"siterelay/relay/event"
	"siterelay/relay/internal/backhaul"
)

// What people are told of a site that is held up.
const (
	whyDuplicate = "Two gateways use this site's name, so neither gets config."
	whyNotJoined = "No gateway has connected yet."
	whyNoState   = "The gateway cannot write to its data folder."
	whyAhead     = "The site has a later config than this hub knows, from another hub or from before this one was restored. " +
		"Apply a file here to take over."
	whyUnknown     = "The site also has %s, which this hub does not know. Apply or withdraw a file of that name."
	whyTooMuch     = "A site takes at most %d files from the hub, and %d MiB of them."
	whyNotRestored = "The config of the gateway before this one could not be put back: "
	whyNotKept     = "The hub has no current copy of the site's own config: "
)

type action int

const (
	none action = iota
	sendFiles
	sendKept
	fetchOwn
)

// facts is all that decides about one site.
type facts struct {
	catalog *catalog
	// report is nil for a site that has not opted in.
	report *backhaul.ConfigReport
	// kept is zero if the hub has no copy.
	kept copyInfo
}

// decision is a site's state, and the next step towards the wanted one.
type decision struct {
	status event.SiteConfig
	action action
	// of tells one step from another of the same action, and bytes is about how much it carries.
	of    string
	bytes int
	// put and drop are for sendFiles.
	put  map[string]*version
	drop []string
}

// decide puts the hub's files first, since the site's own entries may depend on them. If it is the other way round, the
// files are refused, and are tried again because taking the kept config back changes the site's.
func decide(wanted map[string]*version, f facts) decision {
	switch {
	case f.report == nil:
		return decision{status: event.SiteConfig{State: event.ConfigUnmanaged}}
	case f.report.Own == "": // Its new gateway has yet to speak.
		return decision{status: pending("")}
	case f.report.Gateway == "":
		return decision{status: pending(whyNoState)}
	}
	d := decideFiles(wanted, f.catalog, f.report)
	isNewGateway := f.kept.Gateway != "" && f.kept.Gateway != f.report.Gateway
	switch {
	case d.action != none:
		return d
	case isNewGateway && !slices.Contains(f.report.Replaced, f.kept.Gateway):
		return decideRestore(f)
	case f.kept.Gateway == f.report.Gateway && f.kept.Digest == f.report.Own:
		return d
	case f.report.OwnBytes <= backhaul.MaxSiteConfigBytes:
		return decision{status: d.status, action: fetchOwn, of: f.report.Own, bytes: f.report.OwnBytes}
	case d.status.Error == "":
		d.status.Error = whyNotKept + fmt.Sprintf("it is over %d MiB.", backhaul.MaxSiteConfigBytes>>20)
	}
	return d
}

func decideRestore(f facts) decision {
	d := decision{status: pending(""), action: sendKept, of: f.kept.Gateway, bytes: f.kept.Bytes}
	failure := f.report.RestoreFailure
	switch {
	case failure.Of != d.of:
	case failure.Passing:
		d.status.Error = failure.Error
	default:
		return decision{status: refused(whyNotRestored + failure.Error)}
	}
	return d
}

func decideFiles(wanted map[string]*version, c *catalog, report *backhaul.ConfigReport) decision {
	d := decision{status: pending(""), action: sendFiles, put: wanted}
	// after is what the site would have.
	after := backhaul.FileDigests{}
	var unknown []string
	for _, name := range slices.Sorted(maps.Keys(report.Files)) {
		switch {
		case d.put[name] != nil:
		case c.knows(name):
			d.drop = append(d.drop, name)
		default:
			unknown = append(unknown, name)
			after[name] = report.Files[name]
		}
	}
	for name, v := range d.put {
		after[name] = v.Digest
		d.bytes += len(v.Text)
	}
	d.of = after.Sum()

	hasThem := maps.Equal(after, report.Files)
	isAhead := report.Stamp > c.Stamp
	failure := report.FilesFailure
	switch {
	case hasThem && report.Conflict == "" && len(unknown) == 0:
		return decision{status: event.SiteConfig{State: event.ConfigApplied}}
	case hasThem && report.Conflict == "":
		return decision{status: pending(fmt.Sprintf(whyUnknown, strings.Join(unknown, ", ")))}
	case hasThem && isAhead:
		return decision{status: refused(report.Conflict)}
	case isAhead:
		return decision{status: pending(whyAhead)}
	case len(after) > backhaul.MaxSiteFiles || d.bytes > backhaul.MaxSiteConfigBytes:
		return decision{status: refused(fmt.Sprintf(whyTooMuch, backhaul.MaxSiteFiles, backhaul.MaxSiteConfigBytes>>20))}
	case failure.Of == d.of && !failure.Passing:
		return decision{status: refused(failure.Error)}
	case hasThem: // Sending them once more mends a damaged layer.
		d.status = refused(report.Conflict)
	case failure.Of == d.of:
		d.status.Error = failure.Error
	}
	return d
}

func pending(why string) event.SiteConfig {
	return event.SiteConfig{State: event.ConfigPending, Error: why}
}

func refused(why string) event.SiteConfig {
	return event.SiteConfig{State: event.ConfigRefused, Error: why}
}
