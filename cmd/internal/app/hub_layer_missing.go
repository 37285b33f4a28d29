package app

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"siterelay/cmd/internal/settings"
	"siterelay/config"
	"siterelay/relay/datafile"
	"siterelay/relay/escape"
)

// A gateway that replaces another keeps a record of what did not come back from the hub, and shows it as a notice.

const (
	missingFileName   = "not-restored.json"
	missingFormat     = 1
	missingNoticeCode = "not_restored"
	// remindFor is how long a token or a setting of the machine is named. A device or an alert is until it is back.
	remindFor = 7 * 24 * time.Hour
	// maxNamesBytes keeps the notice within what a beat carries to the hub.
	maxNamesBytes = 270
)

type missingRecord struct {
	Format   int                `json:"format"`
	Restored time.Time          `json:"restored"`
	Missing  []settings.Missing `json:"missing"`
}

func missingFile(dataDir string) string { return filepath.Join(dataDir, missingFileName) }

// readMissing gives an empty record if there is no file.
func readMissing(dataDir string) (missingRecord, error) {
	encoded, err := os.ReadFile(missingFile(dataDir))
	if errors.Is(err, fs.ErrNotExist) {
		return missingRecord{}, nil
	}
	if err != nil {
		return missingRecord{}, err
	}
	var record missingRecord
	if json.Unmarshal(encoded, &record) != nil || record.Format != missingFormat {
		return missingRecord{}, errors.New("the file is damaged")
	}
	return record, nil
}

func (r missingRecord) write(dataDir string) error {
	if len(r.Missing) == 0 {
		return os.RemoveAll(missingFile(dataDir))
	}
	r.Format = missingFormat
	encoded, _ := json.MarshalIndent(r, "", " ") // Texts and a time of today always encode.
	return datafile.Write(missingFile(dataDir), append(encoded, '\n'))
}

// recordMissing adds to the record. The caller holds changing.
func (a *App) recordMissing(cfg *config.Config, missing []settings.Missing, now time.Time) error {
	earlier, _ := readMissing(a.startConfig.DataDir) // A damaged one is replaced.
	still, err := settings.Site{Config: cfg, Tokens: a.tokenNames(), Missing: slices.Concat(missing, earlier.Missing)}.StillMissing()
	if err != nil {
		return err
	}
	for _, m := range still {
		a.log.Warn("a setting did not come back from the hub", "table", m.Table, "name", m.Name, "reason", m.Reason)
	}
	return missingRecord{Restored: now, Missing: still}.write(a.startConfig.DataDir)
}

// missingMessage also takes out of the record what has come back, so that it is not named again if it is removed on purpose.
func (a *App) missingMessage(cfg *config.Config, now time.Time) string {
	dir := a.startConfig.DataDir
	record, err := readMissing(dir)
	if err != nil {
		return "The gateway cannot read " + missingFileName + ", its list of what did not come back from the gateway that it replaced. " +
			"To clear this, delete that file from its data folder."
	}
	if len(record.Missing) == 0 {
		return ""
	}
	still, _ := settings.Site{Config: cfg, Tokens: a.tokenNames(), Missing: record.Missing}.StillMissing() // The config has parsed its texts.
	if now.Sub(record.Restored) >= remindFor {
		still = slices.DeleteFunc(still, func(m settings.Missing) bool { return !m.IsEntry() })
	}
	if len(still) < len(record.Missing) {
		record.Missing = still
		if err := record.write(dir); err != nil {
			a.log.Warn("the list of what was not restored cannot be brought up to date", "error", err)
		}
	}
	if len(still) == 0 {
		return ""
	}
	return "This gateway replaced another, and could not get these back from the hub: " + nameMissing(still) +
		". Set them up again. " + missingFileName + " in its data folder has their settings and the reasons; delete it to clear this."
}

// nameMissing names as many as fit, the devices first.
func nameMissing(list []settings.Missing) string {
	rank := func(m settings.Missing) int { return -slices.Index(config.EntryTables(), m.Table) }
	list = slices.SortedStableFunc(slices.Values(list), func(a, b settings.Missing) int { return rank(a) - rank(b) })
	var names []string
	size := 0
	for i, m := range list {
		name := fmt.Sprintf("the setting %.40s", escape.Line(m.Table))
		if m.Name != "" {
			name = fmt.Sprintf("%.20s %.64q", escape.Line(m.Table), m.Name)
		}
		size += len(name) + len(", ")
		if size > maxNamesBytes {
			names = append(names, fmt.Sprintf("and %d more", len(list)-i))
			break
		}
		names = append(names, name)
	}
	return strings.Join(names, ", ")
}
