package tokens

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"siterelay/relay/datafile"
)

const (
	fileName   = "tokens.json"
	fileFormat = 1
)

// contents is the file.
type contents struct {
	Format      int          `json:"format"`
	Tokens      []Token      `json:"tokens"`
	Invitations []Invitation `json:"invitations,omitempty"`
}

func readFile(dir string) (contents, error) {
	path := filepath.Join(dir, fileName)
	var c contents
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return c, nil
	}
	if err != nil {
		return c, fmt.Errorf("read tokens: %w", err)
	}
	if err := json.Unmarshal(data, &c); err != nil {
		return contents{}, fmt.Errorf("%s is damaged (%w): move it away and create the tokens again", path, err)
	}
	if c.Format > fileFormat {
		return contents{}, fmt.Errorf("%s is from a newer siterelay: upgrade siterelay", path)
	}
	return c, nil
}

// changeFile is the only way to write the file. Commands and the gateway take turns by a lock.
func changeFile(dir string, change func(*contents) error) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return fmt.Errorf("create data folder: %w", err)
	}
	lock, err := os.OpenFile(filepath.Join(dir, "tokens.lock"), os.O_CREATE|os.O_RDWR|syscall.O_NOFOLLOW, 0o600)
	if err != nil {
		return fmt.Errorf("lock tokens: %w", err)
	}
	defer lock.Close()
	if err := errors.Join(datafile.Adopt(lock.Name()), syscall.Flock(int(lock.Fd()), syscall.LOCK_EX)); err != nil {
		return fmt.Errorf("lock tokens: %w", err)
	}
	c, err := readFile(dir)
	if err != nil {
		return err
	}
	if err := change(&c); err != nil {
		return err
	}
	c.Format = fileFormat
	data, err := json.MarshalIndent(c, "", "  ")
	if err != nil {
		return err
	}
	return datafile.Write(filepath.Join(dir, fileName), append(data, '\n'))
}
