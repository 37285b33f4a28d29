package join

import (
	"errors"
	"reflect"
	"strings"
	"testing"

	"siterelay/relay/pin"
)

func sampleCode() Code {
	return Code{Addresses: []string{"hub.example.com:4222", "[2001:db8::7]:443"}, Pin: pin.Of([]byte("authority")), Secret: Secret{1, 2, 3}}
}

func TestACodeSurvivesBeingPassedOn(t *testing.T) {
	text := sampleCode().Text()
	if strings.Trim(text, alphabet) != "" {
		t.Errorf("it is not one plain word: %s", text)
	}
	for _, passed := range []string{
		text, strings.ToUpper(text), " " + text + "\r\n", `"` + text + `"`, "“" + text + "”", "\ufeff" + text,
		text[:70] + "\r\n " + text[70:], text[:70] + "\u00ad" + text[70:], "> " + text[:70] + "\r\n> " + text[70:], "`" + text + "`", "<" + text + ">",
	} {
		if code, err := ParseCode(passed); err != nil || !reflect.DeepEqual(code, sampleCode()) {
			t.Errorf("%q gives %v, %v", passed, code, err)
		}
	}
}

func TestEverySlipInACodeIsNoticed(t *testing.T) {
	text := sampleCode().Text()
	for i := len(prefix); i < len(text); i++ {
		slips := []string{text[:i], text[:i] + text[i+1:], text[:i+1] + text[i:]}
		for _, other := range strings.ReplaceAll(alphabet+"il-", text[i:i+1], "") {
			slips = append(slips, text[:i]+string(other)+text[i+1:])
		}
		for _, slip := range slips {
			if _, err := ParseCode(slip); !errors.Is(err, ErrMistyped) {
				t.Fatalf("%s gives %v", slip, err)
			}
		}
	}
	for _, other := range []string{"", "harbour", "harbour " + text, text + strings.Repeat("0", maxCodeText)} {
		if _, err := ParseCode(other); !errors.Is(err, ErrNotCode) {
			t.Errorf("%.40q gives %v", other, err)
		}
	}
}

func TestAddresses(t *testing.T) {
	for list, want := range map[string]string{
		"Hub.Example.com":           "hub.example.com:4222",
		"hub:443, 203.0.113.7":      "hub:443 203.0.113.7:4222",
		"2001:db8::7,[::1],[::1]:9": "[2001:db8::7]:4222 [::1]:4222 [::1]:9",
		// These are refused.
		"": "", "hub,": "", "https://hub": "", "hub:0": "", "hub:70000": "", "0.0.0.0": "", ":4222": "", "a b": "", "me@hub": "",
		"fe80::1%eth0": "", "a..b": "", "a,b,c,d,e,f,g,h,i": "", strings.Repeat("a", 254): "",
	} {
		got, err := ParseAddresses(list, 4222)
		if strings.Join(got, " ") != want || (err != nil) != (want == "") {
			t.Errorf("%q gives %q, %v", list, got, err)
		}
	}
}

func FuzzParseCode(f *testing.F) {
	f.Add(sampleCode().Text(), "hub:4222")
	f.Add("sr1", "a:1,[::1]:2")
	f.Fuzz(func(t *testing.T, text, addresses string) {
		// The second has a right sum, so that the fuzzer gets past it.
		for _, text := range []string{text, Code{Addresses: []string{addresses}}.Text()} {
			code, err := ParseCode(text)
			if err != nil {
				continue
			}
			if again, err := ParseCode(code.Text()); err != nil || !reflect.DeepEqual(again, code) {
				t.Errorf("%v comes back as %v, %v", code, again, err)
			}
			for _, address := range code.Addresses {
				if strings.ContainsAny(address, ",/@?#% \"\r\n\x1b") {
					t.Errorf("%q is not safe in a URL", address)
				}
			}
		}
	})
}

func FuzzParseOffer(f *testing.F) {
	f.Add(OfferVerb + `{"site":"harbour","password":"p"}` + "\r\n")
	f.Add(OfferVerb + `{"site":"../x","password":"p"}`)
	f.Add(OfferVerb + `{"refusal":"used"}`)
	f.Fuzz(func(t *testing.T, line string) {
		offer, err := parseOffer(line)
		if err == nil && (offer.Site == "" || offer.Password == "" || strings.ContainsAny(offer.Site, "./*> \n")) {
			t.Errorf("it takes %+v", offer)
		}
	})
}
