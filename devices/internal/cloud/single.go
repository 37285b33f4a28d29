package cloud

import (
	"context"

	"siterelay/devices"
)

// Single returns a driver for an API that has no list: it gets path on every probe.
func (a *Account) Single(path string, parse func(context.Context, []byte) devices.Reading) devices.Driver {
	return single{account: a, path: path, parse: parse}
}

type single struct {
	paced
	account *Account
	path    string
	parse   func(context.Context, []byte) devices.Reading
}

func (s single) Probe(ctx context.Context) devices.Reading {
	body, failed := s.account.get(ctx, s.path, nil)
	if failed != nil {
		return *failed
	}
	return s.parse(ctx, body)
}
