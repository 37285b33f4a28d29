package app

import (
	"cmp"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/text/encoding/htmlindex"

	"siterelay/cmd/internal/inventory"
	"siterelay/relay/broker"
	"siterelay/relay/commands"
	"siterelay/rtc/api"
)

func (s *siteRoutes) postSheet(w http.ResponseWriter, r *http.Request, caller api.Caller) error {
	query, err := siteSheetQuery(r)
	if err != nil {
		return err
	}
	release, err := s.readingSheet.take(r.Context(), sheetsBusy)
	if err != nil {
		return err
	}
	defer release()
	allowTime(w, maxUploadTime)
	data, err := api.ReadBody(w, r, inventory.MaxBytes)
	if err != nil {
		return err
	}
	rows, err := inventory.ReadSites(data, query.Get("encoding"))
	if errors.As(err, new(*inventory.NotUTF8Error)) {
		return api.InvalidFields(api.Field{Key: "encoding", Message: `the file is not saved as UTF-8: choose its alphabet, or save it as "CSV UTF-8"`})
	}
	if err != nil {
		return api.Refuse(http.StatusUnprocessableEntity, commands.Invalid, "%s", inventory.WithoutCommands(err.Error()))
	}
	request := AddSites{Replace: query.Get("replace") == "true", Expires: query.Get("expires"), Address: query.Get("address")}
	reply, err := AddSheet(rows, request, func(request AddSites) (AddedSites, error) {
		return s.add(r.Context(), request, caller, query.Get("preview") == "true")
	})
	if err != nil {
		return err
	}
	return api.WriteJSON(w, reply)
}

func siteSheetQuery(r *http.Request) (url.Values, error) {
	query, err := api.ExactQuery(r)
	if err != nil {
		return nil, err
	}
	for name := range query {
		isSwitch := name == "preview" || name == "replace"
		if isSwitch && query.Get(name) != "true" && query.Get(name) != "false" {
			return nil, api.Invalid("%s must be true or false", name)
		}
		if !isSwitch && name != "expires" && name != "address" && name != "encoding" {
			return nil, api.Invalid("the parameters are preview, replace, expires, address and encoding, and not %.40q", name)
		}
	}
	if _, err := htmlindex.Get(cmp.Or(query.Get("encoding"), "utf-8")); err != nil {
		return nil, api.InvalidFields(api.Field{Key: "encoding", Message: "must be a name such as windows-1252"})
	}
	return query, nil
}

// AddSheet has add give codes to a sheet's new sites, and lists each row that got none, in the sheet's order.
func AddSheet(rows []inventory.SiteRow, request AddSites, add func(AddSites) (AddedSites, error)) (AddedSites, error) {
	request.OnlyNew = true
	reply := AddedSites{Codes: []SiteCode{}, Addresses: []string{}}
	skipped := []SkippedSite{}
	rowOf := map[string]int{}
	for _, row := range rows {
		if row.Reason != "" {
			skipped = append(skipped, SkippedSite(row))
			continue
		}
		request.Sites = append(request.Sites, row.Name)
		rowOf[strings.ToLower(row.Name)] = row.Row
	}
	if len(request.Sites) > broker.MaxSites {
		return reply, api.TooLarge("the sheet names %d sites, and a hub takes %d at most", len(request.Sites), broker.MaxSites)
	}
	if len(request.Sites) > 0 {
		var err error
		if reply, err = add(request); err != nil {
			return reply, err
		}
	}
	for _, site := range reply.Skipped {
		site.Row = rowOf[strings.ToLower(site.Name)]
		skipped = append(skipped, site)
	}
	slices.SortFunc(skipped, func(a, b SkippedSite) int { return cmp.Compare(a.Row, b.Row) })
	reply.Skipped = skipped
	return reply, nil
}
