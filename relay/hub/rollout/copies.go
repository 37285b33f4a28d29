package rollout

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"unicode"

	"siterelay/relay/datafile"
	"siterelay/relay/internal/backhaul"
	"siterelay/relay/platform"
)

const (
	copiesFolder = "kept-configs"
	copyPrefix   = "site-" // Windows has no file that is named only "con" or "aux".
	copySuffix   = ".kept"
	copyFormat   = 1
	// Every site has room for a small copy, so that none can crowd the others out. The larger ones share maxLargeBytes.
	smallCopyBytes = 64 << 10
	maxLargeBytes  = 64 << 20
)

var (
	errDamagedCopy = errors.New("the copy is damaged")
	errNoRoom      = fmt.Errorf("copies of over %d KiB may take %d MiB together", smallCopyBytes>>10, maxLargeBytes>>20)
)

// copyInfo is the first line of a copy's file. The config follows as the gateway gave it.
type copyInfo struct {
	Format  int    `json:"format"`
	Gateway string `json:"gateway"`
	Digest  string `json:"digest"`
	Bytes   int    `json:"bytes"`
}

// copies holds each site's own config, a file for each. It is safe for concurrent use.
type copies struct {
	dir string
	log *slog.Logger
	// writing is held through each change of the folder. mu never is, so the follower does not wait for the disk.
	writing sync.Mutex
	mu      sync.Mutex
	infos   map[string]copyInfo
}

func openCopies(dataDir string, log *slog.Logger) (*copies, error) {
	c := &copies{dir: filepath.Join(dataDir, copiesFolder), log: log, infos: map[string]copyInfo{}}
	entries, err := os.ReadDir(c.dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	for _, entry := range entries {
		site := siteOfCopy(entry.Name())
		if copyName(site) != entry.Name() {
			continue
		}
		info, _, err := c.read(site)
		switch {
		case err == nil:
			c.infos[site] = info
		case !errors.Is(err, errDamagedCopy):
			return nil, err
		}
	}
	return c, nil
}

func (c *copies) path(site string) string { return filepath.Join(c.dir, copyName(site)) }

// copyName marks each capital with a "+", since some disks take two names that differ only in case for one.
func copyName(site string) string {
	name := []rune(copyPrefix)
	for _, r := range site {
		if unicode.IsUpper(r) {
			name = append(name, '+')
		}
		name = append(name, r)
	}
	return string(name) + copySuffix
}

func siteOfCopy(name string) string {
	return strings.ReplaceAll(strings.TrimSuffix(strings.TrimPrefix(name, copyPrefix), copySuffix), "+", "")
}

func (c *copies) info(site string) copyInfo {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.infos[site]
}

func (c *copies) dropInfo(site string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.infos, site)
}

// read sets a damaged copy aside, after which the site's gateway is asked for a new one.
func (c *copies) read(site string) (info copyInfo, text []byte, err error) {
	c.writing.Lock()
	defer c.writing.Unlock()
	data, err := os.ReadFile(c.path(site))
	if errors.Is(err, fs.ErrNotExist) {
		c.dropInfo(site)
	}
	if err != nil {
		return copyInfo{}, nil, err
	}
	header, text, _ := bytes.Cut(data, []byte("\n"))
	err = json.Unmarshal(header, &info)
	if info.Format > copyFormat {
		return copyInfo{}, nil, errLaterFormat(c.path(site))
	}
	if err == nil && info.Gateway != "" && info == infoOf(info.Gateway, text) {
		return info, text, nil
	}
	aside, err := datafile.SetAside(c.path(site))
	if err != nil {
		return copyInfo{}, nil, err
	}
	c.dropInfo(site)
	c.log.Warn("the copy of a site's own config was damaged, and was set aside", "site", site, "file", aside)
	return copyInfo{}, nil, errDamagedCopy
}

func infoOf(gateway string, text []byte) copyInfo {
	return copyInfo{Format: copyFormat, Gateway: gateway, Digest: backhaul.Digest(text), Bytes: len(text)}
}

func (c *copies) hasRoom(site string, size int) bool {
	if size <= smallCopyBytes {
		return true
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	for other, info := range c.infos {
		if other != site && info.Bytes > smallCopyBytes {
			size += info.Bytes
		}
	}
	return size <= maxLargeBytes
}

// write does nothing once ctx has ended, so that a site that was just removed leaves no copy.
func (c *copies) write(ctx context.Context, site, gateway string, text []byte) error {
	c.writing.Lock()
	defer c.writing.Unlock()
	if err := ctx.Err(); err != nil {
		return err
	}
	if !c.hasRoom(site, len(text)) {
		return errNoRoom
	}
	if err := c.ensureFolder(); err != nil {
		return err
	}
	info := infoOf(gateway, text)
	if err := datafile.Write(c.path(site), fmt.Appendf(nil, "%s\n%s", backhaul.Encode(info), text)); err != nil {
		return err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.infos[site] = info
	return nil
}

func (c *copies) ensureFolder() error {
	if _, err := os.Stat(c.dir); err == nil {
		return nil
	}
	if err := platform.MakePrivateFolder(c.dir); err != nil {
		return err
	}
	if err := datafile.Adopt(c.dir); err != nil {
		return err
	}
	return platform.SyncFolder(filepath.Dir(c.dir))
}

func (c *copies) remove(site string) error {
	c.writing.Lock()
	defer c.writing.Unlock()
	if c.info(site) == (copyInfo{}) {
		return nil
	}
	if err := os.Remove(c.path(site)); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	c.dropInfo(site)
	return platform.SyncFolder(c.dir)
}
