package platform

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"unsafe"

	"golang.org/x/sys/windows"

	"siterelay/relay/lazy"
)

// A file's mode means nothing on Windows. Who may open it is in its security descriptor, which is written here in SDDL.

// AdministratorsOnly is the SDDL of a file or folder that inherits nothing, and that only the system and administrators may open.
// Further entries may follow it.
const AdministratorsOnly = "O:BAD:P(A;OICI;FA;;;SY)(A;OICI;FA;;;BA)"

var sharedAccess = lazy.Regexp(`\(A;[^)]*;(WD|BU|AU|IU)\)|NO_ACCESS_CONTROL`)

// IsAdministrator reports whether the process has an administrator's rights. An administrator who is not elevated has not.
func IsAdministrator() bool {
	group, err := windows.CreateWellKnownSid(windows.WinBuiltinAdministratorsSid)
	if err != nil {
		return false
	}
	member, err := windows.Token(0).IsMember(group)
	return err == nil && member
}

// SetAccess replaces the owner and the access list of a file or folder, and what those below it inherit. It inherits nothing itself,
// and must not admit users in general.
func SetAccess(path, sddl string) error {
	descriptor, err := windows.SecurityDescriptorFromString(sddl)
	if err != nil {
		return err
	}
	owner, _, ownerErr := descriptor.Owner()
	list, _, listErr := descriptor.DACL()
	if err := errors.Join(ownerErr, listErr); err != nil {
		return err
	}
	const parts = windows.OWNER_SECURITY_INFORMATION | windows.DACL_SECURITY_INFORMATION | windows.PROTECTED_DACL_SECURITY_INFORMATION
	err = windows.SetNamedSecurityInfo(path, windows.SE_FILE_OBJECT, parts, owner, nil, list, nil)
	if err == nil && isShared(path) {
		err = setOwnList(path, descriptor) // Wine has added the parent's entries, although the list is protected.
	}
	if err == nil && isShared(path) {
		err = errors.New("its disk cannot keep other users out")
	}
	if err != nil {
		return &fs.PathError{Op: "set access to", Path: path, Err: err}
	}
	return nil
}

// setOwnList sets an access list exactly, and on nothing below path.
func setOwnList(path string, descriptor *windows.SECURITY_DESCRIPTOR) error {
	name, err := windows.UTF16PtrFromString(path)
	if err != nil {
		return err
	}
	handle, err := windows.CreateFile(name, windows.WRITE_DAC, shareAll, nil, windows.OPEN_EXISTING, windows.FILE_FLAG_BACKUP_SEMANTICS, 0)
	if err != nil {
		return err
	}
	return errors.Join(windows.SetKernelObjectSecurity(handle, windows.DACL_SECURITY_INFORMATION, descriptor), windows.Close(handle))
}

// CheckTrusted fails for a link, and for a file or folder that another ordinary user owns: an owner can always regain access.
func CheckTrusted(path string) error {
	info, err := os.Lstat(path)
	if err != nil {
		return err
	}
	if !info.IsDir() && !info.Mode().IsRegular() {
		return fmt.Errorf("%s is a link, which could lead anywhere: remove it, and try again", path)
	}
	owner, err := ownerSID(path)
	if err != nil {
		return err
	}
	if !isTrusted(owner) {
		return fmt.Errorf("%s belongs to another user, who could change it at any time: move it away, and try again", path)
	}
	return nil
}

// isShared looks for an entry that allows something to Everyone, Users, Authenticated Users or Interactive.
func isShared(path string) bool {
	descriptor, err := windows.GetNamedSecurityInfo(path, windows.SE_FILE_OBJECT, windows.DACL_SECURITY_INFORMATION)
	return err == nil && sharedAccess.MatchString(descriptor.String())
}

func isTrusted(owner *windows.SID) bool {
	if owner.IsWellKnown(windows.WinBuiltinAdministratorsSid) || owner.IsWellKnown(windows.WinLocalSystemSid) {
		return true
	}
	self, err := windows.GetCurrentProcessToken().GetTokenUser()
	return err == nil && owner.Equals(self.User.Sid)
}

func ownerSID(path string) (*windows.SID, error) {
	descriptor, err := windows.GetNamedSecurityInfo(path, windows.SE_FILE_OBJECT, windows.OWNER_SECURITY_INFORMATION)
	if err != nil {
		return nil, &fs.PathError{Op: "read the owner of", Path: path, Err: err}
	}
	return ownerIn(descriptor)
}

func ownerIn(descriptor *windows.SECURITY_DESCRIPTOR) (*windows.SID, error) {
	owner, _, err := descriptor.Owner()
	if err == nil && owner == nil {
		return windows.CreateWellKnownSid(windows.WinWorldSid) // A FAT disk names none.
	}
	return owner, err
}

// privateAccess gives the SDDL that stands for mode 0600 or 0700, for something in the folder dir.
func privateAccess(dir string) (string, error) {
	const grant = "(A;OICI;FA;;;%s)"
	if !IsAdministrator() {
		self, err := windows.GetCurrentProcessToken().GetTokenUser()
		if err != nil {
			return "", err
		}
		return strings.Replace(AdministratorsOnly, "O:BA", "O:"+self.User.Sid.String(), 1) + fmt.Sprintf(grant, self.User.Sid), nil
	}
	// An administrator runs commands for a gateway that may run as the folder's owner.
	owner, err := ownerSID(dir)
	if err != nil || owner.IsWellKnown(windows.WinWorldSid) || isInSystemFolder(dir) {
		return AdministratorsOnly, nil //nolint:nilerr // a folder that cannot be examined admits nobody more
	}
	return AdministratorsOnly + fmt.Sprintf(grant, owner), nil
}

// privateAttributes makes what is created in dir private from its first moment.
func privateAttributes(dir string) (*windows.SecurityAttributes, error) {
	sddl, err := privateAccess(dir)
	if err != nil {
		return nil, err
	}
	descriptor, err := windows.SecurityDescriptorFromString(sddl)
	return &windows.SecurityAttributes{Length: uint32(unsafe.Sizeof(windows.SecurityAttributes{})), SecurityDescriptor: descriptor}, err
}

func makePrivateFolder(dir string) error {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return err
	}
	if err := createPrivateFolders(dir); err != nil {
		return err
	}
	if err := checkSystemFolder(dir); err != nil {
		return err
	}
	// An empty folder was made for this use. SQLite's own files will inherit its access.
	if entries, err := os.ReadDir(dir); err == nil && len(entries) == 0 && isShared(dir) {
		if sddl, err := privateAccess(dir); err == nil {
			_ = SetAccess(dir, sddl) // Only its owner or an administrator may.
		}
	}
	return nil
}

func createPrivateFolders(dir string) error {
	parent := filepath.Dir(dir)
	if _, err := os.Stat(dir); !errors.Is(err, fs.ErrNotExist) || parent == dir {
		return err
	}
	if err := createPrivateFolders(parent); err != nil {
		return err
	}
	name, nameErr := windows.UTF16PtrFromString(dir)
	attributes, accessErr := privateAttributes(dir)
	err := errors.Join(nameErr, accessErr)
	if err == nil {
		err = windows.CreateDirectory(name, attributes)
	}
	if err != nil && !errors.Is(err, fs.ErrExist) {
		return &fs.PathError{Op: "mkdir", Path: dir, Err: err}
	}
	return nil
}

// SystemFolder is where administrators and services keep siterelay's config and data.
func SystemFolder() string { return knownFolder(windows.FOLDERID_ProgramData, "ProgramData") }

// ProgramFolder is where the program is installed. Only administrators can write there.
func ProgramFolder() string { return knownFolder(windows.FOLDERID_ProgramFiles, "ProgramFiles") }

func defaultFolder() string {
	if IsAdministrator() {
		return SystemFolder()
	}
	return knownFolder(windows.FOLDERID_LocalAppData, "LocalAppData")
}

// knownFolder takes the variable for an account that has no profile.
func knownFolder(id *windows.KNOWNFOLDERID, variable string) string {
	path, err := windows.KnownFolderPath(id, windows.KF_FLAG_DONT_VERIFY)
	if err != nil {
		path = os.Getenv(variable)
	}
	return filepath.Join(path, "siterelay")
}

func isInSystemFolder(path string) bool {
	path, _ = filepath.Abs(path) // Without a working folder, it is in none.
	below, err := filepath.Rel(SystemFolder(), path)
	return err == nil && filepath.IsLocal(below)
}

// checkSystemFolder exists because any user may make a folder in ProgramData, and files in one that inherits its access.
func checkSystemFolder(path string) error {
	if !IsAdministrator() {
		return nil
	}
	for ; isInSystemFolder(path); path = filepath.Dir(path) {
		if err := CheckTrusted(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		path, _ = filepath.Abs(path)
	}
	return nil
}
