// Package settings is the managed layer of the config over HTTP: what admins see of each entry, and how they change it.
//
// Start with routes.go. entries.go reads the entries of the config in force, keys.go takes a request's body, and change.go
// makes and audits a change. secrets.go hides secrets and keeps them with their destination. What a managed entry may say is
// up to package config, and storing and applying a change up to package app.
// own.go writes the copy of a site's entries that its hub keeps, and restore.go puts such a copy into the managed layer.
package settings

import (
	"context"
	"log/slog"
	"net/http"

	"siterelay/config"
	"siterelay/config/edit"
	"siterelay/rtc/api"
)

// Edit changes the managed file in memory. cfg is the config in force. No other change runs meanwhile.
type Edit func(cfg *config.Config, managed *edit.File) error

// Change is one change to the managed layer.
type Change struct {
	// Actor is who makes it.
	Actor string
	Edit  Edit
	// Check may refuse the config that the edit gives.
	Check func(*config.Config) error
	// Stored is called once the change is on disk, while no other change runs.
	Stored func()
}

// Options is what Settings needs of the running gateway.
type Options struct {
	// Config gives the config in force.
	Config func() *config.Config
	// Commit checks a change, stores it and applies it, and gives the config that is then in force.
	Commit func(context.Context, Change) (*config.Config, error)
	// Preview gives the config that a change would make.
	Preview func(Change) (*config.Config, error)
	Log     *slog.Logger
}

// Settings serves the managed layer of one gateway.
type Settings struct {
	options   Options
	revisions revisions
}

// New makes a Settings.
func New(options Options) *Settings { return &Settings{options: options} }

// Guard refuses a route's requests while the config's manage is off.
func (s *Settings) Guard(handler api.Handler) api.Handler {
	return func(w http.ResponseWriter, r *http.Request, caller api.Caller) error {
		if err := checkManage(s.options.Config()); err != nil {
			return err
		}
		return handler(w, r, caller)
	}
}

func checkManage(cfg *config.Config) error {
	if !cfg.Manage {
		return api.Forbidden("this gateway takes no settings over HTTP; to allow that, put manage = true at the top of its config")
	}
	return nil
}
