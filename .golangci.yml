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
    gocognit:
      min-complexity: 30
    depguard:
      # Data flows one way: devices, relay, rtc. Only cmd knows config.
      rules:
        devices:
          files: ["${base-path}/devices/**"]
          deny:
            - { pkg: siterelay/relay, desc: devices imports nothing of ours }
            - { pkg: siterelay/rtc, desc: devices imports nothing of ours }
            - { pkg: siterelay/config, desc: only cmd knows config }
        relay:
          files: ["${base-path}/relay/**"]
          deny:
            - { pkg: siterelay/devices/, desc: relay knows no device protocol }
            - { pkg: siterelay/rtc, desc: relay knows no client }
            - { pkg: github.com/pion, desc: relay knows no WebRTC }
            - { pkg: siterelay/config, desc: only cmd knows config }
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
          deny:
            - { pkg: siterelay/relay, desc: config imports only devices }
            - { pkg: siterelay/rtc, desc: config imports only devices }
  exclusions:
    presets: [std-error-handling]
    paths: [node_modules]
formatters:
  enable: [gofmt]
