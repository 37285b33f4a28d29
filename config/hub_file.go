package config

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"

	"siterelay/config/internal/files"
	"siterelay/relay/platform"
)

// All of the hub's files are stored in one, so that one rename changes them together.

// HubLayerName is the name of that file, in the data folder.
const HubLayerName = "hub-config.json"

const hubLayerFormat = 1

// HubFile is one of the files that a hub has sent.
type HubFile struct {
	Name string `json:"name"`
	Text string `json:"text"`
}

type storedHubLayer struct {
	Format int `json:"format"`
	// SHA256 finds damage that leaves valid JSON, such as a changed digit in an address.
	SHA256 string    `json:"sha256"`
	Files  []HubFile `json:"files"`
}

// HubLayerFile gives the absolute path of a data folder's hub layer.
func HubLayerFile(dataDir string) string { return absolute(filepath.Join(dataDir, HubLayerName)) }

// EncodeHubLayer gives what the layer's file holds.
func EncodeHubLayer(list []HubFile) []byte {
	stored := storedHubLayer{Format: hubLayerFormat, SHA256: digestOf(list), Files: list}
	encoded, _ := json.MarshalIndent(stored, "", " ") // Texts always encode.
	return append(encoded, '\n')
}

func digestOf(list []HubFile) string {
	digest := sha256.New()
	for _, file := range list {
		fmt.Fprintf(digest, "%d %s%d %s", len(file.Name), file.Name, len(file.Text), file.Text)
	}
	return fmt.Sprintf("%x", digest.Sum(nil))
}

// ReadHubLayer gives the files that a data folder has now. It has none if the layer's file is missing.
func ReadHubLayer(dataDir string) ([]HubFile, error) {
	encoded, err := files.ReadPrivate(HubLayerFile(dataDir), nil)
	if errors.Is(err, fs.ErrNotExist) || platform.IsNotFolder(err) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	return decodeHubLayer(encoded)
}

func decodeHubLayer(encoded []byte) ([]HubFile, error) {
	var stored storedHubLayer
	err := json.Unmarshal(encoded, &stored)
	if stored.Format > hubLayerFormat {
		return nil, errors.New("the file was written by a later version of siterelay")
	}
	if err != nil || stored.Format != hubLayerFormat || stored.SHA256 != digestOf(stored.Files) {
		return nil, errors.New("the file is damaged, or was edited")
	}
	return stored.Files, nil
}
