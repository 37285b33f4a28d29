package main

import (
	"context"
	"errors"
	"path/filepath"
	"time"

	"siterelay/relay"
	"siterelay/relay/datafile"
	"siterelay/relay/tokens"
	"siterelay/rtc/certificate"
)

// No small file in the data folder may stop the watch. One that cannot be used is a notice and a line in the log.

// recoverFiles is for the holder of the data folder's lock, at a start.
func (g *gateway) recoverFiles() error {
	dir := g.started.DataDir
	g.fileNotices = map[string]string{}
	datafile.Sweep(dir, tokens.FileName, typingFileName, certificate.SelfSignedName)
	aside, cause, err := g.tokens.Recover()
	if aside != "" {
		g.log.Warn("the token file could not be used, and was set aside", "file", aside, "error", cause)
	}
	if g.typingSwitch, cause = readTypingSwitch(dir); cause != nil {
		aside, moveErr := datafile.SetAside(typingFile(dir))
		g.log.Warn("the typing switch could not be used, so the config decides", "file", aside, "error", errors.Join(cause, moveErr))
	}
	return err
}

// repairFiles writes what is in force over the files that are damaged.
func (g *gateway) repairFiles() {
	err := g.tokens.Repair()
	if g.certificate != nil {
		err = errors.Join(err, g.certificate.Repair())
	}
	if err != nil {
		g.log.Warn("a damaged file could not be written anew", "error", err)
	}
	g.checkFiles()
}

func (g *gateway) watchFiles(ctx context.Context) {
	for tick := time.Tick(time.Second); ; {
		select {
		case <-tick:
		case <-ctx.Done():
			return
		}
		if err := g.tokens.Settle(); err != nil {
			g.log.Debug("a revocation is in force, but not yet in the token file", "error", err)
		}
		g.checkFiles()
	}
}

// checkFiles takes in what the files now hold, and brings their notices up to date.
func (g *gateway) checkFiles() {
	g.fileNoticesMu.Lock()
	defer g.fileNoticesMu.Unlock()
	cause := g.tokens.Trouble()
	g.setFileNotice("tokens", tokensTrouble(cause), cause)
	if g.certificate != nil {
		cause = g.certificate.Trouble()
		g.setFileNotice("certificate", certificateTrouble(cause, g.started.TLS.CertFile == ""), cause)
	}
	g.noteAside("tokens_corrupt", tokens.FileName, "The gateway's token file could not be used and was set aside, so people and senders who had a token "+
		`need a new one, from "siterelay invite" or "siterelay token create".`)
	g.noteAside("certificate_corrupt", certificate.SelfSignedName, "The gateway's certificate could not be used and was set aside, "+
		`so browsers warn again, and agents need the new fingerprint, which "siterelay invite" prints.`)
	g.noteAside("typing_corrupt", typingFileName, "The gateway's typing switch could not be read and was set aside, "+
		`so its config decides until the next "siterelay typing".`)
}

func tokensTrouble(cause error) string {
	switch {
	case cause == nil:
		return ""
	case errors.Is(cause, tokens.ErrDamaged):
		return "The gateway's tokens.json is damaged. The tokens that it last held stay in force until it restarts. " +
			`Before then, run "siterelay reload", which writes them back.`
	}
	return `The gateway cannot read its tokens.json, so of those tokens only the ones that it has read since its start work. "siterelay doctor" says why.`
}

func certificateTrouble(cause error, selfSigned bool) string {
	switch {
	case cause == nil:
		return ""
	case selfSigned:
		return `The gateway's self-signed.pem does not hold the certificate in use, which a restart would replace. To keep it, run "siterelay reload".`
	}
	return `The gateway cannot use its certificate files. It keeps the old certificate, but would not start again. "siterelay doctor" says why.`
}

// noteAside keeps a notice up for as long as the file that was set aside is there, through restarts too.
func (g *gateway) noteAside(code, name, consequence string) {
	message := ""
	if aside := datafile.Aside(filepath.Join(g.started.DataDir, name)); aside != "" {
		message = consequence + " To clear this, move " + aside + " out of its data folder."
	}
	g.setFileNotice(code, message, nil)
}

func (g *gateway) setFileNotice(code, message string, cause error) {
	if g.fileNotices[code] == message {
		return
	}
	g.fileNotices[code] = message
	g.relay.SetNotice(relay.Notice{Code: code, Message: message})
	switch {
	case cause != nil:
		g.log.Warn("a file cannot be used", "notice", message, "error", cause)
	case message != "":
		g.log.Warn("a file was set aside", "notice", message)
	}
}
