package inventory

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"siterelay/cmd/internal/inventory/internal/xlsx"
	"siterelay/config/edit"
	"siterelay/relay"
	"siterelay/relay/lazy"
)

// A column that the import does not know is kept as the device's own field. Every viewer sees those, so secrets stay out.

// Why a column or a cell is not kept.
const (
	whySecret   = "it looks like a secret, and every viewer sees a device's fields"
	whyCard     = "it holds a card number"
	whyVolatile = "it changes with every export"
)

// fieldColumn says how a column is kept as a field.
type fieldColumn struct {
	heading    string
	whyNotKept string
}

// fieldColumns gives every column a heading of its own. Spans has the heading above each, if the header has two rows.
func (h header) fieldColumns(spans []string) []fieldColumn {
	known := h.knownPositions()
	counts := map[string]int{}
	for _, cell := range h.cells {
		counts[cell]++
	}
	fields := make([]fieldColumn, len(h.cells))
	taken := map[string]bool{}
	for i, cell := range h.cells {
		heading, isExplicit := strings.CutPrefix(cell, edit.FieldPrefix)
		if counts[cell] > 1 && cell != "" {
			heading = spans[i] + " " + heading
		}
		heading = cmp.Or(plainText(relay.MaskCards(heading)), unnamedHeading(i))
		if taken[heading] || (!isExplicit && counts[edit.FieldPrefix+heading] > 0) {
			heading += " (" + xlsx.ColumnName(i) + ")"
		}
		taken[heading] = true
		fields[i].heading = heading
		switch {
		case known[i] || isExplicit:
		case cell == "" && i > 0 && fields[i-1].whyNotKept == whySecret: // The heading may be merged over both.
			fields[i].whyNotKept = whySecret
		case isSecretHeading(cell) || isSecretHeading(spans[i]):
			fields[i].whyNotKept = whySecret
		case h.isVolatile(h.keys[i]):
			fields[i].whyNotKept = whyVolatile
		}
	}
	return fields
}

// fieldAt also serves the columns to the right of the last heading.
func (h header) fieldAt(column int) fieldColumn {
	if column < len(h.fields) {
		return h.fields[column]
	}
	field := fieldColumn{heading: unnamedHeading(column)}
	if h.fields[len(h.fields)-1].whyNotKept == whySecret {
		field.whyNotKept = whySecret
	}
	return field
}

func unnamedHeading(column int) string { return "Column " + xlsx.ColumnName(column) }

func (h header) knownPositions() map[int]bool {
	known := map[int]bool{}
	for _, i := range h.columns {
		known[i] = true
	}
	return known
}

var (
	camelCase = lazy.Regexp(`(\p{Ll})(\p{Lu})`)
	// These match the slug of a heading: anywhere, or as a whole word.
	secretStem = lazy.Regexp(`pass-?(word|wort|code|phrase)|passwd|kennwort|wachtwoord|mot-de-passe|contrasena|secret($|[^a])|geheim|token|` +
		`credential|zugangsdaten|community|schlussel|(api|wifi|wlan|wpa|auth|priv|access|licen[cs]e|product)key|` +
		`(access|admin|unlock|security|supervisor|manager|service|menu|refund|door|alarm|safe|activation)-?code|(credit|debit)-card$|card-?(number|num|no)(-|$)|kartennummer`)
	secretWord  = lazy.Regexp(`(^|-)(pass|pwd?|pins?|pincode|puk|keys?|psk|wpa|mdp|clave|senha|haslo|cle|logins?|auth|otp|cvv|cvc|pan)\d*(-|$)`)
	harmless    = lazy.Regexp(`pin-(pad|entry)|chip-(and-)?pin|key-(account|contact|holder|user|pad)|last-login|pass-fail|sim-card`)
	otherScript = lazy.Regexp(`(?i)парол|ключ|пин-?код|hasło|şifre|κωδικ|パスワード|暗証|密码|密碼|비밀번호|סיסמ|كلمة (ال)?(مرور|سر)`)

	// secretInText finds "password: x", "admin / 1234", a cloud's key, and a URL with a password.
	secretInText = lazy.Regexp(`(?i)(^|[^\pL])(pass(word|wort|code|phrase|wd)?|pwd?|kennwort|pin|puk|psk|community|token|secret|(api|wi-?fi|wpa)?key)\s*[:=]\s*\S|` +
		`(^|\s)(admin|root) ?[/:] ?\pL*\d|\b(password|passwort|kennwort|pin|puk|pwd?)( is)? \S*\d{3}|\b[sr]k_(live|test)_|\bsup_sk_|://[^/\s]*:[^/\s]*@|PRIVATE KEY-----`)
)

// isSecretHeading is true of a heading that suggests a password, PIN, key, community, token or card number.
func isSecretHeading(heading string) bool {
	words := harmless.ReplaceAllString(slug(camelCase.ReplaceAllString(heading, "$1 $2")), "x")
	return secretStem.MatchString(words) || secretWord.MatchString(words) || otherScript.MatchString(heading)
}

func holdsCard(text string) bool { return relay.MaskCards(text) != text }

var webURLInText = lazy.Regexp(`(?i)https?://\S+`)

func holdsSecret(text string) bool {
	return secretInText.MatchString(text) || slices.ContainsFunc(webURLInText.FindAllString(text, -1), hasPageSecret)
}

// whyTextIsNotKept is empty for text that any viewer may see.
func whyTextIsNotKept(text string) string {
	switch {
	case holdsCard(text):
		return whyCard
	case holdsSecret(text):
		return whySecret
	}
	return ""
}

// CheckField refuses a field that an import would not keep.
func CheckField(heading, text string) error {
	why := cmp.Or(whyTextIsNotKept(text), whyTextIsNotKept(heading))
	if isSecretHeading(heading) {
		why = whySecret
	}
	if why != "" {
		return fmt.Errorf("the field %.40q is not kept: %s", relay.MaskCards(heading), why)
	}
	return nil
}

// withOldHeadings spells the row's fields as the device does, so that "notes" in a later sheet is its "Notes".
func withOldHeadings(stated, old edit.Device) edit.Device {
	oldKeys := map[string]string{}
	for heading := range old.Fields() {
		if _, inRow := stated[edit.FieldPrefix+heading]; !inRow {
			folded := strings.ToLower(plainText(heading))
			oldKeys[folded] = max(oldKeys[folded], edit.FieldPrefix+heading)
		}
	}
	respelt := edit.Device{}
	for key, value := range stated {
		if heading, isField := strings.CutPrefix(key, edit.FieldPrefix); isField && old[key] == "" {
			key = cmp.Or(oldKeys[strings.ToLower(heading)], key)
		}
		respelt[key] = value
	}
	return respelt
}
