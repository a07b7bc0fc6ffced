// Package config reads archmax's settings from the environment and from .env
// files, without changing the process's environment.
package config

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"strings"
	"unicode"

	"github.com/archmax/archmax/internal/base/textfile"
	"github.com/archmax/archmax/internal/spec/connection"
)

const (
	prefix   = "ARCHMAX_"
	fileName = ".env"
)

// An Env holds variables. The zero Env has none.
type Env struct{ variables variables }

type variables map[string]variable

type variable struct {
	value string
	// place is the file and line that set it, or empty if it was exported.
	place string
	// recased is set if it was written in another letter case.
	recased bool
}

// Load merges NAME=value pairs as os.Environ gives them, the .env of the
// workspace root and the .env of the working directory. The first of these to
// set a variable wins, even with an empty value. Either folder may be nil.
func Load(processEnv []string, cwd, root fs.FS) (Env, error) {
	fromRoot, err := readFile(root, fileName)
	if err != nil {
		return Env{}, err
	}
	merged, err := readFile(cwd, "the working directory's "+fileName)
	if err != nil {
		return Env{}, err
	}
	exported := variables{}
	for _, pair := range processEnv {
		if name, value, ok := strings.Cut(pair, "="); ok {
			exported.set(name, variable{value: value})
		}
	}
	maps.Copy(merged, fromRoot)
	maps.Copy(merged, exported)
	return Env{merged}, nil
}

// Get returns a variable's value, which is empty if it is not set.
func (e Env) Get(name string) string { return e.variables[name].value }

// With gives a copy in which a variable has another value.
func (e Env) With(name, value string) Env {
	changed := variables{}
	maps.Copy(changed, e.variables)
	changed[name] = variable{value: value}
	return Env{changed}
}

func isOurs(name string) bool { return strings.HasPrefix(strings.ToUpper(name), prefix) }

// set takes our own names in any letter case, though the proper one wins.
func (v variables) set(name string, to variable) {
	if proper := strings.ToUpper(name); proper != name && isOurs(name) {
		if earlier, found := v[proper]; found && !earlier.recased {
			return
		}
		name, to.recased = proper, true
	}
	v[name] = to
}

func readFile(folder fs.FS, label string) (variables, error) {
	if folder == nil {
		return variables{}, nil
	}
	// A folder of that name is usually a Python environment.
	if info, err := fs.Stat(folder, fileName); errors.Is(err, fs.ErrNotExist) || err == nil && info.IsDir() {
		return variables{}, nil
	}
	text, err := textfile.Read(folder, fileName)
	if err != nil {
		return nil, fmt.Errorf("read %s: %w", label, err)
	}
	return parseDotenv(label, text)
}

// Credential gives the secret of that name: crm-token is the variable
// ARCHMAX_CREDENTIAL_CRM_TOKEN. The error shows no value.
func (e Env) Credential(name string) (string, error) {
	variable := prefix + "CREDENTIAL_" + strings.ToUpper(strings.ReplaceAll(name, "-", "_"))
	r := &reader{env: e}
	secret := connection.CleanSecret(r.text(variable))
	switch {
	case secret == "":
		return "", fmt.Errorf("the credential '%s' has no value: set %s in the workspace's .env or in the environment", name, variable)
	case strings.ContainsFunc(secret, unicode.IsControl):
		r.reject(variable, "one line of text, without control characters")
	}
	if r.errs != nil {
		return "", errors.Join(r.errs...)
	}
	return secret, nil
}
