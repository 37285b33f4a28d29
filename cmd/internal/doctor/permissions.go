package doctor

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/user"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"siterelay/cmd/internal/inventory"
	"siterelay/config"
	"siterelay/config/edit"
)

// account is the user whom the gateway runs as. The doctor is usually root, who would notice nothing by trying.
type account struct {
	name   string
	uid    uint32
	groups []string
}

func owner(info fs.FileInfo) *syscall.Stat_t { return info.Sys().(*syscall.Stat_t) }

func accountOf(uid uint32) account {
	a := account{name: strconv.FormatUint(uint64(uid), 10), uid: uid}
	if u, err := user.LookupId(a.name); err == nil {
		a.name = u.Username
		a.groups, _ = u.GroupIds() // with none, fewer files count as readable
	}
	return a
}

const (
	mayRead  fs.FileMode = 4
	mayEnter fs.FileMode = 1
)

// barrier gives the file or folder whose mode keeps the account from reading a path, if there is one.
func (a account) barrier(path string) string {
	path, _ = filepath.Abs(path) // a path that cannot be resolved has no mode to blame
	path, _ = filepath.EvalSymlinks(path)
	for need := mayRead; a.uid != 0 && path != filepath.Dir(path); path, need = filepath.Dir(path), mayEnter {
		info, err := os.Stat(path)
		if err != nil {
			return ""
		}
		mode := info.Mode().Perm()
		if owner(info).Uid == a.uid {
			mode >>= 6
		} else if slices.Contains(a.groups, fmt.Sprint(owner(info).Gid)) {
			mode >>= 3
		}
		if mode&need == 0 {
			return path
		}
	}
	return ""
}

func (e *examination) checkPermissions() {
	service := accountOf(uint32(os.Geteuid()))
	if info, err := os.Stat(e.DataDir); err == nil {
		service = accountOf(owner(info).Uid)
		e.checkDataFolder(info, service)
	}
	if e.Config != nil {
		for _, path := range e.Config.Files {
			e.checkReadable(service, path, false)
			if file, err := edit.Read(path); err == nil {
				e.checkNamedFiles(service, path, "", file.Values)
			}
		}
	}
	e.pass("permissions", "the data folder is private, and the user %s can read the config", service.name)
}

func (e *examination) checkDataFolder(info fs.FileInfo, service account) {
	if info.Mode().Perm()&0o077 != 0 {
		e.add("permissions", Warning, "Run: sudo chmod 700 "+e.DataDir, "other users can open the data folder")
	}
	entries, _ := os.ReadDir(e.DataDir) // the disk check reports a folder that cannot be opened
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && service.uid != 0 && info.Mode().IsRegular() && owner(info).Uid != service.uid {
			e.add("permissions", Failure, fmt.Sprintf("Run: sudo chown -R %s: %s", service.name, e.DataDir),
				"%s in the data folder does not belong to the gateway's user, %s", entry.Name(), service.name)
			return
		}
	}
}

// checkNamedFiles follows every KEY_file of a config file, and holds the file itself to be secret if a value in it is.
func (e *examination) checkNamedFiles(service account, from, key string, value any) {
	switch v := value.(type) {
	case map[string]any:
		for _, name := range slices.Sorted(maps.Keys(v)) {
			e.checkNamedFiles(service, from, strings.TrimPrefix(key+"."+name, "."), v[name])
		}
	case []any:
		for _, item := range v {
			e.checkNamedFiles(service, from, key, item)
		}
	case string:
		if v != "" && config.IsSecret(key) || key == "device.url" && inventory.PublicURL(v) != v {
			e.checkReadable(service, from, true)
		}
		if !strings.HasSuffix(key, "_file") || v == "" {
			return
		}
		if !filepath.IsAbs(v) {
			v = filepath.Join(filepath.Dir(from), v)
		}
		e.checkReadable(service, v, !strings.HasSuffix(key, "cert_file") && !strings.HasSuffix(key, "ca_file"))
	}
}

func (e *examination) checkReadable(service account, path string, secret bool) {
	restrict := fmt.Sprintf("Run: sudo chgrp %s %s && sudo chmod 640 %[2]s", service.name, path)
	finding := Finding{Check: "permissions"}
	switch barrier := service.barrier(path); {
	case barrier != "":
		finding.Level, finding.Message = Failure, fmt.Sprintf("the gateway's user, %s, cannot read %s", service.name, path)
		if info, err := os.Stat(barrier); err == nil && info.IsDir() {
			restrict = "The folder " + barrier + " is closed to it. Move the file, or run: sudo chmod o+x " + barrier
		}
	case secret && (account{uid: ^uint32(0)}).barrier(path) == "" && existing(path) == path:
		finding.Level, finding.Message = Warning, "every user of this machine can read the secret in "+path
	default:
		return
	}
	// Many devices may share one key.
	if finding.Fix = restrict; !slices.Contains(e.findings, finding) {
		e.findings = append(e.findings, finding)
	}
}
