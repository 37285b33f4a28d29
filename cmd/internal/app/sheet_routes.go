package app

import (
	"bytes"
	"cmp"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"time"

	"golang.org/x/text/encoding/htmlindex"

	"siterelay/cmd/internal/inventory"
	"siterelay/config"
	"siterelay/config/edit"
	"siterelay/relay/commands"
	"siterelay/rtc/api"
)

const (
	// maxUploadTime lets the largest workbook come over a phone's weak Wi-Fi.
	maxUploadTime = 3 * time.Minute
	sheetsBusy    = "another sheet is being read just now; try again in a moment"
)

// sheetRoutes is /v1/config/sheet. It keeps nothing between a preview and its apply: the file is sent again, with the
// preview's revision.
type sheetRoutes struct {
	*App
	running slots
	// key keeps a revision from confirming a guess at a secret. running guards it.
	key string
}

// sheetReply is what an upload would do, or has done.
type sheetReply struct {
	Applied           bool                 `json:"applied"`
	Revision          string               `json:"revision"`
	Rows              []inventory.Outcome  `json:"rows"`
	ColumnsPassedOver []inventory.Omission `json:"columns_passed_over"`
	SheetsPassedOver  []inventory.Omission `json:"sheets_passed_over"`
}

func (s *sheetRoutes) post(w http.ResponseWriter, r *http.Request, caller api.Caller) error {
	query, err := sheetQuery(r)
	if err != nil {
		return err
	}
	if r.ContentLength > inventory.MaxBytes {
		return api.TooLarge("the file is larger than %d MiB", inventory.MaxBytes>>20)
	}
	release, err := s.running.take(r.Context(), sheetsBusy)
	if err != nil {
		return err
	}
	defer release()
	allowTime(w, maxUploadTime)
	sheet, err := readUpload(w, r, query)
	if err != nil {
		return err
	}
	reply := sheetReply{
		Applied: query.Has("apply"),
		// Never null in JSON.
		ColumnsPassedOver: append([]inventory.Omission{}, sheet.Ignored...),
		SheetsPassedOver:  append([]inventory.Omission{}, sheet.PassedOver...),
	}
	place := func(cfg *config.Config, managed *edit.File) error {
		inv, err := inventory.OpenManaged(cfg, managed)
		if err != nil {
			return err
		}
		reply.Rows = inv.PlaceUpload(sheet.Rows, query.Get("remove") == "true")
		reply.Revision = s.revision(cfg, managed)
		if reply.Applied && reply.Revision != query.Get("apply") {
			return api.Changed("nothing was changed, since the settings or the file are not as they were at the preview; preview it again")
		}
		return nil
	}
	if reply.Applied {
		_, err = s.settings.Change(r.Context(), caller.Name, place)
	} else {
		_, err = s.settings.Preview(place)
	}
	if err != nil {
		return err
	}
	return api.WriteJSON(w, reply)
}

// revision stands for a change: the config before it, and the managed file after it.
func (s *sheetRoutes) revision(before *config.Config, after *edit.File) string {
	s.key = cmp.Or(s.key, rand.Text())
	digest := hmac.New(sha256.New, []byte(s.key))
	for _, doc := range slices.Concat(before.Documents(), before.HubDocuments(), []config.Document{{Text: after.Text()}}) {
		fmt.Fprintf(digest, "%d %s", len(doc.Text), doc.Text)
	}
	return hex.EncodeToString(digest.Sum(nil)[:16])
}

func sheetQuery(r *http.Request) (url.Values, error) {
	query, err := api.ExactQuery(r)
	if err != nil {
		return nil, err
	}
	for name := range query {
		if name != "apply" && name != "remove" && name != "sheet" && name != "encoding" {
			return nil, api.Invalid("the parameters are apply, remove, sheet and encoding, and not %.40q", name)
		}
	}
	if remove := query.Get("remove"); query.Has("remove") && remove != "true" && remove != "false" {
		return nil, api.Invalid("remove must be true or false")
	}
	if _, err := htmlindex.Get(cmp.Or(query.Get("encoding"), "utf-8")); err != nil {
		return nil, api.InvalidFields(api.Field{Key: "encoding", Message: "must be a name such as windows-1252"})
	}
	return query, nil
}

func readUpload(w http.ResponseWriter, r *http.Request, query url.Values) (inventory.Sheet, error) {
	data, err := api.ReadBody(w, r, inventory.MaxBytes)
	if err != nil {
		return inventory.Sheet{}, err
	}
	sheet, err := parseUpload(data, query)
	if errors.As(err, new(*inventory.NotUTF8Error)) {
		const advice = `the file is not saved as UTF-8: choose its alphabet, and check the names in the preview, or save it as "CSV UTF-8"`
		return sheet, api.InvalidFields(api.Field{Key: "encoding", Message: advice})
	}
	if err == nil && len(sheet.Rows) == 0 {
		err = errors.New("there are no rows under the header")
	}
	if err != nil {
		return sheet, api.Refuse(http.StatusUnprocessableEntity, commands.Invalid, "%s", inventory.WithoutCommands(err.Error()))
	}
	return sheet, nil
}

// parseUpload overlooks a choice that is for the other kind of file.
func parseUpload(data []byte, query url.Values) (inventory.Sheet, error) {
	if inventory.IsWorkbook(data) {
		return inventory.ReadWorkbook(data, query["sheet"])
	}
	text, err := inventory.DecodeText(data, query.Get("encoding"))
	if err != nil {
		return inventory.Sheet{}, err
	}
	return inventory.ReadCSV(text)
}

// get gives the devices in force as "siterelay device export" does.
func (s *sheetRoutes) get(w http.ResponseWriter, r *http.Request, _ api.Caller) error {
	format := cmp.Or(r.URL.Query().Get("format"), "csv")
	write, contentType := inventory.Export.WriteCSV, "text/csv; charset=utf-8"
	if format == "xlsx" {
		write, contentType = inventory.Export.WriteWorkbook, "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
	} else if format != "csv" {
		return api.Invalid("format must be csv or xlsx")
	}
	release, err := s.running.take(r.Context(), sheetsBusy)
	if err != nil {
		return err
	}
	defer release()
	cfg := s.config.Load()
	managed, err := edit.Parse(cfg.ManagedDocument().Path, cfg.ManagedDocument().Text)
	if err != nil {
		return err
	}
	inv, err := inventory.OpenManaged(cfg, managed)
	if err != nil {
		return err
	}
	export, err := inv.Export()
	if err != nil {
		return api.Refuse(http.StatusUnprocessableEntity, commands.Invalid, "%s", inventory.WithoutCommands(err.Error()))
	}
	var content bytes.Buffer
	if err := write(export, &content); err != nil {
		return err
	}
	w.Header().Set("Content-Type", contentType)
	w.Header().Set("Content-Disposition", `attachment; filename="devices.`+format+`"`)
	_, _ = content.WriteTo(w) // A client that has gone cannot be told.
	return nil
}
