package app

import (
	"context"
	"errors"
	"io/fs"
	"path/filepath"
	"sync"
	"time"

	"siterelay/relay"
	"siterelay/relay/datafile"
	"siterelay/relay/tokens"
	"siterelay/rtc/certificate"
)

// The data folder has three small files: the tokens, the certificate and the typing switch. The gateway goes on
// watching its devices when one of them cannot be used, and says so with a notice and a line in the log.

const fileCheckInterval = time.Second

// fileNotices remembers the notices about those files, so that each is logged once.
type fileNotices struct {
	mu sync.Mutex
	// messages is by the notice's code.
	messages map[string]string
	// managed is the managed file as it was at the last look, if it could be used.
	managed fs.FileInfo
	layer   layerLook
}

// recoverFiles clears up after a kill, and sets damaged files aside. It needs the data folder's lock.
func (a *App) recoverFiles() error {
	dir := a.startConfig.DataDir
	datafile.Sweep(dir, tokens.FileName, typingFileName, certificate.SelfSignedName)
	aside, cause, err := a.tokens.Recover()
	if aside != "" {
		a.log.Warn("the token file could not be used, and was set aside", "file", aside, "error", cause)
	}
	a.recoverTypingSwitch(dir)
	return err
}

func (a *App) recoverTypingSwitch(dir string) {
	stored, err := readTypingSwitch(dir)
	if err != nil {
		aside, moveErr := datafile.SetAside(typingFile(dir))
		a.log.Warn("the typing switch could not be used, so the config decides", "file", aside, "error", errors.Join(err, moveErr))
		return
	}
	a.typingSwitch = stored
}

// repairFiles writes the tokens and the certificate that are in force over their files, if those are damaged.
func (a *App) repairFiles() {
	err := a.tokens.Repair()
	if a.listeners.certificate != nil {
		err = errors.Join(err, a.listeners.certificate.Repair())
	}
	if err != nil {
		a.log.Warn("a damaged file could not be written anew", "error", err)
	}
	a.checkFiles()
}

func (a *App) watchFiles(ctx context.Context) {
	ticks := time.Tick(fileCheckInterval)
	for {
		select {
		case <-ticks:
		case <-ctx.Done():
			return
		}
		if err := a.tokens.WriteMarks(); err != nil {
			a.log.Debug("a revocation is in force, but not yet in the token file", "error", err)
		}
		a.tidyTokens()
		a.checkFiles()
		a.checkManagedFile()
		a.watchHubLayer()
	}
}

// checkFiles reads the files again, and brings their notices up to date.
func (a *App) checkFiles() {
	a.fileNotices.mu.Lock()
	defer a.fileNotices.mu.Unlock()

	tokensErr := a.tokens.FileError()
	a.setFileNotice("tokens", tokensMessage(tokensErr), tokensErr)
	if a.listeners.certificate != nil {
		certificateErr := a.listeners.certificate.FileError()
		selfSigned := a.startConfig.TLS.CertFile == ""
		a.setFileNotice("certificate", certificateMessage(certificateErr, selfSigned), certificateErr)
	}

	a.setAsideNotice("tokens_corrupt", tokens.FileName,
		"The gateway's token file could not be used and was set aside, so people and senders who had a token "+
			`need a new one, from "siterelay invite" or "siterelay token create".`)
	a.setAsideNotice("certificate_corrupt", certificate.SelfSignedName,
		"The gateway's certificate could not be used and was set aside, "+
			`so browsers warn again, and agents need the new fingerprint, which "siterelay invite" prints.`)
	a.setAsideNotice("typing_corrupt", typingFileName,
		"The gateway's typing switch could not be read and was set aside, "+
			`so its config decides until the next "siterelay typing".`)
}

func tokensMessage(err error) string {
	switch {
	case err == nil:
		return ""
	case errors.Is(err, tokens.ErrDamaged):
		return "The gateway's tokens.json is damaged. The tokens that it last held stay in force until it restarts. " +
			`Before then, run "siterelay reload", which writes them back.`
	}
	return `The gateway cannot read its tokens.json, so of those tokens only the ones that it has read since its start work. "siterelay doctor" says why.`
}

func certificateMessage(err error, selfSigned bool) string {
	switch {
	case err == nil:
		return ""
	case selfSigned:
		return `The gateway's self-signed.pem does not hold the certificate in use, which a restart would replace. To keep it, run "siterelay reload".`
	}
	return `The gateway cannot use its certificate files. It keeps the old certificate, but would not start again. "siterelay doctor" says why.`
}

// setAsideNotice shows a notice for as long as a file that was set aside is still there, through restarts too.
func (a *App) setAsideNotice(code, fileName, consequence string) {
	message := ""
	if aside := datafile.Aside(filepath.Join(a.startConfig.DataDir, fileName)); aside != "" {
		message = consequence + " To clear this, move " + aside + " out of its data folder."
	}
	a.setFileNotice(code, message, nil)
}

// setFileNotice clears the notice if message is empty. The caller holds fileNotices.mu.
func (a *App) setFileNotice(code, message string, cause error) {
	if !a.changeNotice(code, message) {
		return
	}
	switch {
	case message == "":
	case cause != nil:
		a.log.Warn("a file cannot be used", "notice", message, "error", cause)
	default:
		a.log.Warn("a file was set aside", "notice", message)
	}
}

// changeNotice reports whether the message is new. The caller holds fileNotices.mu.
func (a *App) changeNotice(code, message string) bool {
	if a.fileNotices.messages[code] == message {
		return false
	}
	a.fileNotices.messages[code] = message
	a.relay.SetNotice(relay.Notice{Code: code, Message: message})
	return true
}
