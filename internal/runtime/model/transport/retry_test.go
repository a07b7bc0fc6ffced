package transport

import (
	"bufio"
	"context"
	"errors"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/archmax/archmax/internal/runtime/model"
)

// The tests of package openai cover the transport over HTTP. These use it as a provider on an SDK would.

func TestAProviderGetsRetriesMeteringAndOutages(t *testing.T) {
	client, err := New(Endpoint{BaseURL: "https://models.invalid", Key: "hunter2"})
	if err != nil {
		t.Fatal(err)
	}
	synctest.Test(t, func(t *testing.T) {
		var billed []int64
		meter := func(context.Context, Attempt) (Settle, error) {
			return func(consumed Consumed) { billed = append(billed, consumed.OutputBytes) }, nil
		}
		err := client.Do(t.Context(), Call{
			Model: "pip", Options: Options{Meter: meter}, Progress: model.Quiet{}, Size: func() int64 { return 1 },
			Send: func(_ context.Context, watch *Watcher) (*model.Usage, error) {
				watch.Output(7)
				return nil, errors.Join(errors.New("the key hunter2"), io.ErrUnexpectedEOF)
			},
		})
		outage, isOutage := errors.AsType[*model.Outage](err)
		if !isOutage || outage.Service != "model pip at models.invalid" || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("got %v", err)
		}
		if !slices.Equal(billed, slices.Repeat([]int64{7}, MaxAttempts)) {
			t.Errorf("the meter heard %v", billed)
		}
	})
}

func TestEventsKeepTheirNamesAndEndWithTheLast(t *testing.T) {
	const body = ": hello\r\nevent: start\r\ndata: {}\r\n\r\ndata: [1,\ndata: 2]\n\nevent: stop\ndata: {}\n\ndata: {}\n\n"
	var got []string
	complete, err := ReadEvents(bufio.NewReader(strings.NewReader(body)), func(event Event) (bool, error) {
		got = append(got, event.Name+" "+string(event.Data))
		return event.Name == "stop", nil
	})
	if want := []string{"start {}", " [1,\n2]\n", "stop {}"}; !complete || err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q, %v, %v", got, complete, err)
	}
}
