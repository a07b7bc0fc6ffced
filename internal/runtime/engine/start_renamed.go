package engine

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/archmax/archmax/internal/runtime/session"
	"github.com/archmax/archmax/internal/spec/workflow"
)

// refuseIfRenamed fails for a key that a workflow which is gone has used, since the target may be that workflow under
// another slug. A server looks for a rename when it publishes. r is the root session.
func (r *run) refuseIfRenamed(ctx context.Context, target *workflow.Workflow, key string) error {
	if target.OriginalSlug != "" {
		return nil
	}
	r.mu.Lock()
	if r.storedIDs == nil {
		r.storedIDs = sync.OnceValues(func() ([]string, error) { return r.engine.config.Store.List(context.WithoutCancel(ctx)) })
	}
	list := r.storedIDs
	r.mu.Unlock()
	ids, err := list()
	if err != nil {
		return err
	}
	for _, earlier := range startedFor(key, ids) {
		if kept, err := r.engine.keepsKeysOf(earlier); err != nil {
			return err
		} else if !kept {
			why := fmt.Sprintf("the key has been used for the workflow '%s', which is gone. If '%s' is its new name, add originalSlug: %[1]s to %[3]s. "+
				"If it does other work, add originalSlug: %[2]s", earlier, target.Slug, workflow.File(target.Slug, workflow.SpecFile))
			r.emit(warning("session", fmt.Sprintf("No session was started for %q, because %s.", key, why)))
			return errors.New(why)
		}
	}
	return nil
}

// startedFor returns the slugs under which a key has one of these sessions.
func startedFor(key string, ids []string) (slugs []string) {
	withoutHash := func(id string) string { return id[:max(0, strings.LastIndexByte(id, '-'))] }
	shownKey := withoutHash(session.StartedID("", key))
	for _, id := range ids {
		if slug, found := strings.CutSuffix(withoutHash(id), shownKey); found && session.StartedID(slug, key) == id {
			slugs = append(slugs, slug)
		}
	}
	return slugs
}

// keepsKeysOf reports whether one of the workflows stores its keys under a slug.
func (e *Engine) keepsKeysOf(lastingSlug string) (bool, error) {
	slugs, err := workflow.List(e.config.Authored)
	for _, slug := range slugs {
		if w, _ := e.workflow(slug); w != nil { // one that does not load goes by its folder
			slug = w.LastingSlug()
		}
		if slug == lastingSlug {
			return true, nil
		}
	}
	return false, err
}
