package alerts

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"siterelay/devices"
	"siterelay/relay/escape"
)

const (
	// maxBody keeps a digest inside ntfy's 4,096 bytes, with room for its last line and a link.
	maxBody        = 3000
	maxNamesBehind = 5
)

// message is what a person reads, on any channel.
type message struct {
	title, body, link string
	urgent            bool
}

func (c change) title() string {
	name := cmp.Or(c.Name, c.ID)
	if site, _, onHub := strings.Cut(c.ID, ":"); onHub && c.Name != "" {
		name = site + ": " + name
	} else if c.isSite() && c.Name == "" {
		name = "Site " + name
	}
	return oneLine(name, 100)
}

// oneLine keeps a device's text from forging lines or headers of its own.
func oneLine(text string, limit int) string {
	words := strings.Fields(escape.Line(text))
	if runes := []rune(strings.Join(words, " ")); len(runes) > limit {
		return string(runes[:limit-1]) + "…"
	}
	return strings.Join(words, " ")
}

func reasonWords(reason string) string {
	switch reason {
	case "paper_out":
		return "out of paper"
	case devices.ReasonUnreachable:
		return "not answering"
	case devices.ReasonSilent:
		return "not reporting"
	}
	return strings.ReplaceAll(reason, "_", " ")
}

func (c change) because() string {
	var words []string
	for _, reason := range c.reasons() {
		if isUrgent(reason) { // First, so that it survives a cut.
			words = slices.Insert(words, 0, reasonWords(reason))
		} else {
			words = append(words, reasonWords(reason))
		}
	}
	if len(words) == 0 {
		return ""
	}
	return ": " + oneLine(strings.Join(words, ", "), 120)
}

func (f finding) headline() string {
	switch {
	case f.alarm != nil:
		return f.title() + " reported" + f.alarm.because()
	case f.removed():
		return f.title() + " was removed, and is no longer watched"
	case f.say == urgent && (f.State == devices.Online || f.State == devices.Maintenance):
		return f.title() + " needs attention" + f.because()
	case f.say == flapping:
		return f.title() + " keeps failing and recovering"
	case f.say == devices.Online && f.missed != nil:
		return fmt.Sprintf("%s works again, after being %s%s", f.title(), f.missed.State, f.missed.because())
	case f.State == devices.Online:
		return f.title() + " is back online"
	case f.say == devices.Online:
		return f.title() + " works again, but needs attention" + f.because()
	case f.State == devices.Degraded:
		return f.title() + " needs attention" + f.because()
	case f.State == devices.Unknown:
		return f.title() + " cannot be checked" + f.because()
	case f.State == devices.Maintenance:
		return f.title() + " is in maintenance"
	}
	return f.title() + " is offline" + f.because()
}

func (f finding) line(now time.Time) string {
	sentences := []string{f.headline()}
	if f.Group != "" {
		sentences[0] = "[" + oneLine(f.Group, 60) + "] " + sentences[0]
	}
	switch {
	case f.alarm != nil:
		sentences = append(sentences, f.alarm.ago(now)...)
		sentences = append(sentences, "Now "+string(cmp.Or(f.State, removed))+f.because())
	case f.say == flapping:
		sentences = append(sentences, "Now "+string(f.State)+f.because(), "More once it has settled")
	case f.say == devices.Online:
		sentences = append(sentences, f.ago(now)...)
	case f.say != removed:
		sentences = append(sentences, f.particulars(now)...)
	}
	if count := len(f.behind); count > 0 {
		names := strings.Join(f.behind[:min(count, maxNamesBehind)], ", ")
		if count > maxNamesBehind {
			names += fmt.Sprintf(" and %d more", count-maxNamesBehind)
		}
		sentences = append(sentences, "Down with it: "+oneLine(names, 200))
	}
	return strings.Join(sentences, ". ") + "."
}

// age is "" for a change that is new, or whose time cannot be right.
func (c change) age(now time.Time) string {
	if lasted := now.Sub(time.UnixMilli(c.Since)); c.Since > 0 && lasted >= 2*time.Minute && lasted < 365*24*time.Hour {
		return span(lasted)
	}
	return ""
}

// ago dates what a hub may have heard of late.
func (c change) ago(now time.Time) []string {
	if c.Site == "" || c.age(now) == "" {
		return nil
	}
	return []string{"That was " + c.age(now) + " ago"}
}

func (f finding) particulars(now time.Time) []string {
	var sentences []string
	if age := f.age(now); age != "" {
		sentences = append(sentences, "For "+age)
	}
	detail := f.Detail
	if f.Maintenance != nil {
		detail = f.Maintenance.By + ": " + cmp.Or(f.Maintenance.Reason, "no reason given")
	}
	if detail = strings.TrimRight(oneLine(detail, 120), "."); detail != "" {
		sentences = append(sentences, detail)
	}
	if f.Incident != nil && len(f.Incident.Acks) > 0 {
		sentences = append(sentences, oneLine(f.Incident.Acks[0].By, 60)+" is on it")
	}
	return sentences
}

func span(d time.Duration) string {
	switch hours, minutes := int(d.Hours()), int(d.Minutes())%60; {
	case hours == 0:
		return fmt.Sprintf("%d min", minutes)
	case hours >= 48:
		return fmt.Sprintf("%d days", hours/24)
	case minutes == 0:
		return fmt.Sprintf("%d h", hours)
	default:
		return fmt.Sprintf("%d h %d min", hours, minutes)
	}
}

// compose puts the worst first, so that it survives a cut.
func compose(site, link string, findings []finding, now time.Time) message {
	order := []devices.State{urgent, devices.Offline, flapping, devices.Unknown, devices.Degraded, devices.Maintenance, removed, devices.Online}
	words := []string{"urgent", "offline", "unsteady", "unknown", "degraded", "in maintenance", "removed", "resolved"}
	var lines, counts []string
	for i, state := range order {
		before := len(lines)
		for _, f := range findings {
			if f.say == state {
				lines = append(lines, f.line(now))
			}
		}
		if len(lines) > before {
			counts = append(counts, fmt.Sprintf("%d %s", len(lines)-before, words[i]))
		}
	}
	m := message{title: site + ": " + strings.Join(counts, ", "), link: link}
	m.urgent = slices.ContainsFunc(findings, func(f finding) bool { return f.say == urgent || f.say == devices.Offline || f.say == flapping })
	if len(findings) == 1 {
		m.title = site + ": " + findings[0].headline()
	}
	size := 0
	for i, line := range lines {
		if size += len(line) + 1; size > maxBody && i > 0 {
			lines = append(lines[:i], fmt.Sprintf("And %d more.", len(lines)-i))
			break
		}
	}
	m.body = strings.Join(lines, "\n")
	return m
}
