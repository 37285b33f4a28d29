package alerts

import (
	"slices"
	"strings"
	"time"

	"siterelay/relay"
)

// noticeAfter is how long a receiver may fail before dashboards say so.
const noticeAfter = 5 * time.Minute

type failure struct {
	label string
	since time.Time
	shown bool
}

// record notes how an attempt went. It logs only a change, so that a dead receiver wears out no SD card.
func (a *Alerter) record(key, label string, err error) {
	if err == nil {
		if a.forget(key) {
			a.logger.Info("delivery works again", "to", label)
		}
		return
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	if f, failing := a.failures[key]; !failing {
		a.failures[key] = failure{label: label, since: time.Now()}
		a.logger.Warn("delivery failed", "to", label, "error", err)
	} else if !f.shown && time.Since(f.since) >= noticeAfter {
		a.failures[key] = failure{label, f.since, true}
		a.showFailures()
	}
}

// forget reports whether the receiver was failing.
func (a *Alerter) forget(key string) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	f, failing := a.failures[key]
	delete(a.failures, key)
	if f.shown {
		a.showFailures()
	}
	return failing
}

func (a *Alerter) showFailures() {
	var labels []string
	for _, f := range a.failures {
		if f.shown {
			labels = append(labels, f.label)
		}
	}
	slices.Sort(labels)
	notice := relay.Notice{Code: "alerts"}
	if len(labels) > 0 {
		notice.Message = "The gateway cannot reach " + strings.Join(labels, ", ") + ". Device states are current, but alerts may not arrive."
	}
	a.relay.SetNotice(notice)
}
