package relay

import (
	"context"
	"errors"
	"log/slog"

	"siterelay/devices"
	"siterelay/relay/internal/log"
	"siterelay/relay/internal/rules"
	"siterelay/relay/internal/sanitize"
	"siterelay/relay/internal/state"
	"siterelay/relay/setup"
)

// Open takes a gateway's data folder, loads its state and starts a new epoch.
func Open(options Options) (*Relay, error) {
	options = options.withDefaults()
	r := &Relay{options: options}
	gateway := rules.NewGateway(rules.Options{
		MaxDevices: options.MaxDevices,
		MaxSize:    options.MaxSize,
		KeepFor:    options.KeepFor,
		CheckNow:   options.CheckNow,
		CheckAll:   options.CheckAll,
		Notify:     r.notices.showUntil,
		LastSeen:   &r.lastSeen,
		Logger:     options.Log,
	}, options.Setup)
	r.standby = newStandby(gateway, options.Setup)
	if err := r.openLog(r.standby); err != nil {
		return nil, err
	}
	r.standby.start(r.log)
	r.Inputs = &gatewayInputs{rules: gateway, standby: r.standby, log: r.log, logger: options.Log}
	return r, nil
}

// gatewayInputs checks each input on its caller's goroutine, and then has the log's writer apply the rules to it.
type gatewayInputs struct {
	rules   *rules.Gateway
	standby *standby
	log     *log.Log
	logger  *slog.Logger
}

func (in *gatewayInputs) Report(ctx context.Context, reports []Report) ([]Outcome, error) {
	outcomes := make([]Outcome, len(reports))
	checked := make([]rules.Report, len(reports))
	for i := range reports {
		checked[i], outcomes[i] = reports[i].check()
	}
	err := in.log.Do(ctx, len(reports), func(tx *state.Txn) {
		for i := range checked {
			in.applyReport(tx, &checked[i], &outcomes[i])
		}
	})
	if err != nil {
		in.previewRefused(reports)
		return nil, err
	}
	return outcomes, nil
}

// previewRefused checks the reports afresh, since a writer that was held up may yet run their job and change its outcomes.
func (in *gatewayInputs) previewRefused(reports []Report) {
	var valid []rules.Report
	for i := range reports {
		if checked, outcome := reports[i].check(); outcome.Result != Rejected {
			valid = append(valid, checked)
		}
	}
	in.standby.addRefused(valid)
}

// applyReport completes an outcome, which may be a rejection already.
func (in *gatewayInputs) applyReport(tx *state.Txn, report *rules.Report, outcome *Outcome) {
	if outcome.Result != Rejected {
		changed, err := in.rules.Report(tx, report)
		switch {
		case changed:
			outcome.Result = Applied
		case err == nil:
			outcome.Result = Unchanged
		case errors.Is(err, rules.ErrDuplicate):
			outcome.Result = Duplicate
		case errors.Is(err, rules.ErrStale):
			outcome.Result = Stale
		default:
			outcome.reject(err)
		}
	}
	outcome.setLatest(tx, report.Device)
}

func (in *gatewayInputs) Observe(id string, reading devices.Reading) {
	in.rules.Observe(id, sanitize.Reading(reading))
	in.log.Wake()
}

func (in *gatewayInputs) Configure(ctx context.Context, shop setup.Shop) error {
	in.standby.SetConfig(shop)
	// Every cycle begins with ApplyConfig, but the one that takes this job may have begun before SetConfig.
	return in.log.Do(ctx, 1, in.rules.ApplyConfig)
}
