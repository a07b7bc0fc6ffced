package policy

import (
	"cmp"
	"maps"
	"slices"

	"github.com/archmax/archmax/internal/spec/workflow"
)

// Access is what a tool does with a path.
type Access string

// The kinds of access.
const (
	Read    Access = "read"
	Write   Access = "write"
	Remove  Access = "remove"
	List    Access = "list"
	Search  Access = "search"
	Execute Access = "execute"
)

// Changes reports whether the access writes or removes.
func Changes(a Access) bool { return a == Write || a == Remove }

// A PathArg is an argument that holds a workspace path, or a list of them.
type PathArg struct {
	Name   string
	Access Access
}

// A Tool is what the rules know of a tool.
type Tool struct {
	Name string
	// Paths are the only arguments that the rules about files look at.
	Paths []PathArg
	// Connection is the host connection that the tool runs through. An entry's
	// connection takes part in matching only when this is set.
	Connection string
}

const (
	filePathArg = "file_path"
	pathArg     = "path"
)

var builtinPaths = map[string][]PathArg{
	workflow.ToolReadFile:   {{filePathArg, Read}},
	workflow.ToolWriteFile:  {{filePathArg, Write}},
	workflow.ToolEditFile:   {{filePathArg, Write}},
	workflow.ToolAppendFile: {{filePathArg, Write}},
	workflow.ToolRemoveFile: {{filePathArg, Remove}},
	workflow.ToolLs:         {{pathArg, List}},
	workflow.ToolGlob:       {{pathArg, Search}},
	workflow.ToolGrep:       {{pathArg, Search}},
	workflow.ToolCopyFile:   {{"source", Read}, {"destination", Write}},
	workflow.ToolMoveFile:   {{"source", Remove}, {"destination", Write}},
	workflow.ToolRun:        {{filePathArg, Execute}},
}

// Builtin returns the tool with its path arguments, if it is a built-in that has
// any. Callers share Paths and must not change it.
func Builtin(name string) Tool { return Tool{Name: name, Paths: builtinPaths[name]} }

// unknownConnection is one that no denial names.
const unknownConnection = "\x00"

// Granted returns the tool that a grant names, as far as the workflow tells. A tool may come from a connection that
// only a run opens, so a denial on one connection is not held against a grant on all.
func Granted(grant workflow.ToolEntry) Tool {
	if workflow.IsBuiltIn(grant.Tool) {
		return Builtin(grant.Tool)
	}
	return Tool{Name: grant.Tool, Connection: cmp.Or(grant.Connection, unknownConnection)}
}

func isFileTool(name string) bool { return builtinPaths[name] != nil && name != workflow.ToolRun }

// NormalizeArgs lets a built-in with one path take "path" for a missing
// "file_path", and the reverse. It does not change args.
func NormalizeArgs(tool string, args map[string]any) map[string]any {
	paths := builtinPaths[tool]
	if len(paths) != 1 {
		return args
	}
	wanted, other := filePathArg, pathArg
	if paths[0].Name == pathArg {
		wanted, other = other, wanted
	}
	if args[wanted] != nil || args[other] == nil {
		return args
	}
	renamed := maps.Clone(args)
	renamed[wanted] = args[other]
	delete(renamed, other)
	return renamed
}

var impliedPaths = []PathArg{{Name: filePathArg}}

// GuardedPaths returns the arguments that guards treat as paths.
func GuardedPaths(t Tool) []PathArg {
	if len(t.Paths) == 0 {
		return impliedPaths
	}
	return t.Paths
}

func (t Tool) guardsAsPath(arg string) bool {
	return slices.ContainsFunc(GuardedPaths(t), func(p PathArg) bool { return p.Name == arg })
}
