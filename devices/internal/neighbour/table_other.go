//go:build !linux

package neighbour

import "errors"

func readTable(string) (table, error) { return nil, errors.New("it is read only on Linux") }
