# "go run ./packaging/release" sets the variables, and runs nfpm in a folder where it has put these paths.
name: siterelay
arch: ${ARCH}
platform: linux
version: ${VERSION}
version_schema: none
section: net
priority: optional
maintainer: ${MAINTAINER}
description: |
  live status of a shop's payment terminals, printers and scanners
  siterelay runs on a shop's gateway, asks each device for its status, keeps
  the history in SQLite, and serves live dashboards over WebRTC.
contents:
  - { src: tree, dst: /usr, type: tree }
  - { src: siterelay, dst: /usr/bin/siterelay, file_info: { mode: 0755 } }
  - { src: _siterelay, dst: /usr/share/zsh/vendor-completions/_siterelay, packager: deb }
  - { src: _siterelay, dst: /usr/share/zsh/site-functions/_siterelay, packager: rpm }
  - { src: changelog.gz, dst: /usr/share/doc/siterelay/changelog.gz, packager: deb }
  - { src: debian/copyright, dst: /usr/share/doc/siterelay/copyright, packager: deb }
  - { src: debian/lintian-overrides, dst: /usr/share/lintian/overrides/siterelay, packager: deb }
scripts:
  postinstall: scripts/setup.sh
  preremove: scripts/preremove.sh
  postremove: scripts/postremove.sh
overrides:
  deb:
    depends: [passwd]
    recommends: [ca-certificates]
  rpm:
    depends: [/usr/sbin/useradd, findutils]
    recommends: [ca-certificates]
rpm:
  buildhost: localhost
