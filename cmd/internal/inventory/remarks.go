package inventory

import "siterelay/relay/lazy"

const agentAdvice = "a USB, serial or Bluetooth device is watched by the agent on its till, and takes the driver push"

// localLink matches the ways in which a device hangs on a till.
var localLink = lazy.Regexp(`(?i)^((usb|com|lpt|rs)[-\d. ]*[a-c]?:?|serial|bt|/dev/.*)$|(^|[ (/])(usb|bluetooth|rs-?232)([ )/]|$)`)

// remarks is what people write under IP for a device that has none, with what to do about each.
var remarks = []struct {
	pattern *lazy.Pattern
	advice  string
}{
	{lazy.Regexp(`^tmr_\w+$`), "it is a Stripe reader's id: write stripe:// before it, and give the option api_key"},
	{lazy.Regexp(`^(\w+/)?rdr_\w+$`), "it is a SumUp reader's id: write sumup://MERCHANT/READER_ID, and give the option api_key"},
	{lazy.Regexp(`^device:\w*[A-Za-z]\w*$`), "it is a Square terminal's id: write square:// before it, and give its token as an option"},
	{lazy.Regexp(`(?i)^([[:xdigit:]]{1,2}[:-]){5}[[:xdigit:]]{1,2}$`), "it is a MAC, which belongs under MAC"},
	{lazy.Regexp(`^\d+(\.\d+){3}\s*[\s,;/&+]\s*.*(\d+(\.\d+){3}|::)|::.*[\s,;/]\d+(\.\d+){3}$`), "it holds two addresses: keep one"},
	{lazy.Regexp(`^\\\\`), "it is a printer that Windows shares: give the printer's own address, or watch its queue with the agent on a till"},
	{localLink, agentAdvice},
	{
		lazy.Regexp(`(?i)(^|[ (/+])([2-5]g([-/]?(lte|sim))?|lte(-m)?|gprs|gsm|e?sim(-(card|karte))?|cellular|mobile?|mobilfunk|cloud)([ )/+]|$)`),
		"a device on a mobile network cannot be reached from the shop: use its maker's cloud driver (stripe://, square://, sumup://), or the driver push",
	},
	{
		lazy.Regexp(`(?i)(^|[ (/])(dhcp(v[46])?(-(reserved|assigned|client))?|dynami(c|sch|que)|auto(matic|matisch)?)([ )/]|$)`),
		"the DHCP server gives it one: put that address here, and reserve it there or fill in the MAC",
	},
	{
		lazy.Regexp(`(?i)^(wi-?fi|w-?lan|wireless|lan|ethernet|static|fixed)[-\d. ]*$`),
		"that is how it is connected: put its address here, which its self-test page or its network menu shows",
	},
}

// adviceOnRemark is empty for a cell that is not a known remark.
func adviceOnRemark(cell string) string {
	for _, remark := range remarks {
		if remark.pattern.MatchString(cell) {
			return remark.advice
		}
	}
	return ""
}
