package config

import (
	"errors"
	"path"
	"slices"
	"strings"

	"siterelay/devices"
	"siterelay/relay/lazy"
)

// maxFilterItems bounds reasons and sites, which are searched at each change of a device.
const maxFilterItems = 1000

var (
	wordBreak = lazy.Regexp(`[\s\x{a0}-]+`)
	// siteGlob has the characters of a site's name and of a pattern. With any other, a glob could match no site.
	siteGlob = lazy.Regexp(`^[a-z0-9_*?\[\]^-]{1,256}$`)
)

// checkReason spells "Paper out" as devices report it.
func checkReason(text string) (string, error) {
	reason := wordBreak.ReplaceAllString(strings.ToLower(text), "_")
	if !devices.ValidReason(reason) {
		return "", errors.New(`must be a reason such as "paper_out": 1 to 48 of a-z, 0-9 and "_"`)
	}
	return reason, nil
}

func checkSiteGlob(text string) (string, error) {
	glob := strings.ToLower(text)
	if _, err := path.Match(glob, ""); err != nil || !siteGlob.MatchString(glob) {
		return "", errors.New(`must be a site's name, or a pattern such as "north-*"`)
	}
	return glob, nil
}

func (l *loader) checkFilters(alert *Alert, at position) {
	const onlyForDevices = `picks devices, and about = "trade" tells of none; use groups or sites`
	if alert.AboutTrade() && len(alert.Kinds) > 0 {
		l.fail(at.key("kinds"), onlyForDevices)
	}
	if alert.AboutTrade() && len(alert.Reasons) > 0 {
		l.fail(at.key("reasons"), onlyForDevices)
	}
	if len(alert.Reasons) > maxFilterItems {
		l.fail(at.key("reasons"), "has more than %d items", maxFilterItems)
	}
	if len(alert.Sites) > maxFilterItems {
		l.fail(at.key("sites"), `has more than %d items; use a pattern such as "north-*"`, maxFilterItems)
	}
}

// warnOfFilters finds the filters that most likely let through nothing, or everything.
func (l *loader) warnOfFilters(c *Config, alert Alert, at position) {
	if alert.Groups != nil && len(alert.Groups) == 0 {
		l.warn(at.key("groups"), "is empty, which means all groups")
	}
	known := knownReasons()
	for i, reason := range alert.Reasons {
		if guess := suggest(reason, known); guess != "" && guess != reason {
			l.warn(at.key("reasons").index(i), "no driver gives the reason %q; did you mean %q?", reason, guess)
		} else if slices.Contains(devices.States(), devices.State(reason)) {
			l.warn(at.key("reasons").index(i), "%q is a state, and no reason; see the key states", reason)
		}
	}
	matchesOwnSite := func(glob string) bool {
		match, _ := path.Match(glob, strings.ToLower(c.Site)) // checkSiteGlob has passed it.
		return match
	}
	if len(alert.Sites) > 0 && !c.IsHub() && !slices.ContainsFunc(alert.Sites, matchesOwnSite) {
		l.warn(at.key("sites"), "does not match this site, %q, so on a gateway the channel hears of no device", c.Site)
	}
}
