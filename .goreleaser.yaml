version: 2

builds:
  - main: ./cmd/archmax
    env: [CGO_ENABLED=0]
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
    flags: [-trimpath]
    ldflags: [-s -w]
    mod_timestamp: "{{ .CommitTimestamp }}"

archives:
  - files: [LICENSE, README.md, "docs/*.md", "docs/*.png"]
    format_overrides:
      - { goos: windows, formats: [zip] }

changelog:
  disable: true

# Publishing is a step of its own, so that a clone without a remote builds too.
release:
  disable: true
