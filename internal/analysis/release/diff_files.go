package release

import (
	"crypto/sha256"
	"errors"
	"io"
	"io/fs"
	"path"
	"unicode/utf8"

	"github.com/archmax/archmax/internal/base/textfile"
	"github.com/archmax/archmax/internal/spec/connection"
	"github.com/archmax/archmax/internal/spec/policy"
	"github.com/archmax/archmax/internal/spec/workflow"
)

const (
	settingsFolder = ".archmax"
	settingsFile   = settingsFolder + "/settings.yml"
	promptFile     = "AGENTS.md"
	platformFolder = ".platform"
)

// Parts are all that Compare reads of a workspace, beside its Documents.
var Parts = []string{workflow.Folder, policy.SkillsDir, settingsFolder, promptFile, platformFolder}

// workspace compares what the workflows share.
func (c *comparison) workspace() {
	c.settings("connection", connection.Folder)
	c.apis()
	c.settings("mount", mountsFolder)
	was, errBefore := readSetting(c.before.files, settingsFile)
	is, errAfter := readSetting(c.after.files, settingsFile)
	c.fail(errBefore, errAfter)
	c.models(was, is)
	before := c.filesIn(c.before, promptFile, platformFolder, policy.SkillsDir)
	after := c.filesIn(c.after, promptFile, platformFolder, policy.SkillsDir)
	var added, removed, edited []string
	for _, file := range union(before, after) {
		switch {
		case !before[file]:
			added = append(added, file)
		case !after[file]:
			removed = append(removed, file)
		case c.edited(file):
			edited = append(edited, file)
		}
	}
	for i, files := range [][]string{added, removed, edited} {
		if files != nil {
			c.add(Changed, "file", "%s: %s.", [...]string{"Added", "Removed", "Edited"}[i], listed(files))
		}
	}
	c.unbundled(after)
}

// unbundled finds the folders that are no longer skills but still have files, which then need no grant to be read.
func (c *comparison) unbundled(files map[string]bool) {
	loose := map[string]bool{}
	for file := range files {
		for dir := path.Dir(file); dir != "."; dir = path.Dir(dir) {
			loose[dir] = true
		}
	}
	for _, skill := range c.after.skills {
		delete(loose, skill.Dir)
	}
	for _, skill := range c.before.skills {
		if loose[skill.Dir] {
			c.add(Widened, "skill", "%s is no longer a skill, so every state can read its files.", skill.Dir)
		}
	}
}

func (c *comparison) filesIn(t *tree, roots ...string) map[string]bool {
	files := map[string]bool{}
	for _, root := range roots {
		c.fail(fs.WalkDir(t.files, root, func(name string, entry fs.DirEntry, err error) error {
			if err == nil && entry.Type().IsRegular() {
				files[name] = true
			}
			return unlessMissing(err)
		}))
	}
	return files
}

func unlessMissing(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

func (c *comparison) edited(file string) bool {
	return c.digest(c.before, file) != c.digest(c.after, file)
}

func (c *comparison) scriptEdited(was, is string) bool {
	return c.digest(c.before, workflow.File(c.slug, was)) != c.digest(c.after, workflow.File(c.slug, is))
}

// digest is empty for a missing file, and the same for a text however it was saved.
func (c *comparison) digest(t *tree, name string) string {
	if known, ok := t.digests[name]; ok {
		return known
	}
	file, err := t.files.Open(name)
	if err != nil {
		c.fail(unlessMissing(err))
		return ""
	}
	defer file.Close()
	start, err := io.ReadAll(io.LimitReader(file, textfile.MaxBytes+1))
	if len(start) <= textfile.MaxBytes && utf8.Valid(start) {
		start = []byte(textfile.Text(start))
	}
	sum := sha256.New()
	sum.Write(start)
	_, errRest := io.Copy(sum, file)
	c.fail(err, errRest)
	t.digests[name] = string(sum.Sum(nil))
	return t.digests[name]
}
