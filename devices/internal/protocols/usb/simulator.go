package usb

import (
	"os"
	"path/filepath"
	"strconv"
)

// Simulator is a scanner with the ids 05e0:1200 in a made-up sysfs.
type Simulator struct {
	sysfs, port, serial string
	plugs               int
}

// Simulate plugs a scanner into port, under the folder sysfs.
func Simulate(sysfs, port, serial string) (*Simulator, error) {
	s := &Simulator{sysfs: sysfs, port: port, serial: serial}
	return s, s.SetPower(true)
}

// SetPower plugs the scanner in, or pulls it out.
func (s *Simulator) SetPower(on bool) error {
	link := filepath.Join(s.sysfs, devicesFolder, s.port)
	if err := os.RemoveAll(link); err != nil || !on {
		return err
	}
	s.plugs++
	folder := filepath.Join(s.sysfs, "devices", s.port)
	for _, dir := range []string{folder, filepath.Dir(link)} {
		if err := os.MkdirAll(dir, 0o755); err != nil {
			return err
		}
	}
	for name, text := range map[string]string{
		"idVendor": "05e0", "idProduct": "1200", "devnum": strconv.Itoa(s.plugs), "serial": "S/N:" + s.serial + " Rev:SIM-001",
		"manufacturer": "Simulated", "product": "Bar Code Scanner",
	} {
		if err := os.WriteFile(filepath.Join(folder, name), []byte(text+"\n"), 0o644); err != nil {
			return err
		}
	}
	return os.Symlink(filepath.Join("../../../devices", s.port), link)
}
