package rollout

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"

	"siterelay/relay/datafile"
	"siterelay/relay/internal/backhaul"
)

const (
	// CatalogName is the file in the hub's data folder that holds the sites' config files.
	CatalogName   = "site-configs.json"
	catalogFormat = 1
)

// loadCatalog sets a damaged file aside and starts empty. That takes nothing from any site.
func loadCatalog(dir string, log *slog.Logger) (*catalog, error) {
	path := filepath.Join(dir, CatalogName)
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return &catalog{}, nil
	}
	if err != nil {
		return nil, err
	}
	c := &catalog{}
	err = json.Unmarshal(data, c)
	if c.Format > catalogFormat {
		return nil, errLaterFormat(path)
	}
	if err == nil && c.isWhole() {
		return c, nil
	}
	aside, err := datafile.SetAside(path)
	if err != nil {
		return nil, fmt.Errorf("%s is damaged: %w", path, err)
	}
	log.Warn("the sites' config files were damaged and were set aside; each site keeps what it has", "file", aside)
	return &catalog{}, nil
}

func errLaterFormat(path string) error {
	return fmt.Errorf("%s was written by a later release of siterelay: run that one", path)
}

func (c *catalog) isWhole() bool {
	isWhole := func(v *version) bool {
		return v != nil && v.Digest == backhaul.Digest(v.Text) && checkPatterns("sites", v.Sites) == nil
	}
	for name, f := range c.Files {
		if CheckName(name) != nil || !isWhole(f.Latest) || f.Before != nil && !isWhole(f.Before) {
			return false
		}
	}
	return c.Format == catalogFormat
}

func (c *catalog) save(dir string) error {
	return datafile.Write(filepath.Join(dir, CatalogName), backhaul.Encode(c))
}
