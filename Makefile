export CGO_ENABLED ?= 0

.PHONY: build web test lint fuzz bench

build:
	go build -o bin/archmax ./cmd/archmax

# The app's build and its API types are committed, so that Go alone makes the binary.
web: web/node_modules/go.mod
	npm --prefix web run types
	npm --prefix web run build

# npm writes this file after it installs. It keeps Go's tools out of the folder.
web/node_modules/go.mod: web/package-lock.json
	npm --prefix web ci --no-audit --no-fund

test:
	go test ./...

lint: web/node_modules/go.mod
	go mod tidy -diff
	go vet ./...
	golangci-lint run ./...
	npm --prefix web run lint

FUZZTIME ?= 30s

fuzz:
	@set -e; for package in $$(go list ./...); do \
	  for target in $$(go test -list '^Fuzz' $$package | grep '^Fuzz'); do \
	    go test $$package -run '^$$' -fuzz "^$$target\$$" -fuzztime $(FUZZTIME); \
	  done; \
	done

bench:
	go test ./... -p 1 -run '^$$' -bench . -timeout 30m
