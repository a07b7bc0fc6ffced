package cases

import (
	"context"
	"errors"
	"fmt"
	"io/fs"

	"github.com/archmax/archmax/internal/analysis/recording"
	"github.com/archmax/archmax/internal/assemble"
	"github.com/archmax/archmax/internal/runtime/model"
)

const recordAgain = "Run the case with --record, on the model that it is meant for."

func (s *suite) recordingOf(c *testCase) string { return s.dir + "/recordings/" + c.id + ".json" }

// A caseRecording is being made or replayed.
type caseRecording struct {
	// wrap gives the model to use in place of a live one, which is nil in a replay.
	wrap func(live model.Model, requested string) model.Model
	// finish is called unless the case broke down.
	finish func() error
}

// attachRecording makes the setup record or replay the case, if the options ask for one.
func (r *runner) attachRecording(setup *assemble.Setup, c *testCase, stop context.CancelCauseFunc) (caseRecording, error) {
	name := r.recordingOf(c)
	switch {
	case r.options.Record != nil:
		recorder := recording.Record(setup)
		return caseRecording{recorder.Model, func() error { return r.save(name, recorder.File()) }}, nil
	case !r.options.Replay:
		return caseRecording{func(live model.Model, _ string) model.Model { return live }, func() error { return nil }}, nil
	}
	file, err := recording.Read(r.authored, name)
	if errors.Is(err, fs.ErrNotExist) {
		return caseRecording{}, fmt.Errorf("there is no recording %s. %s", name, recordAgain)
	} else if err != nil {
		return caseRecording{}, fmt.Errorf("%s cannot be replayed: %w. %s", name, err, recordAgain)
	}
	player := recording.Play(setup, file, func(err error) {
		stop(fmt.Errorf("%w\nIf that is meant, run the case with --record to renew %s", err, name))
	})
	return caseRecording{player.Model, func() error {
		if requests, calls := player.Unused(); requests+calls > 0 {
			r.emit(warning("recording", fmt.Sprintf("The case ended with %d request(s) and %d tool call(s) of %s not made.", requests, calls, name)))
		}
		return nil
	}}, nil
}

// save leaves a recording alone that has not changed, so that it stays out of a diff.
func (r *runner) save(name string, file *recording.File) error {
	if older, err := recording.Read(r.authored, name); err == nil && file.Repeats(older) {
		return nil
	}
	data, err := file.Encode()
	if err == nil {
		err = r.options.Record(name, data)
	}
	if err != nil {
		return fmt.Errorf("%s was not written: %w", name, err)
	}
	return nil
}
