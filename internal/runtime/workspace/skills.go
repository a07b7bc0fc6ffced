package workspace

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/archmax/archmax/internal/base/diag"
	"github.com/archmax/archmax/internal/base/textfile"
	"github.com/archmax/archmax/internal/base/yamldoc"
	"github.com/archmax/archmax/internal/spec/policy"
	"github.com/archmax/archmax/internal/spec/workflow"
)

// SkillFile is the file that makes a directory a skill.
const SkillFile = "SKILL.md"

// A skillLoader gathers the bundles of every source into its workspace.
type skillLoader struct {
	*Workspace
	tree *Tree
	// loaded has the index of the working skill of each slug.
	loaded map[string]int
	seen   map[string]bool
}

func (w *Workspace) loadSkills(sources []string) error {
	l := &skillLoader{Workspace: w, tree: &Tree{workspace: w}, loaded: map[string]int{}, seen: map[string]bool{}}
	if sources == nil && w.mountAt(policy.SkillsDir) != nil {
		sources = []string{policy.SkillsDir}
	}
	for _, written := range sources {
		dir, err := policy.Canonical(written)
		if err != nil || w.mountAt(dir) == nil {
			return fmt.Errorf("skill source %q: no mount serves this path", written)
		}
		if err := l.source(dir); err != nil {
			return fmt.Errorf("skill source: %w", err)
		}
	}
	return nil
}

// source loads a bundle or a directory of bundles. One that cannot be listed is
// an error, since its bundles would otherwise lie open as ordinary files.
func (l *skillLoader) source(dir string) error {
	entries, err := l.entries(dir)
	switch {
	case errors.Is(err, errLink):
		l.skipLink(dir)
		return nil
	case err != nil && !errors.Is(err, fs.ErrNotExist):
		return err
	case dir != policy.SkillsDir && hasSkillFile(entries):
		l.bundle(dir)
		return nil
	}
	for _, entry := range entries {
		switch child := path.Join(dir, entry.Name()); {
		case entry.Type()&fs.ModeSymlink != 0:
			l.skipLink(child)
		case entry.IsDir():
			l.candidate(child)
		case strings.EqualFold(entry.Name(), SkillFile):
			l.report(diag.Warning, "skill.skipped", child, yamldoc.Position{},
				"%s is not a skill. Move it into a directory named after the skill.", child)
		}
	}
	for _, s := range l.mounts {
		if !s.File && path.Dir(s.Name) == dir {
			l.candidate(s.Name)
		}
	}
	return nil
}

func (l *skillLoader) entries(dir string) ([]fs.DirEntry, error) {
	p := l.tree.placeOf(dir)
	if err := p.stat(); err != nil || !p.info.IsDir() {
		return nil, p.fail(err)
	}
	entries, err := fs.ReadDir(p.source.fsys, p.name)
	return entries, p.fail(err)
}

// hasSkillFile accepts any letter case, so that a misnamed file gets a warning.
func hasSkillFile(entries []fs.DirEntry) bool {
	return slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return strings.EqualFold(e.Name(), SkillFile) })
}

// candidate leaves a directory without a SKILL.md as ordinary files.
func (l *skillLoader) candidate(dir string) {
	if entries, err := l.entries(dir); hasSkillFile(entries) || err != nil && !errors.Is(err, fs.ErrNotExist) {
		l.bundle(dir)
	}
}

func (l *skillLoader) bundle(dir string) {
	if l.seen[dir] {
		return
	}
	l.seen[dir] = true
	slug, file := path.Base(dir), dir+"/"+SkillFile
	if !workflow.ValidSlug(slug) {
		l.report(diag.Warning, "skill.name", file, yamldoc.Position{},
			"The directory %s is not named with a slug, so no list can enable it. Use %s.", yamldoc.Quote(dir), workflow.SlugRule)
	}
	header, problem := l.header(file)
	if problem != nil {
		l.report(diag.Warning, "skill.skipped", file, problem.Position, "The skill %s is skipped: %s.", yamldoc.Quote(slug), problem.Reason)
		l.skills = append(l.skills, policy.Skill{Slug: slug, Dir: dir, Broken: true})
		return
	}
	if header.name != "" && header.name != slug {
		l.report(diag.Warning, "skill.name", file, header.nameAt, "The skill in %s has the name %s. A skill goes by its directory, so workflows must call it %s.",
			yamldoc.Quote(dir), yamldoc.Quote(header.name), yamldoc.Quote(slug))
	}
	if header.cut {
		l.report(diag.Warning, "skill.long", file, header.descriptionAt,
			"Only the first %d characters of the description of %s go into the prompt. Move the rest below the frontmatter.", MaxSkillDescription, yamldoc.Quote(slug))
	}
	if earlier, repeated := l.loaded[slug]; repeated {
		shadowed := &l.skills[earlier]
		shadowed.Broken = true
		l.report(diag.Warning, "skill.skipped", shadowed.Dir+"/"+SkillFile, yamldoc.Position{},
			"The skill in %s is skipped: %s, from a later source, has the same slug.", yamldoc.Quote(shadowed.Dir), yamldoc.Quote(dir))
	}
	l.loaded[slug] = len(l.skills)
	l.skills = append(l.skills, policy.Skill{Slug: slug, Description: header.description, Dir: dir})
}

func (l *skillLoader) header(file string) (skillHeader, *yamldoc.Error) {
	var text string
	p, err := l.tree.file(file)
	if err == nil {
		text, err = textfile.Read(p.source.fsys, p.name)
	}
	switch {
	case err == nil, errors.As(err, new(*textfile.EncodingError)): // read_file names the encoding when the body is read.
		return parseSkill(text)
	case errors.Is(err, fs.ErrNotExist) || errors.Is(err, errSpelling):
		return skillHeader{}, &yamldoc.Error{Reason: "its file must be named " + SkillFile + ", in that letter case"}
	case errors.Is(err, textfile.ErrTooLarge):
		return skillHeader{}, &yamldoc.Error{Reason: textfile.ErrTooLarge.Error()}
	}
	return skillHeader{}, &yamldoc.Error{Reason: failure(file, err).Error()}
}

func (l *skillLoader) skipLink(link string) {
	l.report(diag.Warning, "skill.skipped", link, yamldoc.Position{},
		"%s is skipped: it is a symbolic link, and links are never followed. Copy the files there instead.", yamldoc.Quote(link))
}

func (l *skillLoader) report(severity diag.Severity, code, file string, at yamldoc.Position, format string, args ...any) {
	l.diagnostics = append(l.diagnostics, diag.Diagnostic{
		Severity: severity, Code: code, Message: fmt.Sprintf(format, args...),
		File: file, Field: "skills", Line: at.Line, Column: at.Column,
	})
}
