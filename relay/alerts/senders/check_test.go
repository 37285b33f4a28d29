package senders

import (
	"strings"
	"testing"
)

func TestCheckNamesTheKeyAndTheMistake(t *testing.T) {
	to := []string{"b@h"}
	for _, c := range []struct {
		target Target
		want   string
	}{
		{Target{Type: "slack", URL: "ftp://h"}, "url: must be a URL that starts with http"},
		{Target{Type: "slack", URL: "https://h:65536"}, "url: must be a URL that starts with http"},
		{Target{Type: "slack", URL: "https://h", Token: "t"}, `token: is only for type = "ntfy"`},
		{Target{Type: "slack", URL: "https://h", From: "a@h"}, `from: is only for type = "email"`},
		{Target{Type: "slack", URL: "https://h", Password: "p"}, "user: is required with a password"},
		{Target{Type: "ntfy", URL: "https://h/topic", To: to}, `to: is only for type = "email"`},
		{Target{Type: "ntfy", URL: "https://h/"}, "url: must end with the topic"},
		{Target{Type: "ntfy", URL: "topic"}, "url: must be a URL that starts with http"},
		{Target{Type: "email", URL: "smtp://h", From: "a@h"}, "to: is required for e-mail"},
		{Target{Type: "email", URL: "smtp://h", To: to}, "from: is required for e-mail"},
		{Target{Type: "email", URL: "h:25", From: "a@h", To: to}, "url: must be smtp://"},
		{Target{Type: "email", URL: "smtp://u:p@h", From: "a@h", To: to}, "url: must be smtp://"},
	} {
		got := Check(c.target)
		if len(got) != 1 || !strings.HasPrefix(got[0].Key+": "+got[0].Message, c.want) {
			t.Errorf("%+v gives %q, want %q", c.target, got, c.want)
		}
	}
}

func TestCheckPassesAGoodTarget(t *testing.T) {
	for _, target := range []Target{
		{Type: "slack", URL: "https://h", User: "u", Password: "p"},
		{Type: "ntfy", URL: "http://h:8080/topic", Token: "t"},
		{Type: "email", URL: "smtps://h", From: "a@h", To: []string{"b@h"}},
	} {
		if got := Check(target); got != nil {
			t.Errorf("%+v gives %q", target, got)
		}
	}
}
