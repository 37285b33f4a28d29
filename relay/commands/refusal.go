package commands

import "fmt"

// Refusal is why a command had no effect, or with the code OutcomeUnknown, why nobody knows.
type Refusal struct{ Code, Message string }

func (r *Refusal) Error() string { return r.Message }

// The codes of a Refusal after which sending the same command again would not help.
const (
	Forbidden = "forbidden"
	Invalid   = "invalid"
	NotFound  = "not_found"
	Conflict  = "conflict"
)

// The codes that say only that this try had no effect. An earlier one with the same id may have had.
const (
	Unavailable     = "unavailable"
	RateLimited     = "rate_limited"
	SiteUnreachable = "site_unreachable"
	SiteDuplicate   = "duplicate_site"
	SiteTooOld      = "site_too_old"
)

// OutcomeUnknown says that a hub sent the command to its site, and got no answer. A repeat finds out.
const OutcomeUnknown = "outcome_unknown"

// IsVerdict reports whether a refusal with this code holds for every try of the command.
func IsVerdict(code string) bool {
	return code == Forbidden || code == Invalid || code == NotFound || code == Conflict
}

func refuse(code, format string, args ...any) error {
	return &Refusal{Code: code, Message: fmt.Sprintf(format, args...)}
}
