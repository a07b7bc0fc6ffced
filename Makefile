export CGO_ENABLED ?= 0

.PHONY: build test lint fuzz bench

build:
	go build -o bin/archmax ./cmd/archmax

test:
	go test ./...

lint:
	go mod tidy -diff
	go vet ./...
	golangci-lint run ./...

FUZZTIME ?= 30s

fuzz:
	@set -e; for package in $$(go list ./...); do \
	  for target in $$(go test -list '^Fuzz' $$package | grep '^Fuzz'); do \
	    go test $$package -run '^$$' -fuzz "^$$target\$$" -fuzztime $(FUZZTIME); \
	  done; \
	done

bench:
	go test ./... -p 1 -run '^$$' -bench . -timeout 30m
