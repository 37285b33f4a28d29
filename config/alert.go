package config

import (
	"errors"
	"fmt"
	"net/mail"
	"reflect"
	"slices"
	"strings"
	"time"
	"unicode"

	"siterelay/devices"
	"siterelay/relay/alerts/senders"
)

// maxRecipients bounds the outboxes of one channel.
const maxRecipients = 100

// Webhook is a program that gets every change of state.
type Webhook struct {
	// Remote says whether a layer in the data folder declares it.
	Remote bool
	// Name lets it keep its place in the log when URL changes.
	Name   string `key:"name" format:"label"`
	URL    Secret `key:"url,required" format:"http_url"`
	Secret Secret `key:"secret" format:"signing_secret"`
	CAFile string `key:"ca_file,path"`
	// CA is what CAFile held when the config was loaded, in PEM.
	CA string
}

// Alert is a channel that tells people about trouble.
type Alert struct {
	// Remote says whether the hub or the dashboard declares it.
	Remote bool
	// Name defaults to Type.
	Name   string          `key:"name" format:"label"`
	Type   string          `key:"type,required" format:"alert_type"`
	URL    Secret          `key:"url"`
	States []devices.State `key:"states,commas" default:"offline,degraded,unknown" oneof:"offline degraded unknown maintenance"`
	// About says which of States and Verdicts is read.
	About string `key:"about" default:"devices" oneof:"devices trade"`
	// Verdicts is what counts as trouble besides "no", which always does.
	Verdicts []string `key:"verdicts,commas" oneof:"no unknown likely last"`
	// Groups is empty for all devices.
	Groups []string `key:"groups" format:"label"`
	// Kinds, Reasons and Sites are empty for all. Sites holds globs, in lower case.
	Kinds   []devices.Kind `key:"kinds,limit,commas" oneof:"terminal printer scanner other"`
	Reasons []string       `key:"reasons,limit,commas" format:"reason"`
	Sites   []string       `key:"sites,limit,commas" format:"site_glob"`
	// Gateway says whether the channel is told of the gateway's own troubles.
	Gateway bool          `key:"gateway" default:"true"`
	Hold    time.Duration `key:"hold" default:"1m" min:"0s" max:"24h"`
	// Repeat is the time between reminders, or zero for none.
	Repeat time.Duration `key:"repeat" min:"1s" max:"30d"`
	// UnlessTaken keeps quiet about an incident that someone is on.
	UnlessTaken bool `key:"unless_taken"`
	// Summary is like "mon 08:00", or empty for none.
	Summary string `key:"summary" format:"weekly"`
	// Token is a bearer token, or PagerDuty's routing key.
	Token    Secret `key:"token"`
	User     string `key:"user"`
	Password Secret `key:"password"`
	CAFile   string `key:"ca_file,path"`
	// CA is what CAFile held when the config was loaded, in PEM.
	CA   string
	From string   `key:"from" format:"email"`
	To   []string `key:"to" format:"email"`
	MailOAuth
	Headers Headers `key:"headers"`
	// Body is a template. It is secret, since some services want their key in it.
	Body Secret `key:"body"`
	// MaxLength is zero for the sender's default.
	MaxLength int `key:"max_length" min:"100" max:"32000"`
}

// Target gives the keys that concern the alert's sender.
func (a Alert) Target() senders.Target {
	return senders.Target{
		Type:      a.Type,
		URL:       string(a.URL),
		Token:     string(a.Token),
		User:      a.User,
		Password:  string(a.Password),
		CA:        a.CA,
		From:      a.From,
		To:        a.To,
		OAuth:     a.forSender(),
		Headers:   a.Headers.forSender(),
		Body:      string(a.Body),
		MaxLength: a.MaxLength,
	}
}

func (l *loader) checkAlert(alert *Alert, at position) {
	alert.Remote = at.isRemote()
	l.checkRemoteAddress(alert.URL, at.key("url"))
	l.checkRemoteAddress(alert.TokenURL, at.key("token_url"))
	alert.CA = l.readCA(alert.CAFile, at.key("ca_file"))
	alert.To = withoutRepeatedAddresses(alert.To)
	if len(alert.To) > maxRecipients {
		l.fail(at.key("to"), "has %d addresses, and the most is %d; for more, use a mailing list", len(alert.To), maxRecipients)
	}
	if alert.Summary != "" && alert.Target().TracksIncidents() {
		l.fail(at.key("summary"), "cannot go to %s, which takes only incidents", alert.Type)
	}
	l.checkFilters(alert, at)
	if len(alert.States) == 0 {
		l.fail(at.key("states"), "must name a state")
	}
	if len(alert.Verdicts) > 0 && !alert.AboutTrade() {
		l.fail(at.key("verdicts"), `needs about = "trade"`)
	}
	for _, mistake := range senders.Check(alert.Target()) {
		l.fail(at.key(mistake.Key), "%s", mistake.Message)
	}
}

// withoutRepeatedAddresses keeps the first spelling of each mailbox.
func withoutRepeatedAddresses(list []string) []string {
	seen := map[string]bool{}
	var kept []string
	for _, text := range list {
		mailbox := text
		if parsed, err := mail.ParseAddress(text); err == nil {
			mailbox = strings.ToLower(parsed.Address)
		}
		if !seen[mailbox] {
			kept = append(kept, text)
		}
		seen[mailbox] = true
	}
	return kept
}

// warnOfUnusedAlertKeys finds the keys of an alert that another of its keys, or the lack of one, makes idle.
func (l *loader) warnOfUnusedAlertKeys(alert Alert, at position) {
	if alert.Token != "" && alert.User != "" {
		l.warn(at.key("user"), "is not used, since the token is")
	}
	if alert.Type == "email" && alert.User != "" && alert.Password == "" && alert.ClientID == "" {
		l.warn(at.key("user"), "has no password, so the gateway signs in with an empty one; add a password, or remove user")
	}
	if alert.AboutTrade() && !slices.Equal(alert.States, l.defaultAlertStates()) {
		l.warn(at.key("states"), `is not used, since about = "trade"; see the key verdicts`)
	}
	if alert.Repeat != 0 && alert.Target().TracksIncidents() {
		l.warn(at.key("repeat"), "is not used, since %s sends its own reminders", alert.Type)
	}
}

// AboutTrade reports whether the channel is told of verdicts, and not of devices.
func (a Alert) AboutTrade() bool { return a.About == "trade" }

// SummaryTime gives the day of the weekly summary, and the minutes past its midnight.
func (a Alert) SummaryTime() (day time.Weekday, minute int, isSet bool) {
	day, minute, err := parseWeekly(a.Summary)
	return day, minute, err == nil
}

func (l *loader) defaultAlertStates() []devices.State {
	var alert Alert
	l.setDefaults(reflect.ValueOf(&alert).Elem())
	return alert.States
}

// checkWeekly gives a time of the week in its usual spelling.
func checkWeekly(text string) (string, error) {
	day, minute, err := parseWeekly(text)
	if err != nil {
		return "", err
	}
	return fmt.Sprintf("%.3s %02d:%02d", strings.ToLower(day.String()), minute/60, minute%60), nil
}

// parseWeekly reads one day and one time, in either order: "mon 08:00", "Every Friday at 5:30 pm" or "8am, Mondays".
func parseWeekly(text string) (day time.Weekday, minute int, err error) {
	var days []time.Weekday
	var clock []string
	for _, word := range strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return unicode.IsSpace(r) || r == ',' }) {
		named, isDay := parseWeekday(strings.TrimSuffix(strings.TrimSuffix(word, "."), "s"))
		if isDay {
			days = append(days, named)
		} else if !slices.Contains([]string{"every", "on", "at"}, word) {
			clock = append(clock, word)
		}
	}
	clockText := strings.Join(clock, " ")
	minute, unambiguous := parseClock(clockText)
	switch {
	case len(days) != 1 || minute < 0 || minute == minutesPerDay:
		return 0, 0, errors.New(`must be one day of the week and a time, such as "mon 08:00" or "Friday 5pm"`)
	case !unambiguous && !strings.ContainsAny(clockText, ":."):
		return 0, 0, errors.New(`can be read two ways; write the time like "08:00" or "8pm"`)
	}
	return days[0], minute, nil
}
