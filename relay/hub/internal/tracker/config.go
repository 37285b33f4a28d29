package tracker

import (
	"reflect"
	"slices"

	"siterelay/relay/event"
	"siterelay/relay/internal/backhaul"
)

// configCheckpointPrefix is followed by a site's name.
const configCheckpointPrefix = "hub/config/"

// configReports holds what a site's gateway last said of its config. That is stored, so that a hub can judge a site that
// has been off since before its own start. A report is replaced only when it differs, so its pointer stands for it.
type configReports struct{ latest, stored *backhaul.ConfigReport }

// ConfigCheckpoint names the checkpoint that holds a site's last ConfigReport, if it has opted in.
func ConfigCheckpoint(site string) string { return configCheckpointPrefix + site }

// DecodeConfigReport reads that checkpoint. It gives nil for none.
func DecodeConfigReport(checkpoint []byte) *backhaul.ConfigReport {
	return decodeStored[*backhaul.ConfigReport](checkpoint)
}

func (s *Site) restoreConfig() {
	s.config.stored = DecodeConfigReport(s.tracker.store.Checkpoint(ConfigCheckpoint(s.name)))
	s.config.latest = s.config.stored
}

func (c *configReports) accept(report *backhaul.ConfigReport) {
	if !reflect.DeepEqual(report, c.latest) {
		c.latest = report
	}
}

// awaitNewGateway drops the report of a gateway that has been replaced. An empty one stands for "not heard yet".
func (c *configReports) awaitNewGateway() {
	if c.latest != nil {
		c.latest = &backhaul.ConfigReport{}
	}
}

func (c *configReports) needsCommit() bool { return c.latest != c.stored }

func (s *Site) storeConfig(tx Tx) {
	if !s.config.needsCommit() {
		return
	}
	var value []byte
	if s.config.latest != nil {
		value = backhaul.Encode(s.config.latest)
	}
	tx.SaveCheckpoint(ConfigCheckpoint(s.name), value)
	s.config.stored = s.config.latest
}

func (s *Site) configStatus() event.SiteConfig {
	if s.tracker.options.ConfigStatus == nil {
		return event.SiteConfig{}
	}
	return s.tracker.options.ConfigStatus(s.name, s.config.latest, s.isDuplicate())
}

// ConfigReport gives the last one, or nil. epoch is its gateway's, but only while config may be sent there: it is
// running, and has had the name to itself for long enough that the hub follows its log.
func (s *Site) ConfigReport() (epoch string, report *backhaul.ConfigReport) {
	isThere := s.isAlive() && !s.gateway.stopping && s.gateway.epoch == s.identity.beatEpoch
	isFollowed := s.gateway.epoch == s.progress.Epoch || s.input.tooLarge
	if !isThere || !isFollowed || s.isDuplicate() || s.identity.takeover != nil {
		return "", s.config.latest
	}
	return s.gateway.epoch, s.config.latest
}

// validConfigReport bounds what the hub keeps of a report. A gateway cuts its own texts to length.
func validConfigReport(r *backhaul.ConfigReport) bool {
	if r == nil {
		return true
	}
	names := append([]string{r.Gateway, r.Own, r.FilesFailure.Of, r.RestoreFailure.Of}, r.Replaced...)
	for name, digest := range r.Files {
		if len(name) > backhaul.MaxFileNameBytes {
			return false
		}
		names = append(names, digest)
	}
	return r.OwnBytes >= 0 &&
		len(r.Files) <= backhaul.MaxSiteFiles &&
		len(r.InConflict) <= len(r.Files) &&
		!slices.ContainsFunc(r.InConflict, func(name string) bool { return r.Files[name] == "" }) &&
		len(r.Replaced) <= backhaul.MaxReplaced &&
		max(len(r.Conflict), len(r.FilesFailure.Error), len(r.RestoreFailure.Error)) <= backhaul.MaxConfigErrorBytes &&
		!slices.ContainsFunc(names, func(name string) bool { return len(name) > maxName })
}
