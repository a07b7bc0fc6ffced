package archmax_test

import (
	"embed"
	"fmt"
	"go/importer"
	"go/token"
	"go/types"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"reflect"
	"strings"
	"testing"

	"github.com/archmax/archmax/docs"
	"github.com/archmax/archmax/examples"
	"github.com/archmax/archmax/internal/testenv"
	"github.com/archmax/archmax/web"
)

const module = "github.com/archmax/archmax"

// An embed directive reaches no file above its package, so these three lie outside internal/ and can be imported.
// Their names stay, and their files change with each release.
var _ = []embed.FS{docs.Reference, examples.FS}
var _ = []func() fs.FS{web.Build}

// A surface is all that a program can reach from the package, through fields and results too.
type surface struct {
	t *testing.T
	// names has the package's own for the types that it has under one.
	names map[*types.TypeName]string
	seen  map[*types.TypeName]bool
	lines []string
}

func TestTheExportedAPIKeepsItsBaseline(t *testing.T) {
	compiled := strings.TrimSpace(string(must(exec.Command("go", "list", "-export", "-f", "{{.Export}}", ".").Output())))
	scope := must(importer.ForCompiler(token.NewFileSet(), "gc", func(string) (io.ReadCloser, error) { return os.Open(compiled) }).Import(module)).Scope()
	s := &surface{t: t, names: map[*types.TypeName]string{}, seen: map[*types.TypeName]bool{}}
	for _, name := range scope.Names() {
		if _, isType := scope.Lookup(name).(*types.TypeName); isType && token.IsExported(name) {
			if named, ok := types.Unalias(scope.Lookup(name).Type()).(*types.Named); ok {
				s.names[named.Obj()] = name
			}
		}
	}
	for _, name := range scope.Names() {
		switch object := scope.Lookup(name).(type) {
		case *types.Const:
			if object.Exported() {
				s.add("const %s %s = %s", name, s.spell(object.Type()), object.Val())
			}
		default:
			if object.Exported() {
				s.add("%s", strings.TrimSuffix(name+" "+s.spell(object.Type()), " "+name))
			}
		}
	}
	testenv.Baseline(t, "testdata/api.txt", s.lines)
}

func (s *surface) add(format string, args ...any) {
	s.lines = append(s.lines, fmt.Sprintf(format, args...))
}

// spell leaves out the names of parameters, and describes each of the module's types that it meets.
func (s *surface) spell(t types.Type) string {
	switch t := types.Unalias(t).(type) {
	case *types.Named:
		if t.Obj().Pkg() == nil || !strings.HasPrefix(t.Obj().Pkg().Path(), module) {
			return t.String()
		}
		name, aliased := s.names[t.Obj()]
		if !aliased {
			s.t.Errorf("a program can reach %s, and cannot name it: give it an alias, or keep it out of reach", t)
		}
		if !s.seen[t.Obj()] {
			s.seen[t.Obj()] = true
			s.describe(name, t)
		}
		return name
	case *types.Pointer:
		return "*" + s.spell(t.Elem())
	case *types.Slice:
		return "[]" + s.spell(t.Elem())
	case *types.Map:
		return "map[" + s.spell(t.Key()) + "]" + s.spell(t.Elem())
	case *types.Signature:
		return strings.TrimSuffix("func"+s.list(t.Params())+" "+s.list(t.Results()), " ()") + map[bool]string{true: " variadic"}[t.Variadic()]
	default:
		return t.String()
	}
}

func (s *surface) list(tuple *types.Tuple) string {
	var each []string
	for v := range tuple.Variables() {
		each = append(each, s.spell(v.Type()))
	}
	return "(" + strings.Join(each, ", ") + ")"
}

func (s *surface) describe(name string, t *types.Named) {
	switch under := t.Underlying().(type) {
	case *types.Struct:
		for i := range under.NumFields() {
			if field := under.Field(i); field.Exported() {
				key, _, _ := strings.Cut(reflect.StructTag(under.Tag(i)).Get("json"), ",")
				s.add("%s", strings.TrimSuffix(fmt.Sprintf("%s.%s %s json:%s", name, field.Name(), s.spell(field.Type()), key), " json:"))
			}
		}
	case *types.Interface: // on one line, since a new method breaks those who implement it
		var methods []string
		for m := range under.Methods() {
			methods = append(methods, m.Name()+" "+s.spell(m.Type()))
		}
		s.add("%s interface { %s }", name, strings.Join(methods, "; "))
	default:
		s.add("%s is %s", name, s.spell(under))
	}
	for m := range t.Methods() {
		if m.Exported() {
			s.add("%s.%s %s", name, m.Name(), s.spell(m.Type()))
		}
	}
}
