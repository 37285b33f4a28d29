package inventory

import (
	"fmt"
	"strings"
	"testing"

	"siterelay/config"
)

func describeSites(data string) string {
	rows, err := ReadSites([]byte(data), "")
	if err != nil {
		return err.Error()
	}
	var list []string
	for _, row := range rows {
		if row.Reason == "" {
			list = append(list, row.Name)
		} else {
			list = append(list, fmt.Sprintf("(%d: %.22s)", row.Row, row.Reason))
		}
	}
	return strings.Join(list, " ")
}

func TestSheetsOfSitesAsPeopleKeepThem(t *testing.T) {
	book := newBuilder(t).add("Notes", []any{"Ring Ann", "today"})
	book.add("Chain", []any{"Shops"}, []any{"Town", "Shop"}, []any{"Leith", "harbour"}, []any{"Ayr", "closed"}, []any{"Oban", 12})
	must(t, book.SetRowVisible("Chain", 4, false))
	twoLists := newBuilder(t).add("North", []any{"Site"}, []any{"a"}).add("South", []any{"Site"}, []any{"b"})
	for _, c := range []struct{ data, want string }{
		{"harbour\nmarket\n", "harbour market"},
		{"\ufeffSite\r\nharbour\r\n\r\n market \r\n", "harbour market"},
		{"Our shops\n\nManager;Name;Shop\nAnn;x;harbour\nManager;Name;Shop\nBo, jr;y;market\n;;Total", "harbour market (7: it is a total)"},
		{"Store name\tTown\nCafé Nord\tAyr\nBaker's Row 2\tAyr\n\tOban", "cafe-nord bakers-row-2 (4: it has no name)"},
		{"site\nHarbour\nharbour", "Harbour (3: row 2 has the same nam)"},
		{"site\n=1+1\nØrsted\n東京 2", "(2: a site's name must be ) (3: a site's name must be ) (4: a site's name must be )"},
		{"harbour\nshop\nmarket", "(1: it is above the headin) market"},
		{"Our chain\n\nharbour\nmarket", "(1: it is set apart like a) harbour market"},
		{"harbour\n\nmarket\n\nquay", "harbour market quay"},
		{"Store No.\n12\n13", "12 13"},
		{"Shop ID,Shop name\n1,Harbour – North\n2,Store #12: Leith", "harbour-north store-12-leith"},
		{"site,code,expires\nharbour,x,y", "harbour"},
		{book.String(), "harbour (4: the row is hidden) 12"},
		{twoLists.String(), `several sheets have a column of names ("North", "South"): hide all but one, or save that one as CSV`},
		{"harbour,Leith\nmarket,Ayr", errNoSiteColumn.Error()},
		{"site\n", "the sheet names no site"},
		{"site\n" + strings.Repeat("a\n", maxRows+1), errTooManyRows.Error()},
	} {
		if got := describeSites(c.data); got != c.want {
			t.Errorf("%.60q gives %q, want %q", c.data, got, c.want)
		}
	}
}

func FuzzReadSites(f *testing.F) {
	f.Add("Title\nTown;Shop\nAyr;Café Nord\nOban;cafe-nord")
	f.Fuzz(func(t *testing.T, text string) {
		rows, _ := ReadSites([]byte(text), "")
		seen := map[string]bool{}
		for _, row := range rows {
			if row.Reason != "" {
				continue
			}
			if config.CheckSiteName(row.Name) != nil || seen[strings.ToLower(row.Name)] {
				t.Errorf("%q is taken as a site", row.Name)
			}
			seen[strings.ToLower(row.Name)] = true
		}
	})
}
