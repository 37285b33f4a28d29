package dedupe

import (
	"fmt"
	"maps"
	"testing"
	"time"

	"siterelay/relay/internal/clock"
)

func has(d *Windows, kind Kind, key Key) bool {
	_, found := d.Find(kind, key)
	return found
}

func TestKeysKeepTheirStoredValues(t *testing.T) {
	if got := KeyOf("till", "1"); got != 0x22429660a16352e2 {
		t.Errorf("got %#x", uint64(got))
	}
}

func TestOnlyKeptIDsAreRememberedAndReloaded(t *testing.T) {
	d := New(time.Minute, 100, nil)
	d.Stage(Reports, 1, 0, 0)
	d.Discard()
	d.Stage(Commands, 2, 300, 0)
	d.Stage(Reports, 3, 0, 0)
	d.Keep()
	for _, d := range []*Windows{d, New(time.Minute, 100, d.Rows())} {
		seq, _ := d.Find(Commands, 2)
		got := fmt.Sprint(has(d, Reports, 1), has(d, Reports, 2), has(d, Reports, 3), seq, d.LastRow(), len(d.Staged()))
		if got != "false false true 300 2 0" {
			t.Errorf("got %s", got)
		}
	}
}

func TestAFloodOfReportsPushesOutOnlyReports(t *testing.T) {
	d := New(time.Minute, 10, nil)
	d.Stage(Commands, 0, 1, 0)
	for key := range Key(25) {
		d.Stage(Reports, key, 0, 0)
		d.Keep()
		d.Expire(0)
	}
	if got := fmt.Sprint(has(d, Commands, 0), has(d, Reports, 14), has(d, Reports, 15)); got != "true false true" {
		t.Errorf("got %s", got)
	}
	deletable := d.Deletable(15)
	if want := map[Kind]int64{Reports: 16}; !maps.Equal(deletable, want) {
		t.Errorf("deletable rows: got %v, want %v", deletable, want)
	}
	d.MarkDeleted(deletable)
	if left := d.Deletable(1); len(left) > 0 {
		t.Errorf("after the deletion: %v", left)
	}
}

func TestAnIDInTwoStoredRowsLastsAsLongAsTheLater(t *testing.T) {
	rows := []Row{{N: 1, Running: 0}, {N: 2, Running: 90_000}}
	for i := range rows {
		rows[i].add(7, 0)
	}
	d := New(time.Minute, 100, rows)
	for _, c := range []struct {
		now  clock.Running
		want bool
	}{{150_000, true}, {150_001, false}} {
		d.Expire(c.now)
		if has(d, Reports, 7) != c.want {
			t.Errorf("at %d ms: remembered is %v", c.now, !c.want)
		}
	}
}
