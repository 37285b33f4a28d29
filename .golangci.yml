version: "2"
linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - gochecknoinits
    - gocognit
    - misspell
    - nilerr
    - revive
    - rowserrcheck
    - unconvert
    - usestdlibvars
  settings:
    misspell:
      ignore-rules: [mosquitto]
    gocognit:
      min-complexity: 30
    depguard:
      # Data flows one way: devices, relay, rtc. Only cmd knows config. Anyone may import the plumbing.
      rules:
        plumbing:
          files: ["${base-path}/relay/{calendar,datafile,duration,escape,lazy,pin,platform,retry}/**"]
          list-mode: lax
          allow: &plumbing
            - siterelay/relay/calendar
            - siterelay/relay/datafile
            - siterelay/relay/duration
            - siterelay/relay/escape
            - siterelay/relay/lazy
            - siterelay/relay/pin
            - siterelay/relay/platform
            - siterelay/relay/retry
          deny:
            - { pkg: siterelay, desc: the plumbing imports only plumbing }
        devices:
          files: ["${base-path}/devices/**"]
          list-mode: lax
          allow: *plumbing
          deny:
            - { pkg: siterelay/relay, desc: devices imports only plumbing }
            - { pkg: siterelay/rtc, desc: devices imports only plumbing }
            - { pkg: siterelay/config, desc: only cmd knows config }
        relay:
          files: ["${base-path}/relay/**"]
          deny:
            - { pkg: siterelay/devices/, desc: relay knows no device protocol }
            - { pkg: siterelay/rtc, desc: relay knows no client }
            - { pkg: github.com/pion, desc: relay knows no WebRTC }
            - { pkg: siterelay/config, desc: only cmd knows config }
        log:
          files: ["${base-path}/relay/internal/{log,store,state,dedupe,clock}/**"]
          deny:
            - { pkg: siterelay/devices, desc: the log knows no shop rule }
            - { pkg: siterelay/relay/internal/rules, desc: the log knows no shop rule }
            - { pkg: siterelay/relay/commands, desc: the log knows no shop rule }
            - { pkg: siterelay/relay/setup, desc: the log knows no shop rule }
        rules:
          files: ["${base-path}/relay/internal/{rules,state,dedupe,clock}/**", "${base-path}/relay/commands/**"]
          deny:
            - { pkg: siterelay/relay/internal/log, desc: the rules know no database }
            - { pkg: siterelay/relay/internal/store, desc: the rules know no database }
            - { pkg: database/sql, desc: the rules know no database }
        tracker:
          files: ["${base-path}/relay/hub/internal/tracker/**"]
          deny:
            - { pkg: github.com/nats-io, desc: the tracker knows no NATS }
            - { pkg: siterelay/relay$, desc: the tracker knows no database }
        rtc:
          files: ["${base-path}/rtc/**"]
          deny:
            - { pkg: siterelay/config, desc: only cmd knows config }
        session:
          files: ["${base-path}/rtc/internal/session/**"]
          deny:
            - { pkg: github.com/pion, desc: the session sees two message pipes }
        config:
          files: ["${base-path}/config/**"]
          list-mode: lax
          allow:
            - siterelay/relay/alerts/senders
            - siterelay/relay/calendar
            - siterelay/relay/datafile
            - siterelay/relay/duration
            - siterelay/relay/escape
            - siterelay/relay/join
            - siterelay/relay/lazy
            - siterelay/relay/oidc
            - siterelay/relay/platform
            - siterelay/relay/tokens
          deny:
            - { pkg: siterelay/relay, desc: config imports only the plumbing and the parts whose own checks it runs }
            - { pkg: siterelay/rtc, desc: config imports only the plumbing and the parts whose own checks it runs }
  exclusions:
    presets: [std-error-handling]
    paths: [node_modules]
formatters:
  enable: [gofmt]
