package main

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"siterelay/config"
	"siterelay/config/edit"
	"siterelay/packaging"
	"siterelay/relay/tokens"
)

const lanListen = ":7480"

func newInitCommand(app *app) *cobra.Command {
	command := &cobra.Command{
		Use:   "init",
		Short: "Set this gateway up, and print the first sign-in link",
		Long: "Write a commented config that serves the shop's network, and print an admin's sign-in link, its QR code\n" +
			"and the certificate's fingerprint. On a terminal it asks for what the flags leave out.\n" +
			"Running it again keeps every setting, device, token and the certificate, and prints a new link.",
		Example: "  sudo siterelay init\n  sudo siterelay init --site harbour-street --admin installer --yes",
		Args:    cobra.NoArgs,
	}
	flags := command.Flags()
	flags.String("site", "", "the site's `NAME` (default: the host name)")
	flags.String("listen", "", "`ADDRESS` for HTTP (default "+lanListen+", the whole network)")
	flags.String("ice-listen", "", "`ADDRESS` for WebRTC, UDP and TCP (default "+config.Default().ICEListen+")")
	flags.String("public-url", "", "the `URL` at which people reach the gateway (default: its address)")
	flags.String("admin", "", "`NAME` of the admin whom the link signs in (default admin)")
	yes := flags.BoolP("yes", "y", false, "ask nothing")
	asJSON := jsonFlag(command)
	command.RunE = func(cmd *cobra.Command, _ []string) error {
		s := setup{app: app, cmd: cmd, main: app.mainConfigFile()}
		if !*yes && !*asJSON && isTerminal(cmd.InOrStdin()) {
			s.answers = bufio.NewReader(cmd.InOrStdin())
		}
		return s.run(*asJSON)
	}
	return command
}

type setup struct {
	app  *app
	cmd  *cobra.Command
	main string
	// answers is nil when nobody is there to ask.
	answers *bufio.Reader
	files   []*edit.File
}

func (s *setup) run(asJSON bool) error {
	unlock, err := edit.Lock(s.main)
	if err != nil {
		return err
	}
	defer unlock()
	admin, err := s.writeConfig()
	if err != nil {
		return err
	}
	cfg, err := s.app.load(nil)
	if err != nil {
		return err
	}
	at, err := plannedEntrance(cfg)
	if err != nil {
		return err
	}
	link, err := s.app.invite(s.cmd, at, tokens.Invitation{Token: admin, Expires: time.Now().Add(tokens.DefaultInvitation)})
	if err != nil {
		return err
	}
	out := s.cmd.OutOrStdout()
	if asJSON {
		return printJSON(out, struct {
			signInLink
			Site   string `json:"site"`
			Config string `json:"config"`
		}{link, cfg.Site, s.main})
	}
	fmt.Fprintf(out, "The site %s is set up in %s.\n\n", cfg.Site, plain(s.main))
	if err := link.print(out); err != nil {
		return err
	}
	s.printNextSteps(out)
	return nil
}

func (s *setup) writeConfig() (admin tokens.Token, err error) {
	site, err := s.readFiles()
	if err != nil {
		return admin, err
	}
	settings := map[string]string{"ice_listen": s.flag("ice-listen"), "public_url": s.flag("public-url")}
	for key, value := range settings {
		if err := settingCheck(key)(value); err != nil {
			return admin, usageError{err}
		}
	}
	if s.app.dataDir != "" {
		if settings["data_dir"], err = filepath.Abs(s.app.dataDir); err != nil {
			return admin, err
		}
	}
	listen := lanListen
	if home := s.homeOf("listen"); home.Values["listen"] != nil {
		listen = fmt.Sprint(home.Values["listen"])
	}
	if settings["site"], err = s.ask("site", "Name of this site", site, settingCheck("site")); err != nil {
		return admin, err
	}
	if settings["listen"], err = s.ask("listen", "Address to listen on; "+lanListen+" serves the whole network", listen, settingCheck("listen")); err != nil {
		return admin, err
	}
	admin.Role = tokens.Admin
	if admin.Name, err = s.ask("admin", "Your name, as colleagues will see it", "admin", func(name string) error {
		return tokens.Token{Name: name, Scope: tokens.Scope{Role: tokens.Admin}}.CheckNew()
	}); err != nil {
		return admin, err
	}
	for _, key := range slices.Sorted(maps.Keys(settings)) {
		if settings[key] != "" {
			s.homeOf(key).Set(key, settings[key])
		}
	}
	return admin, s.app.saveConfig(s.files)
}

// readFiles gives the site's present name. A config with a mistake is left for its author to mend.
func (s *setup) readFiles() (site string, err error) {
	cfg := config.Default()
	if _, err := os.Stat(s.main); !errors.Is(err, os.ErrNotExist) {
		if cfg, err = s.app.load(nil); err != nil {
			return "", err
		}
	} else {
		others, _ := filepath.Glob(filepath.Join(filepath.Dir(s.main), "conf.d", "[^.]*.toml")) // saving checks them all
		cfg.Files = append([]string{s.main}, others...)
	}
	for _, path := range cfg.Files {
		file, err := edit.Read(path)
		if err != nil {
			return "", err
		}
		s.files = append(s.files, file)
		if name, ok := file.Values["site"].(string); ok {
			cfg.Site = name
		}
	}
	s.files[0].Begin(packaging.SampleConfig)
	return cfg.Site, nil
}

// homeOf is the file whose value of a key counts.
func (s *setup) homeOf(key string) *edit.File {
	for _, file := range slices.Backward(s.files) {
		if file.Values[key] != nil {
			return file
		}
	}
	return s.files[0]
}

func (s *setup) flag(name string) string { return strings.TrimSpace(s.cmd.Flag(name).Value.String()) }

// settingCheck holds one value against the config's rules.
func settingCheck(key string) func(string) error {
	return func(value string) error {
		nothing := func(string) (string, bool) { return "", false }
		_, err := config.Load(config.Sources{File: os.DevNull, Flags: map[string]string{key: value}, Env: nothing})
		if err != nil {
			return errors.New(strings.TrimPrefix(err.Error(), "command line: "))
		}
		return nil
	}
}

// ask gives a flag's value, or else the answer to a question, or else the fallback.
func (s *setup) ask(flag, question, fallback string, check func(string) error) (string, error) {
	if given := s.flag(flag); given != "" || s.answers == nil {
		if err := check(cmp.Or(given, fallback)); err != nil {
			return "", usageError{err}
		}
		return cmp.Or(given, fallback), nil
	}
	for {
		s.cmd.PrintErrf("%s [%s]: ", question, plain(fallback))
		line, err := readLine(s.cmd.Context(), s.answers)
		if err != nil {
			s.cmd.PrintErrln()
			return "", errors.New("stopped, and nothing was changed")
		}
		answer := cmp.Or(strings.TrimSpace(line), fallback)
		if err = check(answer); err == nil {
			return answer, nil
		}
		s.cmd.PrintErrln(" ", plain(err.Error()))
	}
}

// readLine gives up at Ctrl-C. The read that it leaves behind ends with the process.
func readLine(ctx context.Context, input *bufio.Reader) (string, error) {
	lines := make(chan string, 1)
	go func() {
		defer close(lines)
		if line, err := input.ReadString('\n'); err == nil {
			lines <- line
		}
	}()
	select {
	case line, ok := <-lines:
		if !ok {
			return "", io.EOF
		}
		return line, nil
	case <-ctx.Done():
		return "", ctx.Err()
	}
}

func (s *setup) printNextSteps(w io.Writer) {
	program, start := "sudo siterelay", "sudo systemctl enable --now siterelay"
	if s.main != config.DefaultFile {
		program = "siterelay --config " + plain(s.main)
	}
	isService := s.main == config.DefaultFile && hasUnit()
	if !isService {
		start = program + " serve"
	}
	var now reloaded
	switch err := s.app.post(s.cmd.Context(), "/v1/reload", nil, &now); {
	case errors.Is(err, errNotRunning):
		fmt.Fprintf(w, "Start the gateway before you open the link:\n  %s\n", start)
	case (err != nil || len(now.NeedRestart) > 0) && isService:
		fmt.Fprint(w, "Restart the gateway before you open the link:\n  sudo systemctl restart siterelay\n")
	case err != nil || len(now.NeedRestart) > 0:
		fmt.Fprint(w, "Restart the gateway before you open the link.\n")
	}
	fmt.Fprintf(w, "Add devices, and check everything:\n  %[1]s device import devices.csv\n  %[1]s doctor\n", program)
}

func hasUnit() bool {
	return slices.ContainsFunc([]string{"/usr/lib", "/usr/local/lib", "/etc"}, func(prefix string) bool {
		_, err := os.Stat(prefix + "/systemd/system/siterelay.service")
		return err == nil
	})
}
